"""Each sample as a few points, one for each draw: what fingerprints, projections and trajectories are made of."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.warehouse.analyses.depth import Groups
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.usage import drawn_fractions, usage_at_common_depth
from airrhouse.warehouse.options.fingerprint import FeatureOptions

NOUNS = {
    "vj_usage": "V-J pairs",
    "v_usage": "V genes",
    "j_usage": "J genes",
    "cdr3_length": "CDR3 lengths",
    "cdr3_charge": "CDR3 charges",
    "amino_acids": "amino acids",
}


@dataclass(frozen=True)
class Features:
    # One row per feature: its name, as `feature`, and its genes or its value.
    names: pd.DataFrame
    # Samples x replicates x features, ready for PCA.
    values: NDArray[np.float64]
    # Samples x features: the clones that were drawn from, or for amino acids the residues.
    counts: NDArray[np.int64]
    depth: int | None

    def of_samples(self, is_kept: NDArray[np.bool_]) -> Self:
        return self if is_kept.all() else replace(self, values=self.values[is_kept], counts=self.counts[is_kept])


def draw_features(selection: Selection, options: FeatureOptions, groups: Groups = None) -> Features:
    """Return the points of the samples that can be used, and leave out the others. See ``common_depth``."""
    if options.preset:
        from airrhouse.warehouse.analyses.sevy2020 import paper_features

        return paper_features(selection, options)
    if options.features == "amino_acids":
        from airrhouse.warehouse.analyses.residues import drawn_residues

        usage, fractions, depth = drawn_residues(selection, options.replicates, options.depth, groups)
    else:
        usage, depth = usage_at_common_depth(
            selection, options.features, options.genes or "group", options.depth, groups
        )
        fractions = drawn_fractions(selection, usage, depth, options.replicates)
    return Features(usage.features, np.sqrt(fractions, out=fractions), usage.counts, depth)
