"""Small pieces for talking to DuckDB. Users' text reaches SQL only as a parameter or through these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from duckdb import DuckDBPyConnection

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Connection: TypeAlias = DuckDBPyConnection


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def among(column: str, keys: Iterable[int]) -> str:
    """Return a filter on integer keys. The range lets DuckDB skip whole row groups."""
    ordered = sorted(map(int, keys))
    if not ordered:
        return "false"
    in_range = f"{column} between {ordered[0]} and {ordered[-1]}"
    if ordered[-1] - ordered[0] < len(ordered):
        return f"({in_range})"
    return f"({in_range} and {column} in (select unnest({literal(ordered)}::bigint[])))"


def value(db: Connection, query: str, parameters: Sequence[Any] = ()) -> Any:
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def records(db: Connection, query: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def insert(db: Connection, table: str, rows: Sequence[Mapping[str, Any]] | pa.Table | pd.DataFrame) -> None:
    """Append rows, matching columns by name. NaN in a DataFrame becomes NULL."""
    import pyarrow as pa

    if not len(rows):
        return
    if isinstance(rows, Sequence):
        rows = pa.Table.from_pylist(list(rows))
    elif not isinstance(rows, pa.Table):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    # A bare stream is scanned directly; a Table would be routed through pyarrow.dataset.
    db.register("incoming_rows", rows.__arrow_c_stream__())
    try:
        db.execute(f"insert into {identifier(table)} by name select * from incoming_rows")
    finally:
        db.unregister("incoming_rows")


def delete_matching(db: Connection, table: str, column: str, texts: Iterable[str]) -> None:
    if listed := list(texts):
        db.execute(f"delete from {identifier(table)} where {identifier(column)} in (select unnest(?))", [listed])


def tables_with(db: Connection, *columns: str) -> list[str]:
    """Return those of our tables that have all of these columns."""
    query = """
        select table_name from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and list_contains(?, column_name)
            and table_name in (select name from owned_objects where kind = 'table')
        group by table_name having count(*) = ? order by table_name"""
    return [name for (name,) in db.execute(query, [list(columns), len(columns)]).fetchall()]
