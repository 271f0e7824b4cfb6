"""A result that has not been fetched yet, and the ways to hand it over."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.querying import Format
from airrhouse.warehouse.query.outputs import check_output, replacing
from airrhouse.warehouse.query.streaming import write_text
from airrhouse.warehouse.storage.guarded import guarded, lock_settings, users_sql
from airrhouse.warehouse.storage.statements import Connection, identifier, literal
from airrhouse.warehouse.storage.store import Store


@dataclass(frozen=True)
class Answer:
    store: Store
    db: Connection
    relation: str
    notes: list[str] = field(default_factory=list)

    def fetch(self, arrow: bool = False) -> Any:
        """Return the rows as a pandas DataFrame, or as an Arrow table."""
        rows = self.db.sql(f"select * from {self.relation}")
        return rows.to_arrow_table() if arrow else rows.df()

    def write(self, format: Format, output: TextIO | Path, escape_formulas: bool = False) -> int:
        """Stream the rows and return their number. A file appears only once it is whole."""
        if not isinstance(output, Path):
            if format in ("parquet", "xlsx"):
                raise UsageError(f"A {format} result needs a file. Name one with --output.")
            return write_text(self.db, self.relation, format, output).rows
        check_output(self.store, self.db, output)
        with replacing(output) as draft:
            if format == "parquet":
                options = "format parquet, compression zstd, use_tmp_file false"
                [(rows,)] = self.db.execute(f"copy (from {self.relation}) to {literal(draft)} ({options})").fetchall()
                return int(rows)
            if format == "xlsx":
                from airrhouse.warehouse.query.spreadsheet import write_spreadsheet

                return write_spreadsheet(self.db, self.relation, draft, self.notes)
            with draft.open("w", encoding="utf-8", newline="") as stream:
                written = write_text(self.db, self.relation, format, stream, escape_formulas)
        if written.formula and not escape_formulas:
            self.notes.append(
                f'{output.name} has text, such as "{written.formula[:40]}", that a spreadsheet would take for a '
                "formula. For a spreadsheet, write .xlsx."
            )
        return written.rows


@contextmanager
def asking(
    store: Store, query: str, params: Mapping[str, Any] | None = None, tables: Mapping[str, Any] | None = None
) -> Iterator[Answer]:
    """Prepare a user's query, which can read but not write. Each ``$name`` in it is a value of ``params``."""
    if not isinstance(params, Mapping | None):
        raise UsageError('Parameters go by name, as in sql("select $age", {"age": 40}).')
    with store.read() as db, users_sql("the query"):
        for name, given in (params or {}).items():
            # Binding a value makes DuckDB import numpy and pandas, which the command line can do without.
            is_plain = isinstance(given, str) and "\0" not in given
            setting = f"set variable {identifier(name)} = {literal(given) if is_plain else '?'}"
            db.execute(setting, () if is_plain else [given]).fetchall()
        for name, frame in (tables or {}).items():
            db.register(name, frame)
        lock_settings(db)
        yield Answer(store, db, guarded(query))
