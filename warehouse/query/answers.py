"""A result that has not been fetched yet, and the ways to hand it over."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.querying import Format
from airrhouse.warehouse.query.outputs import check_not_an_input, check_output, replacing
from airrhouse.warehouse.query.parameters import bind
from airrhouse.warehouse.query.streaming import write_text
from airrhouse.warehouse.storage.guarded import guarded, lock_settings, users_sql
from airrhouse.warehouse.storage.statements import Connection, literal, value
from airrhouse.warehouse.storage.store import Store

# The ways in which a query can name a file. Comments are matched only to be passed over.
_NAMES = re.compile(r"""--.*|'((?:[^']|'')*)'|"([^"]*)"|(\w+\.[\w.]+)""")


@dataclass(frozen=True)
class Answer:
    store: Store
    db: Connection
    relation: str
    notes: list[str] = field(default_factory=list)
    # Paths or patterns of the files that it may have been made from.
    inputs: Collection[str] = ()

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
        check_not_an_input(output, self.inputs)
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
    if not isinstance(params, Mapping | None) or not all(isinstance(name, str) for name in params or {}):
        raise UsageError('Parameters go by name, as in sql("select $age", {"age": 40}).')
    if not isinstance(query, str):
        raise UsageError(f"A query is text, not {type(query).__name__}.")
    with store.read() as db, users_sql("the query"):
        for name, frame in (tables or {}).items():
            # The warehouse's views would read it in place of the relation that they were written for.
            if value(db, f"select 1 from owned_objects where lower(name) = lower({literal(name)})"):
                raise UsageError(f"The warehouse has its own {name}. Call your DataFrame something like my_{name}.")
            db.register(name, frame)
        lock_settings(db)
        bind(db, query, params or {})
        named = ["".join(groups).replace("''", "'") for groups in _NAMES.findall(query)]
        named += [given for given in (params or {}).values() if isinstance(given, str)]
        yield Answer(store, db, guarded(query), inputs=named)
