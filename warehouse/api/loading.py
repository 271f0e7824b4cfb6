"""Commands that put data in."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airrhouse.errors import RefusedFilesError, UsageError
from airrhouse.warehouse.api.base import Base, PathLike
from airrhouse.warehouse.options.ingest import IngestOptions

if TYPE_CHECKING:
    from airrhouse.warehouse.ingest.report import IngestReport
    from airrhouse.warehouse.ingest.run import Progress
    from airrhouse.warehouse.result import Result


class Loading(Base):
    def ingest(self, *paths: PathLike | Iterable[PathLike], **options: Any) -> Result:
        """Load files and folders, and return one row per file. Options are those of `airrhouse ingest`.

        If any file is refused, the others still load, and RefusedFilesError carries the same table as ``result``.
        """
        flat = [Path(path) for each in paths for path in ([each] if isinstance(each, str | os.PathLike) else each)]
        return self._ingest_result(self.run_ingest(flat, IngestOptions.of(options)))

    def _ingest_result(self, report: IngestReport) -> Result:
        result = self._result({"files": report.summary()["files"]}, [*report.sentences(), *report.warnings])
        if report.refused:
            raise RefusedFilesError("\n".join(outcome.refusal() for outcome in report.refused), result)
        return result

    def run_ingest(self, paths: list[Path], options: IngestOptions, progress: Progress | None = None) -> IngestReport:
        from airrhouse.warehouse.ingest.run import ingest

        if not paths:
            raise UsageError("Name at least one file or folder to ingest.")
        return ingest(self.store, [path.expanduser() for path in paths], options, progress)
