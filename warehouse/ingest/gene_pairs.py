"""Rows hold their V and J genes as one number, which is quicker to store and to group by than two names."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from airrhouse.loaders.counting import Batch
from airrhouse.warehouse.storage.statements import Connection, insert

Pair = tuple[str | None, str | None]


class GenePairs:
    def __init__(self, db: Connection | None) -> None:
        stored = (
            db.execute("select v_gene, j_gene, pair_key from gene_pairs order by pair_key").fetchall() if db else []
        )
        self._keys: dict[Pair, int] = {(v_gene, j_gene): key for v_gene, j_gene, key in stored}
        self._published = len(self._keys)
        self._allocating = threading.Lock()

    def keys_for(self, pairs: Sequence[Pair]) -> NDArray[np.int32]:
        with self._allocating:
            return np.array([self._keys.setdefault(pair, len(self._keys)) for pair in pairs], np.int32)

    def keys_in(self, batch: Batch) -> NDArray[np.int32]:
        return self.keys_for(batch.gene_pairs.values).take(batch.gene_pairs.codes)

    def in_order(self) -> list[Pair]:
        return list(self._keys)

    def publish(self, db: Connection) -> None:
        added = list(self._keys.items())[self._published :]
        insert(db, "gene_pairs", [{"pair_key": key, "v_gene": v, "j_gene": j} for (v, j), key in added])
        self._published = len(self._keys)
