"""Group one file's rows into clones while they are at hand, with the same SQL, so that they need not be read back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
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
        "not_counted_reason": pa.dictionary(pa.int32(), pa.string()),
    }
)


def clone_columns(rows: pa.Table) -> pa.Table:
    """Return only the columns that decide clones."""
    return rows.select([name for name in _ROWS.names if name in rows.column_names])


def _filled(rows: pa.Table) -> list[pa.RecordBatch]:
    columns = [rows[name] if name in rows.column_names else pa.nulls(len(rows)) for name in _ROWS.names]
    return list(pa.table(columns, _ROWS.names).cast(_ROWS).to_batches())


def clone_sizes_in(session: Connection, pieces: Iterable[pa.Table]) -> pa.Table:
    """Return how many clones have each gene pair and size. ``session`` is empty, and threads may share it."""
    rows = pa.RecordBatchReader.from_batches(_ROWS, (batch for piece in pieces for batch in _filled(piece)))
    with closing(session.cursor()) as db:
        db.register("incoming_rows", rows.__arrow_c_stream__())
        return db.sql(f"""
            with loads as (select 0 as load_id),
            stored_rows as (select *, 0 as load_id from incoming_rows),
            repertoire_clones as ({definitions()["repertoire_clones"].query})
            {clone_sizes_where("true")}""").to_arrow_table()


@dataclass(frozen=True)
class CloneSizes:
    """Clone sizes from a worker, which knows no keys. Here they are places in ``samples`` and ``pairs``."""

    table: pa.Table
    samples: list[str | None]
    pairs: list[Pair]

    @classmethod
    def of(cls, session: Connection, batches: Iterator[Batch]) -> "CloneSizes":
        samples: dict[str | None, int] = {}
        pairs = GenePairs(None)

        def keyed(batch: Batch) -> pa.Table:
            sample_keys = [samples.setdefault(name, len(samples)) for name in batch.samples.values]
            rows = batch.table.append_column("repertoire_key", [repertoire_keys(batch, sample_keys)])
            return rows.append_column("pair_key", [pairs.keys_in(batch)])

        return cls(clone_sizes_in(session, map(keyed, batches)), list(samples), pairs.in_order())

    def rekeyed(self, sample_key: Callable[[str | None], int | None], pairs: GenePairs) -> pa.Table:
        """Return the table under the warehouse's keys."""
        samples, loci = np.divmod(self.table["repertoire_key"].to_numpy(), KEYS_PER_SAMPLE)
        sample_keys = np.array([sample_key(name) or 0 for name in self.samples], np.int32)
        keys = {
            "repertoire_key": sample_keys.take(samples) * KEYS_PER_SAMPLE + loci,
            "pair_key": pairs.keys_for(self.pairs).take(self.table["pair_key"].to_numpy()),
        }
        return pa.table({name: keys.get(name, self.table[name]) for name in self.table.column_names})
