"""One PCA for each subject, and the subject's path over time. People differ more than one person's time points do."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.analyses.factors import categories, text_of
from airrhouse.warehouse.analyses.features import Features, draw_features
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.points import SCORES, centroid_rows, first_three, loading_rows, point_rows
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import subject_codes
from airrhouse.warehouse.options.fingerprint import TrajectoryOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.ordination import Components, principal_components
from airrhouse.warehouse.stats.permutations import levels_within


def run(selection: Selection, options: TrajectoryOptions) -> Findings:
    selection.leave_out(selection.column(options.time).isna(), f"it has no {options.time}")
    selection.require(2, "A trajectory")
    levels = _levels(selection, options)
    if levels:
        selection.leave_out(~_times(selection, options).isin(levels), f"its {options.time} is not in --levels")
    _leave_out_single_visits(selection, options)
    features = draw_features(selection, options, categories(selection, "subject_id"))
    features = features.of_samples(_leave_out_single_visits(selection, options))

    subjects, times = subject_codes(selection), _times(selection, options)
    scores = np.empty((len(selection), options.replicates, len(SCORES)))
    fits = []
    for members in pd.Series(subjects).groupby(subjects).indices.values():
        fits.append(principal_components(np.concatenate(features.values[members]), len(SCORES)))
        scores[members] = first_three(fits[-1].scores).reshape(len(members), *scores.shape[1:])
    points = point_rows(selection.keys, np.concatenate(scores))
    points["trajectory"] = np.repeat(subjects + 1, options.replicates)

    order = pd.Index(levels).get_indexer(pd.Index(times)) if levels else selection.column(options.time)
    path = centroid_rows(points).assign(trajectory=subjects + 1, time=times)
    path["subject_id"] = selection.column("subject_id").groupby(subjects).transform("first")
    path["step"] = pd.Series(order).groupby(subjects).rank(method="dense").astype("int64")
    start = path[path["step"] == 1].groupby("trajectory")[SCORES].mean().reindex(subjects + 1).to_numpy()
    path["distance_from_start"] = np.sqrt(np.nansum((path[SCORES].to_numpy() - start) ** 2, axis=1))
    columns = ["study_id", "subject_id", "sample_id", "step", "time", *SCORES, "distance_from_start"]
    path = path.sort_values(["trajectory", "step"], kind="stable")[[*columns, "locus", "trajectory"]]
    selection.notes.append(
        f"Subjects followed: {len(fits):,}. Each has its own components, so positions compare only within a subject."
    )
    tables = {"trajectories": path, "trajectory_points": points, **_component_tables(fits, features)}
    return Findings(tables, path[columns], features.depth)


def _times(selection: Selection, options: TrajectoryOptions) -> "pd.Series[str]":
    """Return each sample's time as a user would type it."""
    return selection.column(options.time).astype(object).map(text_of)


def _levels(selection: Selection, options: TrajectoryOptions) -> Sequence[str]:
    """Return the stated order of the times, or nothing if the column has an order of its own."""
    present = list(_times(selection, options).unique())
    if not options.levels and selection.column(options.time).dtype.kind not in "iufM":
        raise AirrhouseError(
            f"{options.time} holds text ({some_of(present)}), which has no order in time. State the order with "
            "--levels=FIRST,SECOND,... or use a column of numbers or dates."
        )
    stated = map(str, options.levels)
    levels = [part.strip() for each in stated for part in ([each] if each in present else each.split(","))]
    spelt = {each.lower(): each for each in present}
    levels = [each if each in present else spelt.get(each.lower(), each) for each in levels]
    for level, count in Counter(levels).items():
        if count > 1:
            raise UsageError(f'--levels has "{level}" twice.')
        if level not in present:
            selection.warn(f'no sample has {options.time} "{level}"{nearest(level, present)}.')
    if levels and len(set(levels) & set(present)) < 2:
        raise AirrhouseError(f"--levels needs two of the values of {options.time}, which are {some_of(present)}.")
    return levels


def _leave_out_single_visits(selection: Selection, options: TrajectoryOptions) -> NDArray[np.bool_]:
    selection.require(2, "A trajectory")
    subjects = subject_codes(selection)
    is_single: NDArray[np.bool_] = levels_within(subjects, _times(selection, options))[subjects] < 2
    selection.leave_out(is_single, f"no other sample has its subject_id and another {options.time}")
    selection.require(2, "A trajectory")
    return ~is_single


def _component_tables(fits: list[Components], features: Features) -> dict[str, pd.DataFrame]:
    ratios = [
        (trajectory, component, ratio)
        for trajectory, fit in enumerate(fits, 1)
        for component, ratio in enumerate(fit.explained_variance_ratio, 1)
    ]
    loadings = [
        loading_rows(features.names, fit.loadings, fit.mean).assign(trajectory=trajectory)
        for trajectory, fit in enumerate(fits, 1)
    ]
    return {
        "trajectory_components": pd.DataFrame(ratios, columns=["trajectory", "component", "explained_variance_ratio"]),
        "trajectory_loadings": pd.concat(loadings, ignore_index=True),
    }
