"""Commands that draw."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from airrhouse.errors import UsageError
from airrhouse.warehouse.api.base import Base, PathLike

if TYPE_CHECKING:
    from airrhouse.warehouse.report.charts import Chart
    from airrhouse.warehouse.result import Result

DEFAULT_TITLE = "Repertoire report"


class Reporting(Base):
    def report(
        self,
        output: PathLike,
        *,
        analysis: str | Sequence[str] = (),
        title: str = DEFAULT_TITLE,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Result:
        """Write one HTML file that works offline, and return a row for each of its sections."""
        from airrhouse.warehouse.query.outputs import check_output, replacing
        from airrhouse.warehouse.report.page import page_of, parts_of

        path = Path(output).expanduser()
        with self.store.read() as db:
            check_output(self.store, db, path)
            if path.suffix and path.suffix.lower() not in (".html", ".htm"):
                raise UsageError(f"The report is an HTML page, so end its name with .html, not {path.suffix}.")
            with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
                parts = parts_of(db, [analysis] if isinstance(analysis, str) else analysis)
                file.write(page_of(parts, title, progress))
        figures = sum(len(part.section.figures) for part in parts)
        notes = [f"Wrote {path}. Analyses: {len(parts) - 1:,}. Figures: {figures:,}."]
        notes += [f"{part.name}: {caution}" for part in parts for caution in part.cautions]
        return self._result({"sections": [part.record() for part in parts]}, notes)

    def plot(
        self, name: str, output: PathLike | None = None, *, figure: str | None = None, color: str | None = None
    ) -> Chart:
        """Return a figure of a stored analysis as an Altair chart. With ``output``, also save it as SVG, PDF or PNG."""
        return self.draw(name, output, figure, color)[0]

    def draw(
        self, name: str, output: PathLike | None, figure: str | None, color: str | None
    ) -> tuple[Chart, list[str]]:
        """Do what ``plot`` does, and also return how to read the figure."""
        from airrhouse.warehouse.query.outputs import check_output, replacing
        from airrhouse.warehouse.report.saving import check_ending, figure_of, rendered
        from airrhouse.warehouse.report.stored import StoredAnalysis

        path = None if output is None else Path(output).expanduser()
        with self.store.read() as db:
            if path:
                check_output(self.store, db, path)
                check_ending(path)
            chart, notes = figure_of(StoredAnalysis(db, name), figure, color)
        if path:
            with replacing(path) as draft:
                draft.write_bytes(rendered(chart, path.suffix))
        return chart, notes
