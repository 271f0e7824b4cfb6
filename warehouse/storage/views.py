"""Install the views and macros of ``sql/``, with their comments.

A file opens with a comment that says what a row is. Lines of the form ``-- column: meaning`` describe columns;
any other column takes its description from the table column of the same name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from duckdb import CatalogException

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.storage.statements import Connection, identifier, literal

_SQL_FOLDER = Path(__file__).parents[2] / "sql"
_CREATE = re.compile(r"^create or replace (view|macro) (\w+)", re.MULTILINE)
_COLUMN_COMMENT = re.compile(r"^-- (\w+): (.*)$", re.MULTILINE)
# These comments mark where the generated columns of `samples` and `rearrangements` go.
_METADATA_COLUMNS, _KEPT_COLUMNS = "/* metadata columns */", "/* kept columns */"


@dataclass(frozen=True)
class Definition:
    name: str
    kind: str
    sql: str
    comment: str
    column_comments: Mapping[str, str]

    @property
    def query(self) -> str:
        """A view's select statement."""
        return self.sql.partition(" as\n")[2].rstrip(";\n")


@cache
def definitions() -> dict[str, Definition]:
    """Return every definition, each after those that it uses."""
    found = {}
    for path in sorted(_SQL_FOLDER.rglob("*.sql")):
        text = path.read_text(encoding="utf-8")
        create = next(_CREATE.finditer(text))
        header = text[: create.start()]
        comment = " ".join(_COLUMN_COMMENT.sub("", header).replace("--", "").split())
        kind, name = create.groups()
        found[name] = Definition(name, kind, text[create.start() :], comment, dict(_COLUMN_COMMENT.findall(header)))
    uses = {
        name: set(re.findall(r"(?:from |join )(\w+)|(\w+)\(", definition.sql)) for name, definition in found.items()
    }
    graph = {name: {word for pair in pairs for word in pair} & found.keys() - {name} for name, pairs in uses.items()}
    return {name: found[name] for name in TopologicalSorter(graph).static_order()}


def drop_all(db: Connection) -> None:
    for name, kind in db.execute("select name, kind from owned_objects where kind <> 'table'").fetchall():
        for variety in ("view",) if kind == "view" else ("macro table", "macro"):
            db.execute(f"drop {variety} if exists {identifier(name)}")
    db.execute("delete from owned_objects where kind <> 'table'")


def install_all(db: Connection) -> None:
    """Create every view and macro. Ours must have been dropped, so that any name in use is an analyst's."""
    in_use = """
        select lower(table_name) from information_schema.tables
        where table_catalog = current_database() and table_schema = 'main'"""
    taken = {name for (name,) in db.execute(in_use).fetchall()}
    if clashes := sorted(taken & definitions().keys()):
        raise AirrhouseError(
            f"This version of airrhouse needs the name {clashes[0]}, which someone's own table or view has. "
            "Nothing was changed. Rename theirs, then run the command again."
        )
    _install(db, list(definitions().values()))
    owned = ", ".join(f"({literal(each.name)}, {literal(each.kind)})" for each in definitions().values())
    db.execute(f"insert into owned_objects (name, kind) values {owned}")


def regenerate(db: Connection, name: str) -> None:
    """Create `samples` or `rearrangements` again, after a change to the columns that users added."""
    _install(db, [definitions()[name]])


def _install(db: Connection, wanted: list[Definition]) -> None:
    described = """
        select column_name, mode(comment order by table_oid) from duckdb_columns()
        where database_name = current_database() and table_name in (select name from owned_objects where kind = 'table')
        group by column_name"""
    glossary = dict(db.execute(described).fetchall())
    for definition in wanted:
        sql, added = _with_added_columns(db, definition.sql)
        try:
            # An analyst's macro of the same name must not be replaced.
            db.execute(sql.replace("create or replace macro", "create macro"))
        except CatalogException as error:
            raise AirrhouseError(f"Cannot create {definition.name}: {error} Rename the one in the way.") from error
        name = identifier(definition.name)
        if definition.kind == "macro":
            variety = "macro table" if re.search(r"\bas table\b", sql) else "macro"
            db.execute(f"comment on {variety} {name} is {literal(definition.comment)}")
            continue
        comments = {**glossary, **definition.column_comments, **added}
        statements = [f"comment on view {name} is {literal(definition.comment)}"] + [
            f"comment on column {name}.{identifier(column)} is {literal(comments[column])}"
            for column in db.view(definition.name).columns
            if comments.get(column)
        ]
        db.execute(";".join(statements))


def _with_added_columns(db: Connection, sql: str) -> tuple[str, dict[str, str]]:
    """Fill in a view's generated columns. Both kinds are stored as text and cast here, so no value is ever rounded."""
    if _METADATA_COLUMNS in sql:
        query = "select field, sql_type from metadata_fields where field <> 'subject_id' order by position"
        fields = db.execute(query).fetchall()
        columns = [(name, f"metadata.cells[{literal(name)}]", kind) for name, kind in fields]
        marker, comment = _METADATA_COLUMNS, "From a sample sheet."
    elif _KEPT_COLUMNS in sql:
        kept = db.execute("select name, stored_as, sql_type from kept_columns order by position").fetchall()
        columns = [(name, f"stored.{identifier(stored_as)}", kind) for name, stored_as, kind in kept]
        marker, comment = _KEPT_COLUMNS, "Kept from the source file with --keep."
    else:
        return sql, {}
    generated = "".join(f",\n    cast({cell} as {kind}) as {identifier(name)}" for name, cell, kind in columns)
    return sql.replace(marker, generated), {name: comment for name, _, _ in columns}


@cache
def built_in_columns(view: str) -> frozenset[str]:
    """Return the names that a column added to this view by users cannot have."""
    selected = definitions()[view].sql.rpartition("select")[2].partition("/*")[0]
    return frozenset(re.findall(r"(\w+)\s*(?:,|$)", selected))
