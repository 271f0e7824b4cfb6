"""Commands that only read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from airrhouse.warehouse.api.analysing import Analysing

if TYPE_CHECKING:
    import pandas as pd

    from airrhouse.warehouse.query.status import Status
    from airrhouse.warehouse.query.streaming import TextFormat
    from airrhouse.warehouse.result import Result
    from airrhouse.warehouse.storage.statements import Connection


class Querying(Analysing):
    def overlap(self, name: str, **options: Any) -> Result:
        """Store what each pair of samples shares, and return one row per pair."""
        return self._analyse("overlap", name, options)

    def sql(self, query: str) -> pd.DataFrame:
        """Run one query, which can read but not write."""
        with self._guarded(query) as (db, relation):
            frame: pd.DataFrame = db.execute(f"select * from {relation}").df()
            return frame

    def write_sql(self, query: str, format: TextFormat, output: TextIO | Path) -> None:
        """Stream a query's result as text."""
        from airrhouse.warehouse.query.outputs import check_output, replacing
        from airrhouse.warehouse.query.streaming import write_text

        if not isinstance(output, Path):
            with self._guarded(query) as (db, relation):
                return write_text(db, relation, format, output)
        with self.store.read() as db:
            check_output(self.store, db, output)
        with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            return self.write_sql(query, format, stream)

    @contextmanager
    def _guarded(self, query: str) -> Iterator[tuple[Connection, str]]:
        from airrhouse.warehouse.storage.guarded import guarded, lock_settings, users_sql

        with self.store.read() as db, users_sql("the query"):
            lock_settings(db)
            yield db, guarded(query)

    def status(self) -> Result:
        """Return one row per study; ``tables`` also has the analyses, and the files that need attention."""
        status = self.read_status()
        return self._result(status.tables, status.notes)

    def read_status(self) -> Status:
        from airrhouse.warehouse.query.status import status_of

        with self.store.read() as db:
            return status_of(db)
