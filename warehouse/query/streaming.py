"""Write a query's result as text, a batch at a time, so that memory does not follow its size."""

import csv
from collections.abc import Iterator
from typing import Any, Literal, TextIO

from duckdb import DuckDBPyRelation

from airrhouse.warehouse.query.text_table import table_lines
from airrhouse.warehouse.storage.statements import identifier

TextFormat = Literal["table", "csv", "tsv", "json"]
_BATCH_ROWS = 20_000
_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint"}
_FLOATS = {"float", "double"}


def _rows(result: DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    while batch := result.fetchmany(_BATCH_ROWS):
        yield from batch


def write_text(result: DuckDBPyRelation, format: TextFormat, stream: TextIO) -> None:
    columns = [(identifier(name), kind.id) for name, kind in zip(result.columns, result.types, strict=True)]
    if format == "table":
        cells = ", ".join(name if kind in _INTEGERS | _FLOATS else f"{name}::varchar" for name, kind in columns)
        stream.writelines(f"{line}\n" for line in table_lines(result.columns, _rows(result.project(cells))))
    elif format == "json":
        # JSON has no NaN or infinity.
        fields = ", ".join(
            f"{name} := " + (f"if(isfinite({name}), to_json({name}), to_json(nullif({name}::varchar, 'nan')))" if kind in _FLOATS else name)
            for name, kind in columns
        )
        opening = "["
        for (text,) in _rows(result.project(f"to_json(struct_pack({fields}))::varchar")):
            stream.write(f"{opening}\n{text}")
            opening = ","
        stream.write("[]\n" if opening == "[" else "\n]\n")
    else:
        writer = csv.writer(stream, delimiter="," if format == "csv" else "\t", lineterminator="\n")
        writer.writerow(result.columns)
        writer.writerows(_rows(result.project(", ".join(f"{name}::varchar" for name, _ in columns))))
