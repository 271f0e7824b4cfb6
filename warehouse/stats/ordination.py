"""Principal components and k-means clusters of a feature matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Components:
    scores: Matrix  # rows x components
    loadings: Matrix  # components x features
    explained_variance_ratio: Matrix
    mean: Matrix


def principal_components(features: Matrix, most: int) -> Components:
    """Return centred, unscaled PCA, without the components that hold only rounding error."""
    rows, columns = features.shape
    if not any(np.abs(row - features[0]).max() > 1e-12 for row in features):
        return Components(np.empty((rows, 0)), np.empty((0, columns)), np.empty(0), features[0])
    # Both solvers are exact; scikit-learn's default can pick a randomised one.
    pca = PCA(min(most, rows, columns), svd_solver="covariance_eigh" if rows > columns else "full")
    scores = pca.fit_transform(features)
    is_real = pca.explained_variance_ratio_ > 1e-10
    return Components(scores[:, is_real], pca.components_[is_real], pca.explained_variance_ratio_[is_real], pca.mean_)


def k_means(points: Matrix, clusters: int, seed: int) -> NDArray[np.int64]:
    """Return each point's cluster, numbered from 1 in order of first appearance."""
    distinct = len(np.unique(points.round(10), axis=0))
    labels = KMeans(min(clusters, distinct), n_init=10, random_state=seed % 2**32).fit_predict(points)
    _, first_seen, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_seen))[inverse] + 1
