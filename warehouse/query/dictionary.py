"""The data dictionary: the comments that the database holds on its relations and columns."""

import difflib
from typing import Any

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.storage.statements import Connection, records

Records = list[dict[str, Any]]
_HERE = "database_name = current_database() and schema_name = 'main'"
_RELATIONS = f"""
    select table_name as name, 'table' as kind, comment as description from duckdb_tables() where {_HERE}
    union all
    select view_name, 'view', comment from duckdb_views() where {_HERE}
    union all
    select function_name || '(' || array_to_string(parameters, ', ') || ')', 'macro', comment
    from duckdb_functions() where {_HERE}
    order by name"""
_COLUMNS = f"""
    select table_name, column_name as "column", lower(data_type) as type, comment as description
    from duckdb_columns() where {_HERE} order by table_name, column_index"""


def relations(db: Connection) -> Records:
    return records(db, _RELATIONS)


def columns(db: Connection) -> dict[str, Records]:
    found: dict[str, Records] = {}
    for column in records(db, _COLUMNS):
        found.setdefault(column.pop("table_name"), []).append(column)
    return found


def describe(db: Connection, name: str) -> tuple[dict[str, Any], Records]:
    """Return one relation, whatever the letter case of its name, and its columns. A macro lists none."""
    by_name = {each["name"].partition("(")[0].lower(): each for each in relations(db)}
    if not (relation := by_name.get(name.partition("(")[0].lower())):
        nearest = difflib.get_close_matches(name.lower(), by_name, n=1, cutoff=0)[0]
        raise AirrhouseError(f"There is no table or view called {name}; the nearest is {nearest}.")
    return relation, columns(db).get(relation["name"], [])


def markdown(db: Connection) -> str:
    """Return the whole dictionary as a page of the manual."""
    described = columns(db)
    lines = [
        "# Data dictionary",
        "",
        "`airrhouse tables --markdown` writes this page from the comments in the database.",
        "`airrhouse tables NAME` prints one entry, with the columns that your sheets and `--keep` added.",
    ]
    for relation in relations(db):
        summary = f"{relation['kind'].capitalize()}. {_escaped(relation['description'])}"
        lines += ["", f"## {relation['name']}", "", summary.strip()]
        if rows := described.get(relation["name"]):
            lines += ["", "| Column | Type | Meaning |", "|---|---|---|"]
            lines += [
                f"| `{row['column']}` | {_escaped(row['type'])} | {_escaped(row['description'])} |" for row in rows
            ]
    return "\n".join(lines) + "\n"


def _escaped(text: str | None) -> str:
    return " ".join((text or "").split()).translate({ord(mark): f"\\{mark}" for mark in "|*<"})
