"""Read-only connections for other libraries."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airrhouse.warehouse.storage.statements import Connection
from airrhouse.warehouse.storage.store import Store

if TYPE_CHECKING:
    import sqlalchemy as sa


def connect(store: Store) -> Connection:
    db = store.open()
    # With the in-memory catalog gone, the connection's cursors also look in the warehouse.
    db.execute("detach memory; set python_enable_replacements = true")
    return db


def engine(store: Store) -> sa.Engine:
    import sqlalchemy as sa
    from duckdb_sqlalchemy import ConnectionWrapper

    store.require()
    # A pooled connection would keep an old snapshot.
    return sa.create_engine("duckdb://", creator=lambda: ConnectionWrapper(connect(store)), poolclass=sa.NullPool)
