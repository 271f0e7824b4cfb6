"""Samples with the very same clones and counts: one file loaded twice, not two observations."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.warehouse.analyses.selection import Selection

_TOTALS = ["clone_count", "vj_clone_count", "abundance"]
_MOST_SETS_NAMED = 10


def identical_sets(selection: Selection) -> list[NDArray[np.intp]]:
    """Return the positions of each set of identical samples.

    Totals and V-J tallies rule out nearly every pair. Only samples that agree in both have their rows read.
    """
    signatures = selection.samples[_TOTALS].copy()
    for relation, columns in (("vj_summaries", "clone_count"), ("clones", "junction_aa")):
        is_suspect = signatures.duplicated(keep=False)
        if not is_suspect.any():
            return []
        digests = selection.db.sql(f"""
            select repertoire_key, sum(hash(v_gene, j_gene, {columns}, abundance))::varchar
            from {getattr(selection.subset(is_suspect), relation)} group by repertoire_key""").fetchall()
        signatures[relation] = selection.samples["repertoire_key"].map(dict(digests))
    sets = signatures.groupby(list(signatures), dropna=False).indices.values()
    return sorted((np.asarray(each, np.intp) for each in sets if len(each) > 1), key=min)


def leave_out_identical(selection: Selection, labels: pd.DataFrame) -> None:
    """Keep one of each set of identical samples, or none if their labels conflict.

    ``labels`` has a row for each included sample. A missing value conflicts with nothing.
    """
    is_kept = np.ones(len(selection), bool)
    sets, names = identical_sets(selection), selection.names
    reasons = np.full(len(selection), None)
    are_named = len(sets) <= _MOST_SETS_NAMED
    for members in sets:
        their_labels = labels.iloc[members]
        if (their_labels.nunique() > 1).any():
            who = " and ".join(names[at] for at in members) if are_named else "it and another sample"
            reasons[members] = f"{who} are identical but labelled differently"
        else:
            kept = members[np.argmax(their_labels.notna().sum(axis=1))]
            twin = names[kept] if are_named else "another sample"
            reasons[members[members != kept]] = f"it is identical to {twin}, which is counted once"
    for reason in dict.fromkeys(filter(None, reasons)):
        selection.leave_out(reasons[is_kept] == reason, reason)
        is_kept &= reasons != reason
