"""Queries that users keep as views."""

import re

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.query.answers import asking
from airrhouse.warehouse.query.streaming import columns_of
from airrhouse.warehouse.storage.guarded import users_sql
from airrhouse.warehouse.storage.saved_views import MARK, create_saved
from airrhouse.warehouse.storage.statements import Connection, identifier, literal
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import write


def save_view(store: Store, name: str, query: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise UsageError(f'A view\'s name has letters, digits and underscores, and no digit first; not "{name}".')
    with asking(store, query) as answer:
        columns_of(answer.db, answer.relation)
        _is_saved(answer.db, name)
    with write(store) as db, users_sql("the query"):
        _is_saved(db, name)
        db.begin()
        create_saved(db, name, query)
        # This fails if the view now reads itself.
        db.execute(f"describe {identifier(name)}").fetchall()
        db.commit()


def forget_view(store: Store, name: str) -> None:
    with write(store) as db:
        if not _is_saved(db, name):
            raise AirrhouseError(f"No query is saved as {name}. `airrhouse tables` lists those that are.")
        db.execute(f"drop view {identifier(name)}")


def _is_saved(db: Connection, name: str) -> bool:
    """Say whether a saved query has this name. If anything else has it, refuse."""
    holders = f"""
        select name, comment from (
            select table_name as name, comment, database_name, schema_name from duckdb_tables()
            union all select view_name, comment, database_name, schema_name from duckdb_views()
            union all select name, null, current_database(), 'main' from owned_objects where kind = 'macro')
        where database_name = current_database() and schema_name = 'main' and lower(name) = lower({literal(name)})"""
    found = db.execute(holders).fetchall()
    if found and not (found[0][1] or "").startswith(MARK):
        raise AirrhouseError(f"{found[0][0]} exists and is not a saved query, so it was left alone. Use another name.")
    return bool(found)
