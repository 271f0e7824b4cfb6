"""The samples that an analysis is about, and the record of each one that it leaves out."""

import copy
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import xxhash
from numpy.typing import ArrayLike, NDArray

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key, nearest
from airrhouse.warehouse.analyses.pools import find_pools
from airrhouse.warehouse.analyses.sources import Sources
from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.parallel import Spread
from airrhouse.warehouse.phrases import caution, counted, some_of
from airrhouse.warehouse.storage.guarded import selected_samples, users_sql
from airrhouse.warehouse.storage.inputs import Inputs
from airrhouse.warehouse.storage.staleness import selection_version
from airrhouse.warehouse.storage.statements import Connection

IDS = ["study_id", "sample_id"]
KEY = [*IDS, "locus"]
_DOMINANT_SHARE = 0.9
Ids = tuple[str, str]


class Selection:
    """One locus of the samples that pass ``--where``, ordered by id so that the order of loading never matters.

    Read the samples' data only through ``rows``, ``clones``, ``vj_summaries`` and ``clone_spectra``: they are SQL
    relations that follow ``--rows``, ``--pool`` and whoever has been left out so far. Join them on repertoire_key.
    """

    def __init__(self, db: Connection, options: AnalysisOptions, spread: Spread) -> None:
        self.db, self.spread, self._seed = db, spread, options.seed
        self.notes: list[str] = []
        self.inputs = Inputs()
        # What messages give as the source of a stated depth.
        self.depth_set_by = "--depth"
        self._left_out: dict[Ids, str] = {}
        self._pooled_into: dict[Ids, Ids] = {}
        self._mixed_columns: dict[str, set[int]] = {}
        self._parent: Selection | None = None
        self._sources = Sources(db)
        selected = selected_samples(options.where)
        with users_sql("--where"):
            self.version = selection_version(db, options.where)
            self.metadata: pd.DataFrame = db.sql(f"select * from {selected} order by study_id, sample_id").df()
            self.metadata = _with_subjects_donors(db, self.metadata)
            stored = db.sql(f"select * from repertoires semi join {selected} using (study_id, sample_id)").df()
        if self.metadata.empty:
            raise AirrhouseError(
                f"No sample passes --where {options.where}." if options.where else "There are no samples."
            )
        found = deciding = stored[stored["clone_count"] > 0]
        if options.rows and not options.locus and found["locus"].nunique() > 1:
            # A filter such as isotype = 'IgG' settles the locus by itself.
            deciding = self._sources.regroup(found["repertoire_key"], options.rows, {}).with_totals(found)
            deciding = deciding[(deciding["clone_count"] > 0) & deciding["abundance"].notna()]
        self.locus = _choose_locus(deciding if len(deciding) else found, options.locus)
        # One row per included sample, with the columns of `repertoires`; `metadata` has the same rows, of `samples`.
        self.samples: pd.DataFrame = self.metadata[IDS].merge(found[found["locus"] == self.locus], on=IDS, how="left")
        self.leave_out(self.samples["repertoire_key"].isna(), f"it has no {self.locus} clones")
        self.samples = self.samples.astype(dict.fromkeys(("repertoire_key", "clone_count", "vj_clone_count"), "int64"))

    def filter_rows(self, condition: str, source: str) -> None:
        """Form clones from only the rows that also pass this SQL. V x J count tables have no rows, and are kept."""
        before, sources = self.samples["clone_count"].sum(), self._sources
        combined = f"(\n{sources.row_filter}\n) and ({condition})" if sources.row_filter else condition
        self._sources = sources.regroup(self.samples["repertoire_key"], combined, sources.pool_of)
        self.samples = self._sources.with_totals(self.samples)
        self.notes.append(f"{self.samples['clone_count'].sum():,} of {before:,} clones pass {source}.")
        self.leave_out(self.samples["clone_count"] == 0, f"none of its {self.locus} rows that count passes {source}")
        self.require(1, "An analysis")

    def pool(self, columns: Sequence[str]) -> None:
        """Merge the samples of a study that agree in these columns. A pool goes by the id of its first sample."""
        names = [str(self.column(name).name) for name in columns]
        pools = find_pools(self.metadata, names, self.samples["count_unit"])
        is_first = pools.first == np.arange(len(self))
        if is_first.all():
            self.notes.append(f"--pool merges nothing: no two samples of a study agree in {' and '.join(names)}.")
            return
        ids, keys = self._ids(), self.samples["repertoire_key"].to_numpy()
        is_merged = np.bincount(pools.first)[pools.first] > 1
        self._pooled_into = {ids[at]: ids[pools.first[at]] for at in np.flatnonzero(is_merged)}
        self._mixed_columns = {str(name): set(keys[is_mixed]) for name, is_mixed in pools.is_mixed.items()}
        self.notes.append(
            f"--pool merges {is_merged.sum():,} samples into {(is_merged & is_first).sum():,}, each stored under the "
            "id of its first sample (see analysis_samples)."
        )
        if self.samples["abundance"][is_merged].isna().any():
            self.notes.append("V x J count tables are added up, so a clone that is in two of them counts twice.")
        pool_of = dict(zip(keys.tolist(), keys[pools.first].tolist(), strict=True))
        self._sources = self._sources.regroup(keys, self._sources.row_filter, pool_of)
        self.metadata = pools.metadata
        self._keep(is_first)
        self.samples = self._sources.with_totals(self.samples)

    @property
    def rows(self) -> str:
        """The rows that count, with the columns of `rearrangements`. This reads every one of them."""
        return self._sources.rows(self.samples["repertoire_key"])

    @property
    def clones(self) -> str:
        """repertoire_key, v_gene, j_gene, junction_aa, abundance. This reads every row."""
        return self._sources.clones(self.samples["repertoire_key"])

    @property
    def vj_summaries(self) -> str:
        """repertoire_key, v_gene, j_gene, clone_count, abundance; NULL genes included."""
        return self._sources.vj_summaries(self.samples["repertoire_key"])

    @property
    def clone_spectra(self) -> str:
        """repertoire_key, clone_size, clone_count."""
        return self._sources.clone_spectra(self.samples["repertoire_key"])

    def positions(self, repertoire_keys: ArrayLike) -> NDArray[np.intp]:
        """Return the position of each key's sample among the included ones."""
        return np.asarray(pd.Index(self.samples["repertoire_key"]).get_indexer(pd.Index(np.asarray(repertoire_keys))))

    def subset(self, is_member: ArrayLike) -> Self:
        """Return some of the samples, such as one study, with notes of their own.

        Whoever is left out of the subset is left out of this selection too, which moves its positions.
        """
        part = copy.copy(self)
        part.notes, part._parent = [], self
        part._keep(np.asarray(is_member, bool))
        return part

    def aside(self) -> Self:
        """Return a copy with a roster of its own: whoever it leaves out stays in this selection."""
        part = copy.copy(self)
        part.notes, part._parent, part._left_out, part._pooled_into = [], None, {}, {}
        return part

    def split(self, labels: ArrayLike) -> dict[Any, Self]:
        """Return a subset for each label, in sorted order. Samples without a label are in none."""
        codes, values = pd.factorize(pd.Series(labels), sort=True)
        return {label: self.subset(codes == code) for code, label in enumerate(values)}

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def keys(self) -> pd.DataFrame:
        return self.samples[KEY]

    @property
    def names(self) -> list[str]:
        return [f"{study}/{sample}" for study, sample in self._ids()]

    def _ids(self) -> list[Ids]:
        return list(zip(self.samples["study_id"].tolist(), self.samples["sample_id"].tolist(), strict=True))

    def column(self, name: str) -> "pd.Series[Any]":
        """Return a column of ``samples`` for the included samples, whatever its letter case."""
        columns = {field_key(column): column for column in self.metadata.columns}
        if field_key(name) not in columns:
            raise AirrhouseError(f'The samples have no column "{name}"{nearest(name, columns.values())}.')
        column = columns[field_key(name)]
        if mixed := self._mixed_columns.get(column, set()) & set(self.samples["repertoire_key"]):
            raise AirrhouseError(
                f"The samples pooled as {self.names[self.positions(sorted(mixed)).min()]} differ in {column}, "
                f"which this analysis uses. Keep them apart by adding --pool {column}."
            )
        return self.metadata[column]

    def leave_out(self, is_left_out: ArrayLike, reason: str) -> None:
        mask = np.asarray(is_left_out, bool)
        if not mask.any():
            return
        if self._parent is not None:
            keys = self.samples["repertoire_key"][mask]
            self._parent.leave_out(self._parent.samples["repertoire_key"].isin(keys), reason)
        self._left_out |= {ids: reason for ids, is_out in zip(self._ids(), mask, strict=True) if is_out}
        self._keep(~mask)

    def _keep(self, is_kept: NDArray[np.bool_]) -> None:
        self.samples = self.samples[is_kept].reset_index(drop=True)
        self.metadata = self.metadata[is_kept].reset_index(drop=True)

    def require_rows(self, purpose: str) -> None:
        """Leave out the V x J count tables."""
        self.leave_out(self.samples["abundance"].isna(), f"it is a V x J count table, and {purpose} needs rows")

    def require(self, count: int, purpose: str) -> None:
        if len(self) < count:
            problem = f"{purpose} needs at least {counted(count, 'sample')}, and {len(self)} can be used."
            raise AirrhouseError("\n".join([problem, *self.left_out_notes()]))

    def generators(self) -> list[np.random.Generator]:
        """Return a generator for each sample. Its draws depend on the seed and its ids, and on no other sample."""
        digests = (xxhash.xxh3_64_intdigest(json.dumps(ids).encode()) for ids in self._ids())
        return [np.random.default_rng([self._seed, digest]) for digest in digests]

    def warn(self, text: str) -> None:
        self.notes.append(caution(text))

    def left_out_notes(self) -> list[str]:
        by_reason = defaultdict(list)
        for (study, sample), reason in self._left_out.items():
            by_reason[reason].append(f"{study}/{sample}")
        return [
            f"Left out, because {reason}: {some_of(names)}{' (see analysis_samples)' * (len(names) > 10)}."
            for reason, names in by_reason.items()
        ]

    def roster(self) -> pd.DataFrame:
        """Return the rows of analysis_samples."""
        reasons = {**dict.fromkeys(self._ids()), **self._left_out}
        reasons |= {member: reasons[pool] for member, pool in self._pooled_into.items()}
        rows = [
            (*ids, self.locus, reason is None, reason, *self._pooled_into.get(ids, (None, None)))
            for ids, reason in sorted(reasons.items())
        ]
        return pd.DataFrame(rows, columns=[*KEY, "is_included", "reason", "pool_study_id", "pool_sample_id"])


def _with_subjects_donors(db: Connection, metadata: pd.DataFrame) -> pd.DataFrame:
    """One sample's donor_id speaks for its whole subject, even if that sample is not selected or is left out."""
    if "donor_id" not in metadata:
        return metadata
    donors = db.sql("select study_id, subject_id, min(donor_id) as donor_id from samples group by all").df()
    of_subject = metadata[["study_id", "subject_id"]].merge(donors, how="left")["donor_id"]
    return metadata.assign(donor_id=metadata["donor_id"].astype(of_subject.dtype).fillna(of_subject))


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
