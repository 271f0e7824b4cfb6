"""What Python callers get back."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.version import utc_now
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.storage.statements import value

if TYPE_CHECKING:
    from airrhouse.warehouse.api.base import PathLike
    from airrhouse.warehouse.options.analyses import AnalysisOptions
    from airrhouse.warehouse.report.charts import Chart


class Result(pd.DataFrame):
    """A command's main table. Anything derived from it is a plain DataFrame.

    ``notes`` has what the command would print, and ``tables`` has every table that it made, by name.
    """

    _metadata: ClassVar[list[str]] = ["notes", "tables"]
    notes: list[str]
    tables: dict[str, pd.DataFrame]


def result_of(tables: dict[str, Any], notes: list[str]) -> Result:
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    result = Result(next(iter(frames.values())))
    result.notes, result.tables = notes, frames
    return result


@dataclass(frozen=True)
class Origin:
    """Which run of which analysis a result came from."""

    path: Path
    name: str
    parameters: str
    finished_at: datetime

    @classmethod
    def now(cls, path: Path, name: str, options: AnalysisOptions) -> Origin:
        return cls(path, name, json.dumps(asdict(options)), utc_now())


class AnalysisResult(Result):
    """The result of an analysis, which can draw itself."""

    _metadata: ClassVar[list[str]] = [*Result._metadata, "_origin"]
    _origin: Origin

    @classmethod
    def of(cls, plain: Result, origin: Origin) -> AnalysisResult:
        result = cls(plain)
        result.notes, result.tables, result._origin = plain.notes, plain.tables, origin
        return result

    def plot(  # type: ignore[override]
        self, output: PathLike | None = None, *, figure: str | None = None, color: str | None = None
    ) -> Chart:
        """Do what ``Warehouse.plot`` does, for this analysis. For pandas' own plots, use ``result.copy().plot``."""
        origin = self._origin
        warehouse = Warehouse(origin.path)
        query = "select 1 from analyses where analysis = ? and parameters = ? and created_at <= ?"
        with warehouse.store.read() as db:
            if not value(db, query, [origin.name, origin.parameters, origin.finished_at]):
                raise AirrhouseError(
                    f"{origin.name} has been run again, renamed or removed since this result was made, so a figure "
                    "would not match it. Warehouse.plot draws what is stored now."
                )
        return warehouse.plot(origin.name, output, figure=figure, color=color)
