"""Commands that query, search and export, and connections for other libraries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, overload

from airrhouse.warehouse.api.analysing import Analysing
from airrhouse.warehouse.options.querying import ExportOptions, SearchOptions

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import sqlalchemy as sa

    from airrhouse.warehouse.export.samples import Exported, Progress
    from airrhouse.warehouse.query.answers import Answer
    from airrhouse.warehouse.query.status import Status
    from airrhouse.warehouse.result import Result
    from airrhouse.warehouse.storage.statements import Connection

Named = Mapping[str, Any] | None


class Querying(Analysing):
    @overload
    def sql(
        self, query: str, params: Named = None, *, tables: Named = None, arrow: Literal[False] = False
    ) -> pd.DataFrame: ...

    @overload
    def sql(self, query: str, params: Named = None, *, tables: Named = None, arrow: Literal[True]) -> pa.Table: ...

    def sql(self, query: str, params: Named = None, *, tables: Named = None, arrow: bool = False) -> Any:
        """Run one query, which can read but not write, and return a DataFrame or an Arrow table.

        ``params`` has the value of each ``$name`` in the query. ``tables`` names DataFrames that it may read.
        """
        with self.asking(query, params, tables) as answer:
            return answer.fetch(arrow)

    def asking(self, query: str, params: Named = None, tables: Named = None) -> AbstractContextManager[Answer]:
        from airrhouse.warehouse.query.answers import asking

        return asking(self.store, query, params, tables)

    def save(self, name: str, query: str) -> None:
        """Keep a query as a view. It replaces an earlier saved query of that name, and nothing else."""
        from airrhouse.warehouse.query.saved import save_view

        save_view(self.store, name, query)

    def forget(self, name: str) -> None:
        """Delete a saved query."""
        from airrhouse.warehouse.query.saved import forget_view

        forget_view(self.store, name)

    def tables(self, name: str | None = None) -> Result:
        """Return what each table, view and macro holds; or, given a name, what each of its columns means."""
        from airrhouse.warehouse.query.dictionary import describe, relations

        with self.store.read() as db:
            if name is None:
                return self._result({"relations": relations(db)}, [])
            relation, columns = describe(db, name)
        return self._result({"columns": columns}, [relation["description"] or ""])

    def overlap(self, name: str, **options: Any) -> Result:
        """Store what each pair of samples shares, and return one row per pair."""
        return self._analyse("overlap", name, options)

    def search(self, junctions: str | Iterable[str] | pd.DataFrame | None = None, **options: Any) -> Result:
        """Return the clones that match some junctions, a DataFrame of them, or those in ``file``."""
        listed = [junctions] if isinstance(junctions, str) else junctions
        with self.searching(listed, SearchOptions.of(options)) as answer:
            return self._result({"hits": answer.fetch()}, answer.notes)

    def searching(self, junctions: Any, options: SearchOptions) -> AbstractContextManager[Answer]:
        from airrhouse.warehouse.search.hits import searching

        return searching(self.store, junctions, options)

    def export(self, source: str | None = None, **options: Any) -> Result:
        """Write a table, a view or a query, or else samples, to ``output``. Return one row per file of data."""
        files, notes = self.run_export(source, ExportOptions.of(options), lambda done, total: None)
        return self._result({"files": files}, notes)

    def run_export(self, source: str | None, options: ExportOptions, progress: Progress) -> Exported:
        from airrhouse.warehouse.export.run import export

        return export(self.store, source, options, progress)

    def connect(self) -> Connection:
        """Return a read-only DuckDB connection. It keeps seeing the data of this moment; close it when done."""
        from airrhouse.warehouse.query.clients import connect

        return connect(self.store)

    def engine(self) -> sa.Engine:
        """Return a read-only SQLAlchemy engine. Each of its connections sees the newest data."""
        from airrhouse.warehouse.query.clients import engine

        return engine(self.store)

    def _repr_html_(self) -> str:
        from airrhouse.warehouse.query.display import as_html

        return as_html(self.store)

    def status(self) -> Result:
        """Return one row per study; ``tables`` also has the analyses, and the files that need attention."""
        status = self.read_status()
        return self._result(status.tables, status.notes)

    def read_status(self) -> Status:
        from airrhouse.warehouse.query.status import status_of

        with self.store.read() as db:
            return status_of(db)
