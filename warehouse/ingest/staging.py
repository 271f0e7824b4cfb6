"""Write rows under load ids that views ignore, in whole row groups and on every core."""

import threading
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pyarrow as pa

from airrhouse.warehouse.ingest.clone_sizes import clone_sizes_in
from airrhouse.warehouse.ingest.gene_pairs import GenePairs
from airrhouse.warehouse.ingest.kept import KeptColumns
from airrhouse.warehouse.storage.statements import Connection, insert
from airrhouse.warehouse.storage.store import CATALOG, Store
from airrhouse.warehouse.storage.writing import ROW_TABLES, open_for_writing

# DuckDB's row group. An insert of this size is compressed and written at once, by the thread that makes it.
ROW_GROUP = 122_880
# Readers run this far ahead, which keeps them busy while the warehouse is being created or copied.
_GROUPS_IN_WAITING = 4


class StoppedError(Exception):
    """The run is ending, so a reader should give up."""


class Stage:
    """One visit to the write path. It opens the warehouse only when there is something to write."""

    def __init__(
        self, store: Store, threads: int, input_bytes: int, kept: KeptColumns, pairs: GenePairs, exits: ExitStack
    ) -> None:
        self._store, self._input_bytes, self._exits, self._kept = store, input_bytes, exits, kept
        self._db: Connection | None = None
        self._grouping: Connection | None = None
        self._failure: BaseException | None = None
        self._opening, self._queueing, self._gathering = threading.Lock(), threading.Lock(), threading.Lock()
        self._slot_count = threads + _GROUPS_IN_WAITING
        self._inserters = ThreadPoolExecutor(threads)
        self._slots = threading.Semaphore(self._slot_count)
        self._remainders: dict[str, list[pa.Table]] = {table: [] for table in ROW_TABLES}
        self._remainder_rows = dict.fromkeys(self._remainders, 0)
        self.pairs = pairs
        # Each load id that rows were written under, with its clone sizes if they were found as it was read.
        self.loads: dict[int, pa.Table | None] = {}
        self.is_stopped = False

    def db(self) -> Connection:
        with self._opening:
            self.raise_any_failure()
            if self._db is None:
                try:
                    self._db = self._exits.enter_context(open_for_writing(self._store, self._input_bytes))
                except BaseException as error:
                    self._failure = error
                    raise
            return self._db

    def raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure
        if self.is_stopped:
            raise StoppedError

    def clone_sizes(self, pieces: list[pa.Table]) -> pa.Table:
        with self._gathering:
            # Each reader groups its own file. Spreading one file over threads would cost twice the work.
            if self._grouping is None:
                self._grouping = replace(self._store, threads=1).new_session(self._store.scratch / "grouping")
        return clone_sizes_in(self._grouping, pieces)

    def column_for(self, kept_name: str) -> str:
        with self._gathering:
            return self._kept.stored_as(kept_name)

    def write(self, table: str, rows: pa.Table) -> None:
        self.raise_any_failure()
        with self._queueing:
            if self._kept.are_missing(rows.column_names):
                # A table cannot be altered while inserts are under way.
                for _ in range(self._slot_count):
                    self._slots.acquire()
                try:
                    self._kept.add_to_table(self.db(), rows.column_names)
                finally:
                    self._slots.release(self._slot_count)
            self._slots.acquire()
        self._inserters.submit(self._insert, table, rows).add_done_callback(self._finished)

    def _insert(self, table: str, rows: pa.Table) -> None:
        # Given several chunks, DuckDB makes part groups on each thread, and later writes them all again.
        with closing(self.db().cursor()) as cursor:
            insert(cursor.execute(f"use {CATALOG}"), table, rows.combine_chunks())

    def _finished(self, insertion: Future[None]) -> None:
        self._failure = self._failure or insertion.exception()
        self._slots.release()

    def gather(self, table: str, rows: pa.Table) -> None:
        """Pool the ends of files, and small files, into whole row groups."""
        with self._gathering:
            self._remainders[table].append(rows)
            self._remainder_rows[table] += len(rows)
            if self._remainder_rows[table] < ROW_GROUP:
                return
            pooled = joined(self._remainders[table])
            self._remainders[table], self._remainder_rows[table] = [pooled.slice(ROW_GROUP)], len(pooled) - ROW_GROUP
        self.write(table, pooled.slice(0, ROW_GROUP))

    def finish(self, admitted: Collection[int]) -> None:
        """Write what is still pooled, if its file was admitted, and wait for every insert."""
        for table, pieces in self._remainders.items():
            if pieces:
                pooled = joined(pieces)
                if len(wanted := pooled.filter(np.isin(pooled["load_id"].to_numpy(), list(admitted)))):
                    self.write(table, wanted)
        self.wait()
        self.raise_any_failure()

    def wait(self) -> None:
        self._inserters.shutdown()
        if self._grouping:
            self._grouping.close()


def joined(pieces: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(pieces, promote_options="default")
