"""Where a warehouse is, and how to open it."""

import os
import re
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb

from airrhouse.errors import AirrhouseError, BusyError, UsageError
from airrhouse.migrations import revisions
from airrhouse.warehouse.storage.statements import Connection, literal, value
from airrhouse.warehouse.storage.stopping import stoppable

# The name that the file is attached under.
CATALOG = "warehouse"
# DuckDB 2's own format would lock out R, DBeaver and command-line clients on 1.4 and 1.5.
STORAGE_VERSION = "v1.4.0"
DEFAULT_WAIT_SECONDS = 60.0
_LEAST_BYTES_PER_THREAD = 250_000_000
_LAST_SEEN: dict[Path, tuple[tuple[int, ...], str]] = {}


class HeldError(Exception):
    """Another client has the file open in a way that excludes us."""

    def __init__(self, pid: int | None) -> None:
        self.pid = pid


@dataclass(frozen=True)
class Store:
    path: Path
    # Seconds to wait for another process. None waits a minute for other clients, and for airrhouse as long as it takes.
    wait: float | None = None
    threads: int | None = None
    memory_limit: str | None = None
    always_copy: bool = False
    notify: Callable[[str], None] = lambda message: None
    scheduler: str | None = None

    def beside(self, ending: str) -> Path:
        return self.path.with_name(self.path.name + ending)

    @property
    def scratch(self) -> Path:
        """A writer's working folder. Whatever is in it when a writer's turn starts is a leftover."""
        return self.beside(".scratch")

    @property
    def in_place_marker(self) -> Path:
        return self.scratch / "writing-in-place"

    def new_session(self, spill_folder: Path | None = None) -> Connection:
        """Start an in-memory DuckDB. Attaching from it always sees the newest file; connecting by path may not."""
        spill = spill_folder or Path(tempfile.gettempdir()) / f"airrhouse-{uuid.uuid4().hex}"
        limits = {"threads": self.threads, "memory_limit": self.memory_limit}
        settings: dict[str, str | bool | int | float | list[str]] = {
            "temp_directory": str(spill),
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            **{name: limit for name, limit in limits.items() if limit is not None},
        }
        try:
            db = duckdb.connect(config=settings)
        except duckdb.Error as error:
            raise UsageError(f"--threads is 1 or more, and --memory-limit is like 4GB. {error}") from None
        db.execute("set enable_progress_bar = false")
        if self.threads is None:
            _fit_threads(db)
        return db

    def thread_count(self) -> int:
        return _threads_under(self.threads, self.memory_limit)

    def attach(self, db: Connection, path: Path, read_only: bool) -> None:
        mode = "read_only" if read_only else f"storage_version {literal(STORAGE_VERSION)}"
        if path != self.path:
            # A copy is thrown away after a crash, so a log would only cost time.
            mode += ", recovery_mode 'no_wal_writes'"
        try:
            db.execute(f"attach {literal(path)} as {CATALOG} (type duckdb, {mode}); use {CATALOG}")
        except duckdb.Error as error:
            if "Conflicting lock" in str(error) or "Could not set lock" in str(error):
                pid = re.search(r"PID (\d+)", str(error))
                raise HeldError(int(pid.group(1)) if pid else None) from None
            if "file handle conflict" in str(error):
                raise HeldError(os.getpid()) from None
            if not read_only:
                raise
            raise self._not_a_warehouse(f" ({str(error).splitlines()[0]})") from None

    def require(self) -> None:
        if not self.path.is_file():
            raise AirrhouseError(
                f"There is no warehouse at {self.path}. Check --db or AIRRHOUSE_DB; `airrhouse ingest` creates one."
            )

    def open(self, any_revision: bool = False) -> Connection:
        """Open the current state, read-only. A write that lands meanwhile does not disturb it."""
        self.require()
        stamp = self._stamp()
        with ExitStack() as unless_opened:
            db = unless_opened.enter_context(closing(self.new_session()))
            self.when_free(lambda: self.attach(db, self.path, read_only=True))
            _LAST_SEEN[self.path] = stamp, (revision := self.revision(db))
            if revision != revisions()[-1] and not any_revision:
                raise AirrhouseError(f"{self.path} is from an older airrhouse. Run `airrhouse migrate` to upgrade it.")
            unless_opened.pop_all()
        return db

    def read(self, any_revision: bool = False) -> AbstractContextManager[Connection]:
        return stoppable(self.open(any_revision))

    def stored_revision(self) -> str:
        """Return the file's revision, or refuse the file. It is opened only if it has changed since it last was."""
        stamp, revision = _LAST_SEEN.get(self.path, ((), ""))
        if stamp == self._stamp():
            return revision
        with self.read(any_revision=True) as db:
            return self.revision(db)

    def _stamp(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_ctime_ns

    def revision(self, db: Connection) -> str:
        try:
            [(revision,)] = db.execute("select version_num from main.alembic_version").fetchall()
            db.execute("select name from main.owned_objects limit 0")
        except (duckdb.CatalogException, duckdb.BinderException, ValueError):
            raise self._not_a_warehouse() from None
        if revision not in revisions():
            raise AirrhouseError(
                f"{self.path} was written by a newer airrhouse (schema {revision}; this one knows up to "
                f"{revisions()[-1]}). It was left untouched. Upgrade airrhouse to use it."
            )
        return str(revision)

    def _not_a_warehouse(self, detail: str = "") -> AirrhouseError:
        return AirrhouseError(
            f"{self.path} is not an airrhouse warehouse{detail}. It was left untouched. Pass --db with another path."
        )

    def when_free(self, attempt: Callable[[], None]) -> None:
        """Repeat an attempt for as long as it raises HeldError and waiting is allowed."""
        limit = DEFAULT_WAIT_SECONDS if self.wait is None else self.wait
        deadline, is_first = time.monotonic() + limit, True
        while True:
            try:
                return attempt()
            except HeldError as held:
                holder = _describe(held.pid)
                if self.wait is None and self._is_writing_in_place(held.pid):
                    deadline = time.monotonic() + limit
                elif time.monotonic() >= deadline:
                    raise BusyError(
                        f"{self.path} is held by {holder}. Nothing was changed. Close that connection or open it "
                        "read-only, or allow longer with --wait."
                    ) from None
            if is_first:
                self.notify(f"Waiting for {holder}, which has {self.path.name} open.")
            is_first = False
            time.sleep(0.05)

    def _is_writing_in_place(self, pid: int | None) -> bool:
        try:
            return self.in_place_marker.read_text() == str(pid) or pid is None
        except OSError:
            return False


@cache
def _threads_under(threads: int | None, memory_limit: str | None) -> int:
    with closing(Store(Path(), threads=threads, memory_limit=memory_limit).new_session()) as db:
        return int(value(db, "select current_setting('threads')"))


def _fit_threads(db: Connection) -> None:
    """DuckDB follows a container's or Slurm's quotas, but not CPU affinity, nor the memory that each thread needs."""
    limits = "select current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
    [(threads, memory)] = db.execute(limits).fetchall()
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else threads
    if (fitting := max(1, min(allowed, memory // _LEAST_BYTES_PER_THREAD))) < threads:
        db.execute(f"set threads = {fitting}")


def _describe(pid: int | None) -> str:
    if pid is None or pid <= 0:
        return "another process"
    try:
        return f"process {pid} ({Path(f'/proc/{pid}/comm').read_text().strip()})"
    except OSError:
        return f"process {pid}"
