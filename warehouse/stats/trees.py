"""Complete-linkage trees of profiles, and how alike two trees are."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from airrhouse.warehouse.stats.crossings import Expected, cumulative_frequencies
from airrhouse.warehouse.stats.rarefaction import Floats

# scipy's linkage matrix, or None where some distance is undefined.
Tree = Floats | None
_ROUNDING = 1e-9


def is_flat(rows: Floats) -> NDArray[np.bool_]:
    """Return for each row whether it is constant, and so has no correlation with anything."""
    return np.asarray(np.ptp(rows, axis=-1) <= _ROUNDING * np.abs(rows).max(axis=-1))


def complete_linkage(rows: Floats, distance: str, weights: Floats | None = None) -> Tree:
    """Return the tree of the rows. ``weights`` says how many columns each column stands for, in a correlation."""
    if distance == "euclidean":
        # Rounding alone must not split equal profiles, such as those of tables without counts.
        apart = pdist(rows)
        return np.asarray(hierarchy.linkage(np.where(apart < _ROUNDING * np.abs(rows).max(), 0, apart), "complete"))
    if is_flat(rows).any():
        return None
    widths = np.ones(rows.shape[1]) if weights is None else weights
    centred = (rows - (rows @ widths)[:, None] / widths.sum()) * np.sqrt(widths)
    # Half the squared distance between unit vectors is 1 - r, without the cancellation when r is near 1.
    distances = pdist(centred / np.linalg.norm(centred, axis=1, keepdims=True), "sqeuclidean") / 2
    return np.asarray(hierarchy.linkage(np.where(distances < _ROUNDING**2, 0, distances), "complete"))


def frequency_tree(spectra: Sequence[Expected]) -> Tree:
    """Return the tree of the clone frequencies, largest first and padded with zeros, by correlation."""
    curves, ranks = cumulative_frequencies(spectra)
    widths = np.diff(ranks, prepend=0)
    return complete_linkage(np.diff(curves, prepend=0) / widths, "correlation", widths)


def cut(tree: Floats, clusters: int) -> NDArray[np.intp]:
    """Return each leaf's cluster, from 1 and from left to right. Tied joins are not split, which can give fewer."""
    labels = hierarchy.fcluster(tree, clusters, "maxclust")
    in_order = labels[hierarchy.leaves_list(tree)]
    numbers = np.zeros(labels.max() + 1, np.intp)
    numbers[in_order] = np.cumsum(np.diff(in_order, prepend=0) != 0)
    return np.asarray(numbers[labels])


def cophenetic_correlation(first: Tree, second: Tree) -> float:
    """Return the correlation, over pairs of leaves, of the heights at which two trees join them."""
    if first is None or second is None:
        return np.nan
    heights = np.array([hierarchy.cophenet(first), hierarchy.cophenet(second)])
    return np.nan if is_flat(heights).any() else float(np.corrcoef(heights)[0, 1])


def cophenetic_by_orders(profiles: Floats, distance: str, reference: Tree) -> Floats:
    """Return the correlation with ``reference`` of the trees of the first 2, 3, ... orders (the paper's Fig. 3e)."""
    trees = (complete_linkage(profiles[:, :count], distance) for count in range(2, profiles.shape[1] + 1))
    return np.array([cophenetic_correlation(tree, reference) for tree in trees])
