"""The two locks of the write path: one that queues airrhouse's writers, and one that other DuckDB clients respect."""

import fcntl
import os
import shutil
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from airrhouse.errors import AirrhouseError, BusyError
from airrhouse.warehouse.storage.store import HeldError, Store

# Linux's struct flock: type, whence, start, length, pid.
_FLOCK = "hhqqi4x"


@contextmanager
def writers_turn(store: Store) -> Iterator[None]:
    """Wait until no other airrhouse is writing. The thread that has the turn may ask for it again."""
    if store.path.exists():
        # Before anything is made beside it, see that it is a warehouse.
        store.stored_revision()
        if not os.access(store.path, os.W_OK):
            raise AirrhouseError(f"{store.path} is read-only, so it can be queried but not changed.")
    if not store.path.parent.is_dir() or not os.access(store.path.parent, os.W_OK):
        raise AirrhouseError(f"Cannot write {store.path}: its folder is missing or read-only. Check --db.")
    lock = FileLock(store.beside(".lock"), mode=0o666, is_singleton=True)
    is_outermost = not lock.is_locked
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            store.notify(f"Waiting for another airrhouse to finish writing {store.path.name}.")
            lock.acquire(timeout=-1 if store.wait is None else store.wait)
    except Timeout:
        raise BusyError(f"Another airrhouse is still writing {store.path}. Nothing was changed; try later.") from None
    try:
        if is_outermost:
            shutil.rmtree(store.scratch, ignore_errors=True)
            # The folder holds a copy of the data, so it is as private as the warehouse.
            mode = store.path.stat().st_mode & 0o777 if store.path.exists() else 0o666
            store.scratch.mkdir(mode | (mode & 0o444) >> 2, exist_ok=True)
        yield
    finally:
        if is_outermost:
            shutil.rmtree(store.scratch, ignore_errors=True)
        lock.release()


def hold_for_reading(descriptor: int) -> None:
    """Take the shared lock that keeps other DuckDB clients from writing, until the descriptor closes."""
    try:
        if sys.platform == "linux":
            # Unlike a POSIX lock, this survives when the process closes another descriptor of the file.
            fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack(_FLOCK, fcntl.F_RDLCK, 0, 0, 0, 0))
        else:
            fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise HeldError(_holder(descriptor)) from None


def _holder(descriptor: int) -> int | None:
    if sys.platform != "linux":
        return None
    answer = fcntl.fcntl(descriptor, fcntl.F_OFD_GETLK, struct.pack(_FLOCK, fcntl.F_RDLCK, 0, 0, 0, 0))
    return int(struct.unpack(_FLOCK, answer)[-1])
