"""Place samples on a stored fingerprint's components, drawn and transformed as its own samples were."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.bases import UNSEEN_SHARE, Base, build_on, selecting_like, stored_base
from airrhouse.warehouse.analyses.features import NOUNS, Features, draw_features
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.points import SCORES, centroid_rows, point_rows
from airrhouse.warehouse.analyses.selection import IDS, KEY, Selection
from airrhouse.warehouse.options.fingerprint import FingerprintOptions, ProjectOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.storage.statements import Connection


def selecting(db: Connection, options: ProjectOptions) -> ProjectOptions:
    return selecting_like(*_stored(db, options.onto), options, "fingerprint")


def run(selection: Selection, options: ProjectOptions) -> Findings:
    db, onto = selection.db, options.onto
    base, recipe = _stored(db, onto)
    build_on(selection, base, recipe.counts_genes)
    selection.require(1, "A projection")
    features = draw_features(selection, replace(recipe, depth=base["depth"]))
    selection.require(1, "A projection")
    scores = _scores(selection, onto, features, NOUNS[recipe.features])
    points = point_rows(selection.keys, scores)

    stored = db.execute("select * from fingerprints where analysis = ? order by all", [onto]).df()
    centres = stored.groupby("cluster")[SCORES[:2]].mean()
    points["cluster"] = centres.index[KDTree(_filled(centres)).query(_filled(points[SCORES[:2]]))[1]]
    positions = db.execute("select * from fingerprint_positions where analysis = ?", [onto]).df()
    known = positions.pivot(index=IDS, columns="component", values="score")
    own_places = known.index.get_indexer(pd.MultiIndex.from_frame(selection.keys[IDS]))
    points["is_new"] = np.repeat(own_places < 0, recipe.replicates)
    centroids = centroid_rows(points).assign(is_new=own_places < 0)
    means = scores.reshape(len(selection), recipe.replicates, -1).mean(axis=1)
    neighbours = _neighbours(selection.keys, means, known, own_places, options.neighbours)
    selection.notes.append(f"Samples that {onto} was made without: {(own_places < 0).sum():,}.")

    first = neighbours[neighbours["rank"] == 1]
    first = first.assign(nearest=first["neighbour_study_id"] + "/" + first["neighbour_sample_id"])
    summary = centroids.merge(first[[*KEY, "nearest", "distance"]], how="left", on=KEY)
    summary = summary.sort_values("is_new", ascending=False, kind="stable")
    return Findings({"projections": points, "projection_neighbours": neighbours}, summary, features.depth)


def _stored(db: Connection, name: str) -> tuple[Base, FingerprintOptions]:
    base = stored_base(db, name, "fingerprint", "fingerprint")
    recipe = FingerprintOptions.of(json.loads(base["parameters"]))
    if recipe.correct:
        raise AirrhouseError(
            f"{name} is corrected for {' and '.join(recipe.correct)}, and the batch effect of a new sample is not "
            "known. Project onto a fingerprint without --correct, or make this one again with the new samples."
        )
    return base, recipe


def _scores(selection: Selection, onto: str, features: Features, noun: str) -> NDArray[np.float64]:
    """A feature that the stored samples lack would have no weight, so dropping it after the draw is exact."""
    query = "select * from fingerprint_loadings where analysis = ?"
    loadings = selection.db.execute(query, [onto]).df()
    weights = loadings.pivot(index="feature", columns="component", values="loading")
    offset = loadings.groupby("feature")["feature_mean"].first().reindex(weights.index).to_numpy() @ weights.to_numpy()
    is_unseen = ~features.names["feature"].isin(weights.index).to_numpy()
    unseen = features.counts[:, is_unseen].sum(axis=1) / features.counts.sum(axis=1)
    if (unseen > UNSEEN_SHARE).any():
        selection.warn(
            f"up to {unseen.max():.0%} of the clones have {noun} that {onto} never saw, and that it cannot "
            f"show, in {some_of(selection.subset(unseen > UNSEEN_SHARE).names)}."
        )
    aligned = weights.reindex(features.names["feature"], fill_value=0).to_numpy()
    return np.asarray(features.values.reshape(-1, len(aligned)) @ aligned - offset)


def _filled(scores: pd.DataFrame) -> NDArray[np.float64]:
    """A component that the fingerprint does not have adds nothing to a distance."""
    return scores.fillna(0).to_numpy(np.float64)


def _neighbours(
    keys: pd.DataFrame, means: NDArray[np.float64], known: pd.DataFrame, own_places: NDArray[np.intp], most: int
) -> pd.DataFrame:
    asked = range(1, min(most + 1, len(known)) + 1)
    distances, places = KDTree(known).query(means, list(asked))
    is_other = places != own_places[:, None]
    ranks = is_other.cumsum(axis=1)
    is_kept = is_other & (ranks <= most)
    rows = keys.take(np.nonzero(is_kept)[0]).reset_index(drop=True).assign(rank=ranks[is_kept])
    neighbours = known.index[places[is_kept]].to_frame(index=False).add_prefix("neighbour_")
    return rows.join(neighbours).assign(distance=distances[is_kept])
