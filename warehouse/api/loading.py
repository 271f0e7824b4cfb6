"""Commands that put data in."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airrhouse.errors import RefusedFilesError, UsageError
from airrhouse.warehouse.api.base import PathLike
from airrhouse.warehouse.api.upkeep import Upkeep
from airrhouse.warehouse.options.ingest import IngestOptions

if TYPE_CHECKING:
    import pandas as pd

    from airrhouse.warehouse.ingest.report import IngestReport
    from airrhouse.warehouse.ingest.run import Progress
    from airrhouse.warehouse.result import Result


class Loading(Upkeep):
    def ingest(self, *sources: PathLike | Iterable[PathLike] | pd.DataFrame, **options: Any) -> Result:
        """Load files and folders, or one DataFrame, and return one row per file. Options are those of the command.

        If any file is refused, the others still load, and RefusedFilesError carries the same table as ``result``.
        """
        stated = IngestOptions.of(options)
        if any(hasattr(each, "__arrow_c_stream__") and hasattr(each, "columns") for each in sources):
            from airrhouse.warehouse.ingest.frames import ingest_frame

            if len(sources) > 1:
                raise UsageError("Load one DataFrame at a time.")
            report = ingest_frame(self.store, sources[0], stated)
        else:
            paths: list[Any] = [
                path for each in sources for path in ([each] if isinstance(each, str | os.PathLike) else each)
            ]
            report = self.run_ingest([Path(path) for path in paths], stated)
        notes = [*report.sentences(), *report.warnings]
        if stated.refresh and not stated.dry_run:
            refreshed = self.refresh()
            notes += [*refreshed.notes, *refreshed["error"].dropna()]
        result = self._result({"files": report.summary()["files"]}, notes)
        if report.refused:
            raise RefusedFilesError("\n".join(outcome.refusal() for outcome in report.refused), result)
        return result

    def run_ingest(self, paths: list[Path], options: IngestOptions, progress: Progress | None = None) -> IngestReport:
        from airrhouse.warehouse.ingest.run import ingest

        if not paths:
            raise UsageError("Name at least one file or folder to ingest.")
        return ingest(self.store, [path.expanduser() for path in paths], options, progress)
