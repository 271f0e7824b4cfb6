"""Fingerprints: PCA of equal draws from each sample, and k-means on the first two components."""

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.features import NOUNS, Features, draw_features
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.points import (
    SCORES,
    centroid_rows,
    first_three,
    loading_rows,
    point_rows,
    position_rows,
)
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.fingerprint import FingerprintOptions
from airrhouse.warehouse.stats.ordination import Components, Matrix, k_means, principal_components

STORED_COMPONENTS = 10
_DRIVERS_NAMED = 3


def run(selection: Selection, options: FingerprintOptions) -> Findings:
    # Corrections and tests import what they need, so that a plain fingerprint starts quickly.
    if options.correct:
        from airrhouse.warehouse.analyses import correction

        correction.leave_out_unusable(selection, options)
    selection.require(2, "A fingerprint")
    compared = correction.compared_groups(selection, options) if options.correct else selection.metadata[[]]
    if options.group:
        compared = compared.assign(**{options.group: selection.column(options.group)})
    features = draw_features(selection, options, compared)
    if options.correct:
        features = features.of_samples(correction.leave_out_unusable(selection, options))
    selection.require(max(2, options.clusters), f"A fingerprint with {options.clusters} clusters")

    shown = raw = _components(features.values, options)
    more: dict[str, pd.DataFrame] = {}
    if options.correct:
        corrected, more = correction.correct(selection, options, features)
        shown = _components(corrected, options)
    points = point_rows(selection.keys, shown.scores)
    points["cluster"] = k_means(shown.scores[:, :2], options.clusters, options.seed)
    ratios = pd.DataFrame({"explained_variance_ratio": shown.explained_variance_ratio})
    ratios.insert(0, "component", ratios.index + 1)
    if options.correct:
        points[[f"raw_{name}" for name in SCORES]] = first_three(raw.scores)
        ratios["raw_explained_variance_ratio"] = pd.Series(raw.explained_variance_ratio)
    selection.notes += _describe(shown, features, NOUNS[options.features])

    if options.group or options.rdi:
        from airrhouse.warehouse.analyses.distances import compare

        tested = raw
        if options.correct and options.group:
            tested = _components(correction.correct_blindly(selection, options, features), options)
        more |= compare(selection, options, features, tested.scores[:, :2])
    tables = {
        "fingerprints": points,
        "fingerprint_positions": position_rows(selection.keys, shown.scores),
        "fingerprint_components": ratios,
        "fingerprint_loadings": loading_rows(features.names, shown.loadings, shown.mean),
    }
    return Findings(tables | more, centroid_rows(points), features.depth)


def _components(values: Matrix, options: FingerprintOptions) -> Components:
    components = principal_components(values.reshape(-1, values.shape[2]), STORED_COMPONENTS)
    if not len(components.loadings):
        raise AirrhouseError(
            f"Every selected sample has the same shares of {NOUNS[options.features]}, so there are no components "
            "to find. Select other samples, or other --features."
        )
    return components


def _describe(components: Components, features: Features, noun: str) -> list[str]:
    ratios, names = components.explained_variance_ratio, features.names["feature"].to_numpy()
    shares = ", ".join(f"PC{number} {ratio:.1%}" for number, ratio in enumerate(ratios[:3], 1))
    notes = [f"Variance explained, over {len(names):,} {noun}: {shares}."]
    for number, weights in enumerate(components.loadings[:2], 1):
        drivers = np.argsort(-np.abs(weights), kind="stable")[:_DRIVERS_NAMED]
        notes.append(f"PC{number} is driven by {', '.join(f'{names[at]} ({weights[at]:+.2f})' for at in drivers)}.")
    return notes
