"""The samples that an analysis is about, and the record of each one that it leaves out."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import ArrayLike

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key, nearest
from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.parallel import Spread
from airrhouse.warehouse.storage.guarded import selected_samples, users_sql
from airrhouse.warehouse.storage.staleness import selection_version
from airrhouse.warehouse.storage.statements import Connection

IDS = ["study_id", "sample_id"]
KEY = [*IDS, "locus"]
_DOMINANT_SHARE = 0.9


class Selection:
    """One locus of the samples that pass ``--where``, ordered by id so that the order of loading never matters."""

    def __init__(self, db: Connection, options: AnalysisOptions, spread: Spread) -> None:
        self.db, self.spread, self._seed = db, spread, options.seed
        self.notes: list[str] = []
        self._left_out: dict[tuple[str, str], str] = {}
        selected = selected_samples(options.where)
        with users_sql("--where"):
            self.version = selection_version(db, options.where)
            self.metadata: pd.DataFrame = db.sql(f"select * from {selected} order by study_id, sample_id").df()
            found = db.sql(f"select * from repertoires semi join {selected} using (study_id, sample_id)").df()
        if self.metadata.empty:
            raise AirrhouseError(
                f"No sample passes --where {options.where}." if options.where else "There are no samples."
            )
        found = found[found["clone_count"] > 0]
        self.locus = _choose_locus(found, options.locus)
        # One row per included sample, with the columns of `repertoires`; `metadata` has the same rows, of `samples`.
        self.samples: pd.DataFrame = self.metadata[IDS].merge(found[found["locus"] == self.locus], on=IDS, how="left")
        self.leave_out(self.samples["repertoire_key"].isna(), f"it has no {self.locus} clones")
        self.samples = self.samples.astype(dict.fromkeys(("repertoire_key", "clone_count", "vj_clone_count"), "int64"))

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def keys(self) -> pd.DataFrame:
        return self.samples[KEY]

    @property
    def names(self) -> list[str]:
        return [f"{study}/{sample}" for study, sample in self._ids()]

    def _ids(self) -> list[tuple[str, str]]:
        return list(zip(self.samples["study_id"], self.samples["sample_id"], strict=True))

    def column(self, name: str) -> "pd.Series[Any]":
        """Return a column of ``samples`` for the included samples, whatever its letter case."""
        columns = {field_key(column): column for column in self.metadata.columns}
        if field_key(name) not in columns:
            raise AirrhouseError(f'The samples have no column "{name}"{nearest(name, columns.values())}.')
        return self.metadata[columns[field_key(name)]]

    def leave_out(self, is_left_out: ArrayLike, reason: str) -> None:
        mask = np.asarray(is_left_out, bool)
        self._left_out |= {ids: reason for ids, is_out in zip(self._ids(), mask, strict=True) if is_out}
        self.samples = self.samples[~mask].reset_index(drop=True)
        self.metadata = self.metadata[~mask].reset_index(drop=True)

    def require(self, count: int, purpose: str) -> None:
        if len(self) < count:
            problem = f"{purpose} needs at least {count} samples, and {len(self)} can be used."
            raise AirrhouseError("\n".join([problem, *self.left_out_notes()]))

    def generators(self) -> list[np.random.Generator]:
        """Return a generator for each sample. Its draws depend on the seed and its ids, and on no other sample."""
        digests = (xxhash.xxh3_64_intdigest(json.dumps(ids).encode()) for ids in self._ids())
        return [np.random.default_rng([self._seed, digest]) for digest in digests]

    def left_out_notes(self) -> list[str]:
        by_reason = defaultdict(list)
        for (study, sample), reason in self._left_out.items():
            by_reason[reason].append(f"{study}/{sample}")
        return [
            f"Left out, because {reason}: {', '.join(names[:10])}"
            + (f" and {len(names) - 10:,} more (see analysis_samples)." if len(names) > 10 else ".")
            for reason, names in by_reason.items()
        ]

    def roster(self) -> pd.DataFrame:
        """Return the rows of analysis_samples."""
        reasons = {**dict.fromkeys(self._ids()), **self._left_out}
        rows = [(*ids, self.locus, reason is None, reason) for ids, reason in sorted(reasons.items())]
        return pd.DataFrame(rows, columns=[*KEY, "is_included", "reason"])


def _choose_locus(repertoires: pd.DataFrame, stated: str | None) -> str:
    clones = repertoires.groupby("locus")["clone_count"].sum().sort_values(ascending=False)
    if clones.empty:
        raise AirrhouseError("Nothing counts in the selected samples. source_files gives the reason for each file.")
    present = ", ".join(f"{locus} ({count:,} clones)" for locus, count in clones.items())
    if stated:
        if locus := next((str(each) for each in clones.index if str(each).lower() == stated.lower()), None):
            return locus
        raise AirrhouseError(f"The selected samples have no {stated} clones. They have {present}.")
    if clones.iloc[0] < _DOMINANT_SHARE * clones.sum():
        raise AirrhouseError(
            f"Loci are never pooled, and the selected samples have {present}. Choose one with --locus."
        )
    return str(clones.index[0])
