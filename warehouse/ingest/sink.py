"""Take one file's batches, give each row its keys, and pass the rows to the stage."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from airrhouse.loaders.counting import Batch
from airrhouse.warehouse.ingest.clone_sizes import CloneSizes, clone_columns
from airrhouse.warehouse.ingest.kept import type_of_column, widest
from airrhouse.warehouse.ingest.staging import ROW_GROUP, Stage, joined
from airrhouse.warehouse.ingest.summaries import KEYS_PER_SAMPLE, repertoire_keys

_BUFFER_BYTES = 96 << 20
# Smaller files are quicker to group into clones together, once stored. Larger ones would take too much memory.
ROWS_GROUPED_AT_HAND = range(20_000, 1_000_000)
_PLAIN_COLUMNS = {
    *("load_id", "repertoire_key", "source_row", "sequence_id", "v_call", "d_call", "j_call", "pair_key"),
    *("is_ambiguous", "junction", "junction_aa", "productive", "abundance", "not_counted_reason"),
}


def _is_plain(rows: pa.Table) -> bool:
    return set(rows.column_names) - _PLAIN_COLUMNS == {"duplicate_count"} and rows["duplicate_count"].equals(
        rows["abundance"]
    )


class LoadSink:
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
        self._at_hand: list[pa.Table] | None = []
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
        self._keep_at_hand(rows, batch)
        table = "vj_source_counts" if batch.is_count_table else "plain_rows" if _is_plain(rows) else "detailed_rows"
        if table != self._table:
            self._hand_over()
            self._table = table
        self._pieces.append(rows.drop_columns("duplicate_count") if table == "plain_rows" else rows)
        while sum(map(len, self._pieces)) >= ROW_GROUP or (batch.kept and self._is_bulky()):
            buffered = joined(self._pieces)
            self._pieces = [buffered.slice(ROW_GROUP)]
            self._stage.write(self._table, buffered.slice(0, ROW_GROUP))

    def _keep_at_hand(self, rows: pa.Table, batch: Batch) -> None:
        if self._at_hand is None:
            return
        is_large = sum(map(len, self._at_hand), len(rows)) >= ROWS_GROUPED_AT_HAND.stop
        # A cell's repeated contigs are found once its rows are stored, and a count table has no clones.
        if is_large or self.clone_sizes or "cell_id" in rows.column_names or batch.is_count_table:
            self._at_hand = None
        else:
            self._at_hand.append(clone_columns(rows))

    def _is_bulky(self) -> bool:
        return any(map(len, self._pieces)) and sum(piece.nbytes for piece in self._pieces) > _BUFFER_BYTES

    def close(self) -> None:
        self._hand_over()
        if self._stage and self.clone_sizes:
            self._stage.loads[self.load_id] = self.clone_sizes.rekeyed(self.sample_key, self._stage.pairs)
        elif self._stage and self._at_hand and sum(map(len, self._at_hand)) in ROWS_GROUPED_AT_HAND:
            self._stage.loads[self.load_id] = self._stage.clone_sizes(self._at_hand)

    def _hand_over(self) -> None:
        if self._stage and self._pieces:
            self._stage.gather(self._table, joined(self._pieces))
        self._pieces = []
