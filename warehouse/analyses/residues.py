"""The amino acids of each sample's CDR3s. Every clone counts once, whatever its size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from airrhouse.warehouse.analyses.depth import GENE_USAGE_CAP, Groups, common_depth
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.usage import CDR3, Usage

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_CLONES_AT_ONCE = 2_000_000


def count_residues(selection: Selection) -> Usage:
    """Count the residues of all of each sample's clones, leaving out samples with none."""
    selection.require_rows("a CDR3 feature")
    counts = np.array([_composition(cdr3s) for cdr3s in _cdr3s(selection)], np.int64).reshape(-1, len(AMINO_ACIDS))
    return _usage(counts[_leave_out_empty(selection, counts.sum(axis=1) > 0)])


def drawn_residues(
    selection: Selection, replicates: int, stated: int | None, groups: Groups
) -> tuple[Usage, NDArray[np.float64], int]:
    """Return the counts, each amino acid's share in each draw of clones at the common depth, and that depth."""
    keys = pd.Index(selection.samples["repertoire_key"])
    selection.require_rows("a CDR3 feature")
    labels = None if groups is None else pd.DataFrame(groups)[keys.isin(selection.samples["repertoire_key"])]
    depth = common_depth(selection, selection.samples["clone_count"], "clones", stated, GENE_USAGE_CAP, labels)
    counts = np.empty((len(selection), len(AMINO_ACIDS)), np.int64)
    drawn = np.empty((len(selection), replicates, len(AMINO_ACIDS)))
    for at, (cdr3s, generator) in enumerate(zip(_cdr3s(selection), selection.generators(), strict=True)):
        counts[at] = _composition(cdr3s)
        for replicate in range(replicates):
            drawn[at, replicate] = _composition(cdr3s.take(generator.choice(len(cdr3s), depth, replace=False)))
    is_kept = _leave_out_empty(selection, drawn.sum(axis=2).min(axis=1) > 0)
    return _usage(counts[is_kept]), drawn[is_kept] / drawn[is_kept].sum(axis=2, keepdims=True), depth


def _usage(counts: NDArray[np.int64]) -> Usage:
    return Usage(pd.DataFrame({"feature": list(AMINO_ACIDS)}), counts)


def _leave_out_empty(selection: Selection, has_residues: NDArray[np.bool_]) -> NDArray[np.bool_]:
    selection.leave_out(~has_residues, "its junctions are too short to hold a CDR3")
    return has_residues


def _cdr3s(selection: Selection) -> Iterator[pa.LargeStringArray]:
    """Yield each sample's CDR3s, sorted so that draws do not depend on how rows are stored."""
    for part in selection.split(selection.samples["clone_count"].cumsum() // _CLONES_AT_ONCE).values():
        query = f"select repertoire_key, {CDR3} as cdr3 from {part.clones} order by repertoire_key, cdr3"
        clones = pa.table(selection.db.sql(query))
        keys, cdr3s = clones["repertoire_key"].to_numpy(), clones["cdr3"].cast(pa.large_string()).combine_chunks()
        for key in part.samples["repertoire_key"].to_numpy(keys.dtype):
            yield cdr3s[keys.searchsorted(key) : keys.searchsorted(key, "right")]


def _composition(cdr3s: pa.LargeStringArray) -> NDArray[np.int64]:
    """Count the standard amino acids. Other letters, such as X, are not counted."""
    _, offsets, letters = cdr3s.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[cdr3s.offset, cdr3s.offset + len(cdr3s)]]
    counts = np.bincount(np.frombuffer(letters or b"", np.uint8)[start:end], minlength=256)
    return counts[list(AMINO_ACIDS.encode())]
