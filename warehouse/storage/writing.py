"""The one write path. Every change to a warehouse happens inside ``open_for_writing``."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb

from airrhouse.errors import AirrhouseError
from airrhouse.migrations import revisions
from airrhouse.warehouse.storage.locks import hold_for_reading, writers_turn
from airrhouse.warehouse.storage.saved_views import renew_saved
from airrhouse.warehouse.storage.staleness import recompute_staleness
from airrhouse.warehouse.storage.statements import Connection, value
from airrhouse.warehouse.storage.store import HeldError, Store

# A file larger than both this and the job's input is changed in place, when nobody has it open.
IN_PLACE_ABOVE_BYTES = 1 << 30
ROW_TABLES = ("plain_rows", "detailed_rows", "vj_source_counts")
# DuckDB would otherwise cache up to 80% of the machine's memory in blocks that a writer never reads again.
_MEGABYTES_PER_THREAD = 384


@contextmanager
def write(store: Store) -> Iterator[Connection]:
    """Wait for the turn, then open an existing warehouse for changes. Make them inside ``publishing``."""
    store.require()
    with writers_turn(store), open_for_writing(store) as db:
        yield db


@contextmanager
def open_for_writing(store: Store, input_bytes: int = 0) -> Iterator[Connection]:
    """Open or create the warehouse for a caller that has the turn. Readers see changes only if the block ends well."""
    is_current = store.path.exists() and store.stored_revision() == revisions()[-1]
    try:
        with closing(_writer_session(store)) as db:
            size = store.path.stat().st_size if store.path.exists() else 0
            copy_would_dominate = size > max(IN_PLACE_ABOVE_BYTES, input_bytes)
            in_place = copy_would_dominate and is_current and not store.always_copy and _attach_in_place(store, db)
            with _in_place(store, db) if in_place else _on_a_copy(store, db):
                if not is_current:
                    from airrhouse.warehouse.storage.upgrade import upgrade

                    upgrade(db)
                _delete_unpublished_rows(db)
                yield db
                renew_saved(db)
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, OSError) as error:
        raise AirrhouseError(
            f"Cannot write {store.path}: {error}\nThe warehouse is as it was before this step. "
            "If the disk is full, free some space and run the command again."
        ) from error
    except duckdb.OutOfMemoryException as error:
        raise AirrhouseError(
            f"Cannot write {store.path}: memory ran out. The warehouse is as it was before this step. "
            "Raise --memory-limit or lower --threads."
        ) from error


@contextmanager
def publishing(db: Connection) -> Iterator[None]:
    """Run one transaction, then work out again which analyses are stale."""
    db.begin()
    try:
        yield
        # If the process dies before the flags are recomputed, they err on the safe side.
        db.execute("update analyses set is_stale = true")
    except BaseException:
        with suppress(duckdb.Error):
            db.rollback()
        raise
    db.commit()
    recompute_staleness(db)


def _writer_session(store: Store) -> Connection:
    db = store.new_session(store.scratch / "spill")
    if store.memory_limit is None:
        megabytes = max(2, value(db, "select current_setting('threads')")) * _MEGABYTES_PER_THREAD
        if value(db, "select parse_formatted_bytes(current_setting('memory_limit'))") > megabytes * 10**6:
            db.execute(f"set memory_limit = '{megabytes}MB'")
    return db


def _attach_in_place(store: Store, db: Connection) -> bool:
    store.in_place_marker.write_text(str(os.getpid()))
    try:
        store.attach(db, store.path, read_only=False)
    except HeldError:
        store.in_place_marker.unlink()
        return False
    return True


@contextmanager
def _in_place(store: Store, db: Connection) -> Iterator[None]:
    try:
        yield
        db.execute("checkpoint")
    finally:
        db.close()
        store.in_place_marker.unlink()


@contextmanager
def _on_a_copy(store: Store, db: Connection) -> Iterator[None]:
    copy = store.scratch / "next.duckdb"
    with _original_held(store) as original:
        try:
            if original is not None:
                _copy(store, original, copy)
            store.attach(db, copy, read_only=False)
            yield
            db.execute("checkpoint")
            db.close()
            if original is None:
                # The log of a deleted warehouse would make the new one unopenable.
                store.beside(".wal").unlink(missing_ok=True)
            _swap(copy, store.path)
        finally:
            db.close()
            copy.unlink(missing_ok=True)
            copy.with_name(f"{copy.name}.wal").unlink(missing_ok=True)


@contextmanager
def _original_held(store: Store) -> Iterator[int | None]:
    """Keep other clients from writing to the original, since the swap would lose their work."""
    if not store.path.exists():
        yield None
        return
    descriptors: list[int] = []

    def attempt() -> None:
        if store.beside(".wal").exists():
            # A writer died. Its log belongs to this file, so fold it in before the file is replaced.
            with closing(store.new_session()) as db:
                store.attach(db, store.path, read_only=False)
                db.execute("checkpoint")
        descriptor = os.open(store.path, os.O_RDONLY)
        try:
            hold_for_reading(descriptor)
            if store.beside(".wal").exists():
                raise HeldError(None)
        except HeldError:
            os.close(descriptor)
            raise
        descriptors.append(descriptor)

    store.when_free(attempt)
    try:
        yield descriptors[0]
    finally:
        os.close(descriptors[0])


def _copy(store: Store, original: int, copy: Path) -> None:
    status = os.fstat(original)
    if (free := shutil.disk_usage(store.scratch).free) < status.st_size * 1.1:
        raise AirrhouseError(
            f"Cannot write {store.path}: it is changed on a copy, which needs {status.st_size * 1.1 / 1e6:,.0f} MB, "
            f"and its disk has {free / 1e6:,.0f} MB free. Nothing was changed. Free some space."
        )
    shutil.copy2(store.path, copy)
    # Only root can give a file away, and only a member can give it to a group.
    for owner in (status.st_uid, -1):
        with suppress(PermissionError):
            os.chown(copy, owner, status.st_gid)
            break
    copy.chmod(stat.S_IMODE(status.st_mode))


def _swap(copy: Path, path: Path) -> None:
    _sync(copy)
    copy.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _delete_unpublished_rows(db: Connection) -> None:
    """Load ids only rise, so rows above the last published one were staged by a writer that died."""
    last = value(db, "select coalesce(max(load_id), 0) from loads")
    for table in ROW_TABLES:
        db.execute(f"delete from {table} where load_id > {last}")
