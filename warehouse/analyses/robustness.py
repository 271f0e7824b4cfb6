"""How profiles, their crossings and their clusters hold up from 10% to 100% of the compared depth."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from airrhouse.warehouse.analyses.comparable import Profiles
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.profiles import DISTANCES
from airrhouse.warehouse.stats.crossings import do_cross
from airrhouse.warehouse.stats.rarefaction import Floats
from airrhouse.warehouse.stats.trees import complete_linkage, cophenetic_correlation, cut

SHARES = np.arange(1, 11) / 10


def robustness_tables(
    selection: Selection, profiles: Profiles, clusters: int = 2, distances: dict[str, str] = DISTANCES
) -> dict[str, pd.DataFrame]:
    thinned = [replace(profiles, depths=np.maximum(np.round(profiles.depths * share), 1)) for share in SHARES[:-1]]
    steps = list(zip(SHARES, [*thinned, profiles], strict=True))
    rows = [
        {"feature_set": name, "depth_share": share, **_against_full(each.of(name), profiles.of(name), how, clusters)}
        for name, how in distances.items()
        for share, each in steps
    ]
    selection.notes += [
        f"At a tenth of the depth, {row['feature_set']} changes by {row['relative_change']:.0%} on average"
        + (f", and {row['crossing_agreement']:.0%} of pairs cross or not as before." if len(selection) > 1 else ".")
        for row in rows[:: len(SHARES)]
    ]
    return {
        "profile_robustness": pd.DataFrame(rows),
        "profile_depths": pd.concat(each.table(selection.keys).assign(depth_share=share) for share, each in steps),
    }


def _against_full(part: Floats, full: Floats, distance: str, clusters: int) -> dict[str, float]:
    measures = {"relative_change": np.abs(part / full - 1).mean()}
    if len(full) < 2:
        return measures
    crossing = do_cross(np.log(part))
    tree, full_tree = complete_linkage(part, distance), complete_linkage(full, distance)
    measures |= {
        "mean_distance": pdist(part).mean(),
        "crossing_share": crossing.mean(),
        "crossing_agreement": (crossing == do_cross(np.log(full))).mean(),
        "cophenetic_correlation": cophenetic_correlation(tree, full_tree),
    }
    if tree is not None and full_tree is not None and 1 < clusters < len(full):
        measures["adjusted_rand_index"] = adjusted_rand_score(cut(tree, clusters), cut(full_tree, clusters))
    return measures
