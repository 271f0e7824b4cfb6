"""Stop queries that are under way. Closing a connection would wait for its query, which a user's may never end."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from airrhouse.warehouse.storage.statements import Connection

_open: set[Connection] = set()
_changing = threading.Lock()


@contextmanager
def stoppable(db: Connection) -> Iterator[Connection]:
    """Close the connection at the end of the block, at once."""
    with _changing:
        _open.add(db)
    try:
        yield db
    finally:
        with _changing:
            _open.remove(db)
        db.interrupt()
        db.close()


def stop_queries() -> None:
    with _changing:
        for db in _open:
            db.interrupt()
