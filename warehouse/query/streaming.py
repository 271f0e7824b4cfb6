"""Write a query's result as text, a batch at a time, so that memory does not follow its size."""

import csv
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO

from airrhouse.warehouse.query.text_table import table_lines
from airrhouse.warehouse.storage.statements import Connection, identifier

TextFormat = Literal["table", "csv", "tsv", "json"]
_BATCH_ROWS = 20_000
_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint"}
_FLOATS = {"float", "double"}


def write_text(db: Connection, relation: str, format: TextFormat, stream: TextIO) -> None:
    described = db.sql(f"select * from {relation}")
    columns = [(identifier(name), kind.id) for name, kind in zip(described.columns, described.types, strict=True)]

    def rows(cells: Iterable[str]) -> Iterator[tuple[Any, ...]]:
        # Only a connection streams: a relation's iter_rows holds the whole result.
        result = db.execute(f"select {', '.join(cells)} from {relation}")
        while batch := result.fetchmany(_BATCH_ROWS):
            yield from batch

    if format == "table":
        cells = (name if kind in _INTEGERS | _FLOATS else f"{name}::varchar" for name, kind in columns)
        stream.writelines(f"{line}\n" for line in table_lines(described.columns, rows(cells)))
    elif format == "json":
        fields = ", ".join(f"{name} := {_json_float(name) if kind in _FLOATS else name}" for name, kind in columns)
        opening = "["
        for (text,) in rows([f"to_json(struct_pack({fields}))::varchar"]):
            stream.write(f"{opening}\n{text}")
            opening = ","
        stream.write("[]\n" if opening == "[" else "\n]\n")
    else:
        writer = csv.writer(stream, delimiter="," if format == "csv" else "\t", lineterminator="\n")
        writer.writerow(described.columns)
        writer.writerows(rows(f"{name}::varchar" for name, _ in columns))


def _json_float(name: str) -> str:
    """JSON has no NaN or infinity: the first becomes null, and the second text."""
    return f"if(isfinite({name}), to_json({name}), to_json(nullif({name}::varchar, 'nan')))"
