"""Complete-linkage clustering of diversity or evenness profiles (Greiff et al. 2015)."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list

from airrhouse.warehouse.analyses.comparable import Profiles, comparable_profiles
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.selection import IDS, Selection
from airrhouse.warehouse.options.profiles import ClusterOptions
from airrhouse.warehouse.stats import trees
from airrhouse.warehouse.stats.rarefaction import Floats, expected_spectrum


def run(selection: Selection, options: ClusterOptions) -> Findings:
    profiles, distance = comparable_profiles(selection, options), str(options.distance)
    if distance == "correlation" and (is_flat := trees.is_flat(profiles.of(options.features))).any():
        selection.leave_out(is_flat, "its clones are all of one size, and a flat profile has no correlation")
        profiles = replace(
            profiles, spectra=list(compress(profiles.spectra, ~is_flat)), depths=profiles.depths[~is_flat]
        )
    selection.require(max(2, options.clusters), f"A tree cut into {options.clusters} clusters")
    tree = trees.complete_linkage(profiles.of(options.features), distance)
    assert tree is not None
    clusters = trees.cut(tree, options.clusters)
    sizes = ", ".join(f"{size:,}" for size in np.bincount(clusters)[1:])
    selection.notes.append(f"Complete linkage of {options.features}, by {distance} distance. Cluster sizes: {sizes}.")
    if clusters.max() < options.clusters:
        selection.notes.append(f"Joins of equal height are not split, so there are under {options.clusters} clusters.")
    leaves = np.argsort(leaves_list(tree)) + 1
    members = selection.keys.assign(cluster=clusters, node=leaves)
    tables = {
        "profile_clusters": members,
        "cluster_merges": _merges(tree, leaves),
        "cluster_cophenetics": _cophenetics(selection, profiles, options.features, distance),
        "analysis_profiles": profiles.table(selection.keys),
    }
    if options.robustness:
        # This imports scikit-learn, which takes longer than the clustering.
        from airrhouse.warehouse.analyses.robustness import robustness_tables

        tables |= robustness_tables(selection, profiles, options.clusters, {options.features: distance})
    return Findings(tables, members.sort_values("node")[[*IDS, "cluster"]], profiles.common_depth)


def _merges(tree: Floats, leaves: np.typing.NDArray[np.intp]) -> pd.DataFrame:
    joins = len(leaves) + 1 + np.arange(len(tree))
    left, right = np.r_[leaves, joins][tree[:, :2].astype(int)].T
    return pd.DataFrame(
        {"node": joins, "left_node": left, "right_node": right, "height": tree[:, 2], "sample_count": tree[:, 3]}
    ).astype({"sample_count": int})


def _cophenetics(selection: Selection, profiles: Profiles, feature_set: str, distance: str) -> pd.DataFrame:
    reference = trees.frequency_tree(list(map(expected_spectrum, profiles.spectra, profiles.depths)))
    correlations = trees.cophenetic_by_orders(profiles.of(feature_set), distance, reference)
    if len(correlations) and not np.isnan(correlations[-1]):
        selection.notes.append(f"Cophenetic correlation with the tree of clone frequencies: {correlations[-1]:.2f}.")
    counts = np.arange(len(correlations)) + 2
    return pd.DataFrame(
        {"alpha_count": counts, "highest_alpha": profiles.alphas[1:], "cophenetic_correlation": correlations}
    )
