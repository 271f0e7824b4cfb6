"""Points on principal components, as rows of result tables."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.warehouse.analyses.selection import KEY

SCORES = ["pc1", "pc2", "pc3"]


def first_three(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return three columns of scores, with NaN for components that the data do not have."""
    padded = np.full((len(scores), len(SCORES)), np.nan)
    padded[:, : scores.shape[1]] = scores[:, : len(SCORES)]
    return padded


def point_rows(keys: pd.DataFrame, scores: NDArray[np.float64]) -> pd.DataFrame:
    """Return a row for each row of scores, which has each sample's replicates together."""
    replicates = len(scores) // len(keys)
    points = keys.take(np.repeat(np.arange(len(keys)), replicates)).reset_index(drop=True)
    points["replicate"] = np.tile(np.arange(replicates) + 1, len(keys))
    points[SCORES] = first_three(scores)
    return points


def centroid_rows(points: pd.DataFrame) -> pd.DataFrame:
    """Return each sample's mean position in ``point_rows``, and the cluster that most of its replicates fall in."""
    replicates = int(points["replicate"].max())
    centroids = points[KEY].iloc[::replicates].reset_index(drop=True)
    centroids[SCORES] = points[SCORES].to_numpy().reshape(-1, replicates, len(SCORES)).mean(axis=1)
    if "cluster" in points:
        clusters = points["cluster"].to_numpy()
        votes = np.zeros((len(centroids), clusters.max() + 1), np.intp)
        np.add.at(votes, (np.arange(len(points)) // replicates, clusters), 1)
        centroids["cluster"] = votes.argmax(axis=1)
    return centroids


def position_rows(keys: pd.DataFrame, scores: NDArray[np.float64]) -> pd.DataFrame:
    """Return each sample's mean score on every component."""
    components = scores.shape[1]
    rows = keys.take(np.repeat(np.arange(len(keys)), components)).reset_index(drop=True)
    rows["component"] = np.tile(np.arange(components) + 1, len(keys))
    return rows.assign(score=scores.reshape(len(keys), -1, components).mean(axis=1).ravel())


def loading_rows(names: pd.DataFrame, loadings: NDArray[np.float64], mean: NDArray[np.float64]) -> pd.DataFrame:
    components, features = loadings.shape
    rows = names.take(np.tile(np.arange(features), components)).reset_index(drop=True)
    rows.insert(0, "component", np.repeat(np.arange(components) + 1, features))
    return rows.assign(loading=loadings.ravel(), feature_mean=np.tile(mean, components))
