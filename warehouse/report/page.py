"""The report: one HTML file that holds its data, its styles and the library that draws its charts."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd
import vl_convert
import xxhash

from airrhouse.version import utc_now, version
from airrhouse.warehouse.report import cohort
from airrhouse.warehouse.report.charts import styled, unchecked
from airrhouse.warehouse.report.colouring import SECOND_CHANNELS, Colouring
from airrhouse.warehouse.report.content import AnyFigure, ColouredFigure, Section, Table
from airrhouse.warehouse.report.kinds import section_of
from airrhouse.warehouse.report.saving import VEGA_LITE
from airrhouse.warehouse.report.stored import StoredAnalysis, analysis_names
from airrhouse.warehouse.report.words import cell
from airrhouse.warehouse.storage.statements import Connection

MOST_TABLE_ROWS = 100
STALE = "It is stale: its inputs have changed since it was run. `airrhouse refresh` runs it again."


@dataclass(frozen=True)
class Part:
    """The cohort, or an analysis."""

    section: Section
    analysis: StoredAnalysis | None = None

    @property
    def name(self) -> str:
        return self.analysis.name if self.analysis else "Cohort"

    @property
    def cautions(self) -> list[str]:
        return [STALE] * bool(self.analysis and self.analysis.is_stale) + self.section.cautions

    def record(self) -> dict[str, Any]:
        return {
            "section": self.name,
            "kind": self.analysis.kind if self.analysis else "cohort",
            "findings": " ".join(self.section.findings),
            "cautions": " ".join(self.cautions) or None,
            "figures": [figure.name for figure in self.section.figures],
            "methods": self.section.methods,
        }


def parts_of(db: Connection, names: Sequence[str]) -> list[Part]:
    """Return the whole cohort and every analysis, or else the named analyses and the samples that they selected."""
    analyses = [StoredAnalysis(db, name) for name in dict.fromkeys(names) or analysis_names(db)]
    return [Part(cohort.describe(db, names)), *(Part(section_of(each), each) for each in analyses)]


class _Drawings:
    """The charts of a page, and their data, each data set once."""

    def __init__(self, on_drawn: Callable[[], None]) -> None:
        self.figures: list[dict[str, Any]] = []
        self.datasets: dict[str, str] = {}
        self._on_drawn = on_drawn

    def add(self, figure: AnyFigure) -> int:
        """Keep a chart and its choices of colouring, and return the figure's number from 0."""
        with unchecked():
            if isinstance(figure, ColouredFigure):
                colourings = [figure.colourings.by(name) for name in figure.colourings.choices]
                chart = figure.draw(colourings[0])
            else:
                colourings, chart = [], figure.draw()
            spec = styled(chart).to_dict(validate=False)
            choices = [self._choice(each) for each in colourings]
        datasets = spec.pop("datasets", {})
        self.datasets |= datasets
        del spec["$schema"]
        self.figures.append({"spec": spec, "datasets": list(datasets), "colourings": choices})
        self._on_drawn()
        return len(self.figures) - 1

    def _choice(self, colouring: Colouring) -> dict[str, Any]:
        """Return what page.js puts into a chart to colour it this way. A chart for each choice takes far longer."""
        values = colouring.data["values"]
        name = xxhash.xxh3_128_hexdigest(values.encode())
        self.datasets[name] = values
        channels = {
            mark or "other": {key: each.to_dict(validate=False) for key, each in colouring.channels(mark).items()}
            for mark in (None, *SECOND_CHANNELS)
        }
        return {"dataset": name, "tooltip": colouring.tooltip["title"], "channels": channels}


def _shown(table: Table) -> dict[str, Any]:
    rows = table.rows.head(MOST_TABLE_ROWS)
    is_number = [pd.api.types.is_numeric_dtype(kind) and not pd.api.types.is_bool_dtype(kind) for kind in rows.dtypes]
    return {
        "header": list(zip(rows.columns, is_number, strict=True)),
        "rows": [list(zip(map(cell, row), is_number, strict=True)) for row in rows.itertuples(index=False)],
        "hidden": len(table.rows) - len(rows),
    }


@cache
def _vega() -> str:
    bundle = vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]
    # In a script element, these would end it or start a comment.
    return bundle.replace("</script", r"<\/script").replace("<!--", r"\x3c!--")


def page_of(parts: Sequence[Part], title: str, progress: Callable[[int, int], None]) -> str:
    drawn, total = itertools.count(1), sum(len(part.section.figures) for part in parts)
    assets = files(__package__) / "assets"
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.from_string((assets / "page.html").read_text("utf-8")).render(
        title=title,
        parts=parts,
        version=version(),
        written_at=utc_now(),
        drawings=_Drawings(lambda: progress(next(drawn), total)),
        shown=_shown,
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
        vega=_vega(),
    )
