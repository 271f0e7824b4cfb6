"""The views that hold users' saved queries."""

from contextlib import suppress

import duckdb

from airrhouse.warehouse.storage.guarded import guarded
from airrhouse.warehouse.storage.statements import Connection, identifier, literal

# A view's comment is what marks it as one that may be replaced.
MARK = "Saved query: "


def create_saved(db: Connection, name: str, query: str) -> None:
    # Stored as text, the query cannot write, and newer syntax in it cannot lock older clients out of the file.
    db.execute(f"create or replace view {identifier(name)} as select * from {guarded(query)}")
    db.execute(f"comment on view {identifier(name)} is {literal(MARK + query.strip())}")


def renew_saved(db: Connection) -> None:
    """Follow a change of columns: DuckDB 1.4 refuses a view whose columns are not those that it was created with.

    Call it outside a transaction, which one failing query would abort.
    """
    saved = f"""
        select view_name, comment from duckdb_views()
        where database_name = current_database() and schema_name = 'main' and starts_with(comment, {literal(MARK)})"""
    for name, comment in db.execute(saved).fetchall():
        # A query that no longer runs stays as it is, and says why when it is used.
        with suppress(duckdb.Error):
            create_saved(db, name, comment.removeprefix(MARK))
