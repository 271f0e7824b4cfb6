"""Group one file's rows into clones away from the warehouse, with the same SQL, to spare its one writer the work."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from airrhouse.loaders.counting import Batch
from airrhouse.warehouse.ingest.gene_pairs import GenePairs, Pair
from airrhouse.warehouse.ingest.summaries import KEYS_PER_SAMPLE, clone_sizes_where, repertoire_keys
from airrhouse.warehouse.storage.statements import Connection
from airrhouse.warehouse.storage.views import definitions

_ROWS = pa.schema(
    {
        "repertoire_key": pa.int32(),
        "pair_key": pa.int32(),
        "junction_aa": pa.string(),
        "abundance": pa.int64(),
        "not_counted_reason": pa.string(),
    }
)


@dataclass(frozen=True)
class CloneSizes:
    """How many clones have each gene pair and size. Keys are places in ``samples`` and ``pairs``."""

    table: pa.Table
    samples: list[str | None]
    pairs: list[Pair]

    def rekeyed(self, sample_key: Callable[[str | None], int | None], pairs: GenePairs) -> pa.Table:
        """Return the table under the warehouse's keys."""
        samples, loci = np.divmod(self.table["repertoire_key"].to_numpy(), KEYS_PER_SAMPLE)
        sample_keys = np.array([sample_key(name) or 0 for name in self.samples], np.int32)
        keys = {
            "repertoire_key": sample_keys.take(samples) * KEYS_PER_SAMPLE + loci,
            "pair_key": pairs.keys_for(self.pairs).take(self.table["pair_key"].to_numpy()),
        }
        return pa.table({name: keys.get(name, self.table[name]) for name in self.table.column_names})


def clone_sizes_in(db: Connection, batches: Iterator[Batch]) -> CloneSizes:
    """``db`` is an empty session."""
    samples: dict[str | None, int] = {}
    pairs = GenePairs(None)

    def keyed(batch: Batch) -> list[pa.RecordBatch]:
        sample_keys = [samples.setdefault(name, len(samples)) for name in batch.samples.values]
        columns = {name: pa.nulls(len(batch.table)) for name in _ROWS.names}
        columns |= {name: batch.table[name] for name in _ROWS.names if name in batch.table.column_names}
        columns |= {"repertoire_key": repertoire_keys(batch, sample_keys), "pair_key": pairs.keys_in(batch)}
        return list(pa.table(columns).cast(_ROWS).to_batches())

    rows = pa.RecordBatchReader.from_batches(_ROWS, (piece for batch in batches for piece in keyed(batch)))
    db.register("incoming_rows", rows.__arrow_c_stream__())
    db.execute("create view loads as select 0 as load_id; create view stored_rows as from incoming_rows, loads")
    db.execute(definitions()["repertoire_clones"].sql)
    return CloneSizes(db.sql(clone_sizes_where("true")).to_arrow_table(), list(samples), pairs.in_order())
