"""V-J fingerprints: PCA of square-root usage in equal draws from each sample."""

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.selection import KEY, Selection
from airrhouse.warehouse.analyses.usage import drawn_fractions, usage_at_common_depth
from airrhouse.warehouse.options.fingerprint import FingerprintOptions
from airrhouse.warehouse.stats.ordination import Components, k_means, principal_components

STORED_COMPONENTS = 10
_SCORES = ["pc1", "pc2", "pc3"]


def run(selection: Selection, options: FingerprintOptions) -> Findings:
    selection.require(2, "A fingerprint")
    usage, depth = usage_at_common_depth(selection, "vj_usage", "group", options.depth)
    selection.require(max(2, options.clusters), f"A fingerprint with {options.clusters} clusters")
    features = np.concatenate(list(np.sqrt(drawn_fractions(selection, usage, depth, options.replicates))))
    if not np.ptp(features, axis=0).any():
        raise AirrhouseError("Every selected sample has the same V-J usage, so there are no components to find.")
    components = principal_components(features, STORED_COMPONENTS)

    points = selection.keys.loc[selection.keys.index.repeat(options.replicates)].reset_index(drop=True)
    points["replicate"] = np.tile(np.arange(options.replicates) + 1, len(selection))
    points[_SCORES] = pd.DataFrame(components.scores).reindex(columns=range(len(_SCORES))).to_numpy()
    points["cluster"] = k_means(components.scores[:, :2], options.clusters, options.seed)
    ratios = components.explained_variance_ratio
    shares = ", ".join(f"PC{number} {ratio:.1%}" for number, ratio in enumerate(ratios[:3], 1))
    selection.notes.append(f"Variance explained, over {len(usage.features):,} V-J pairs: {shares}.")
    tables = {
        "fingerprints": points,
        "fingerprint_components": pd.DataFrame(
            {"component": np.arange(len(ratios)) + 1, "explained_variance_ratio": ratios}
        ),
        "fingerprint_loadings": _loadings(usage.features, components),
    }
    return Findings(tables, _centroids(points), depth)


def _loadings(features: pd.DataFrame, components: Components) -> pd.DataFrame:
    return pd.concat(
        features.assign(component=number, loading=weights, feature_mean=components.mean)
        for number, weights in enumerate(components.loadings, 1)
    )


def _centroids(points: pd.DataFrame) -> pd.DataFrame:
    """Return each sample's mean position, and the cluster that most of its replicates fall in."""
    sizes = points.groupby([*KEY, "cluster"]).size().sort_values(ascending=False, kind="stable").reset_index()
    commonest = sizes.drop_duplicates(KEY)[[*KEY, "cluster"]]
    return points.groupby(KEY, sort=False)[_SCORES].mean().reset_index().merge(commonest, on=KEY)
