"""Write rows under load ids that views ignore, in whole row groups and on every core."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pyarrow as pa

from airrhouse.loaders.counting import Batch
from airrhouse.warehouse.ingest.clone_sizes import CloneSizes
from airrhouse.warehouse.ingest.gene_pairs import GenePairs
from airrhouse.warehouse.ingest.kept import KeptColumns, type_of_column, widest
from airrhouse.warehouse.ingest.summaries import KEYS_PER_SAMPLE, repertoire_keys
from airrhouse.warehouse.storage.statements import Connection, insert
from airrhouse.warehouse.storage.store import CATALOG, Store
from airrhouse.warehouse.storage.writing import ROW_TABLES, open_for_writing

# DuckDB's row group. An insert of this size is compressed and written at once, by the thread that makes it.
ROW_GROUP = 122_880
_BUFFER_BYTES = 96 << 20
# Readers run this far ahead, which keeps them busy while the warehouse is being created or copied.
_GROUPS_IN_WAITING = 4
_PLAIN_COLUMNS = {
    *("load_id", "repertoire_key", "source_row", "sequence_id", "v_call", "d_call", "j_call", "pair_key"),
    *("is_ambiguous", "junction", "junction_aa", "productive", "abundance", "not_counted_reason"),
}


class StoppedError(Exception):
    """The run is ending, so a reader should give up."""


class Stage:
    """One visit to the write path. It opens the warehouse only when there is something to write."""

    def __init__(
        self, store: Store, threads: int, input_bytes: int, kept: KeptColumns, pairs: GenePairs, exits: ExitStack
    ) -> None:
        self._store, self._input_bytes, self._exits, self._kept = store, input_bytes, exits, kept
        self._db: Connection | None = None
        self._failure: BaseException | None = None
        self._opening, self._queueing, self._gathering = threading.Lock(), threading.Lock(), threading.Lock()
        self._slot_count = threads + _GROUPS_IN_WAITING
        self._inserters = ThreadPoolExecutor(threads)
        self._slots = threading.Semaphore(self._slot_count)
        self._remainders: dict[str, list[pa.Table]] = {table: [] for table in ROW_TABLES}
        self._remainder_rows = dict.fromkeys(self._remainders, 0)
        self.pairs = pairs
        # Each load id that rows were written under, with its clone sizes if a worker found them.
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
            pooled = _joined(self._remainders[table])
            self._remainders[table], self._remainder_rows[table] = [pooled.slice(ROW_GROUP)], len(pooled) - ROW_GROUP
        self.write(table, pooled.slice(0, ROW_GROUP))

    def finish(self, admitted: Collection[int]) -> None:
        """Write what is still pooled, if its file was admitted, and wait for every insert."""
        for table, pieces in self._remainders.items():
            if pieces:
                pooled = _joined(pieces)
                if len(wanted := pooled.filter(np.isin(pooled["load_id"].to_numpy(), list(admitted)))):
                    self.write(table, wanted)
        self.wait()
        self.raise_any_failure()

    def wait(self) -> None:
        self._inserters.shutdown()


def _joined(pieces: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(pieces, promote_options="default")


def _is_plain(rows: pa.Table) -> bool:
    return set(rows.column_names) - _PLAIN_COLUMNS == {"duplicate_count"} and rows["duplicate_count"].equals(
        rows["abundance"]
    )


class LoadSink:
    """Takes one file's batches, and files each row under its sample and locus."""

    def __init__(
        self, stage: Stage | None, new_load_id: Callable[[], int], sample_key: Callable[[str | None], int | None]
    ) -> None:
        """With no stage, as in a dry run, rows are checked and thrown away."""
        self._stage, self._new_load_id, self.sample_key = stage, new_load_id, sample_key
        self.restart()

    def restart(self) -> None:
        self.load_id = self._new_load_id()
        self.rows_removed = 0
        self.kept_types: dict[str, str] = {}
        self.clone_sizes: CloneSizes | None = None
        self._pieces: list[pa.Table] = []
        self._table = ""
        if self._stage:
            self._stage.loads[self.load_id] = None

    def add(self, batch: Batch) -> None:
        sample_keys = [self.sample_key(name) or 0 for name in batch.samples.values]
        keys = repertoire_keys(batch, sample_keys)
        for name, column in batch.kept.items():
            self.kept_types[name] = widest(self.kept_types.get(name), type_of_column(name, column))
        if not self._stage:
            return
        self._stage.raise_any_failure()
        columns = dict(zip(batch.table.column_names, batch.table.columns, strict=True))
        columns |= {"load_id": np.full(len(keys), self.load_id, np.int32), "repertoire_key": keys}
        columns["pair_key"] = self._stage.pairs.keys_in(batch)
        rows = pa.table(columns | {self._stage.column_for(name): column for name, column in batch.kept.items()})
        if not all(sample_keys):
            rows = rows.filter(keys >= KEYS_PER_SAMPLE)
            self.rows_removed += len(keys) - len(rows)
        table = "vj_source_counts" if batch.is_count_table else "plain_rows" if _is_plain(rows) else "detailed_rows"
        if table != self._table:
            self._hand_over()
            self._table = table
        self._pieces.append(rows.drop_columns("duplicate_count") if table == "plain_rows" else rows)
        while sum(map(len, self._pieces)) >= ROW_GROUP or (batch.kept and self._is_bulky()):
            buffered = _joined(self._pieces)
            self._pieces = [buffered.slice(ROW_GROUP)]
            self._stage.write(self._table, buffered.slice(0, ROW_GROUP))

    def _is_bulky(self) -> bool:
        return any(map(len, self._pieces)) and sum(piece.nbytes for piece in self._pieces) > _BUFFER_BYTES

    def close(self) -> None:
        self._hand_over()
        if self._stage and self.clone_sizes:
            self._stage.loads[self.load_id] = self.clone_sizes.rekeyed(self.sample_key, self._stage.pairs)

    def _hand_over(self) -> None:
        if self._stage and self._pieces:
            self._stage.gather(self._table, _joined(self._pieces))
        self._pieces = []
