"""Distances between a fingerprint's samples, and the test of --group on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform
from scipy.stats import mannwhitneyu

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.confounding import batch_strata, confounded_studies, refusal
from airrhouse.warehouse.analyses.factors import SUBJECT_COLUMNS
from airrhouse.warehouse.analyses.features import Features
from airrhouse.warehouse.analyses.selection import IDS, Selection
from airrhouse.warehouse.analyses.subjects import (
    refuse_label_of_study,
    study_codes,
    subject_codes,
    warn_of_few_labellings,
)
from airrhouse.warehouse.options.fingerprint import FingerprintOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.distances import RDI_DRAWS, Matrix, Pairs, rdi, separation_p_values
from airrhouse.warehouse.stats.permutations import Codes, Shuffler, codes_of, shuffler

# Pairs grow with the square of the samples: this many have 4.5 million.
MOST_SAMPLES = 3_000
_MOST_GROUPS_PRINTED = 6
_MEASURES = {"fingerprint": "Fingerprint distance", "rdi": "RDI"}
_SHUFFLED = {
    "subjects": "whole subjects",
    "within_subjects": "samples within their subject",
    "mixed": "whole subjects, and samples within subjects that are in several groups",
    "samples": "samples",
}


@dataclass(frozen=True)
class _Design:
    column: str
    groups: list[str]
    # For each sample its group, or -1; and whether the test uses it.
    labels: Codes
    is_tested: NDArray[np.bool_]
    # For each pair of samples, whether the test uses it.
    is_compared: NDArray[np.bool_]
    shuffler: Shuffler


def compare(
    selection: Selection, options: FingerprintOptions, features: Features, scores: Matrix
) -> dict[str, pd.DataFrame]:
    """Return fingerprint_distances and, with --group, fingerprint_tests. ``scores`` has a row for each draw."""
    if len(selection) > MOST_SAMPLES:
        raise AirrhouseError(
            f"--group and --rdi store every pair of samples, and take up to {MOST_SAMPLES:,} samples, not "
            f"{len(selection):,}. Select fewer with --where, or test the column with `airrhouse batch` or `meta`."
        )
    design = _design(selection, options, options.group) if options.group else None
    centroids = scores.reshape(len(selection), options.replicates, -1).mean(axis=1)
    measures = {"fingerprint": (pdist(centroids), features.depth)}
    if options.rdi:
        depth = int(min(features.counts.sum(axis=1).min(), options.depth or np.inf))
        measures["rdi"] = rdi(features.counts, depth, selection.generators(), selection.spread), depth
        selection.notes.append(f"RDI is the mean over {RDI_DRAWS} draws of {depth:,} clones, never corrected.")
    pairs = _pair_rows(selection, design)
    rows = [pairs.assign(measure=name, distance=values, depth=depth) for name, (values, depth) in measures.items()]
    tables = {"fingerprint_distances": pd.concat(rows, ignore_index=True)}
    if design:
        tests = [_test(selection, options, design, name, values) for name, (values, _) in measures.items()]
        tables["fingerprint_tests"] = pd.concat(tests, ignore_index=True)
        selection.notes.append("Report the permutation p. Mann-Whitney takes distances as independent; they are not.")
    return tables


def _design(selection: Selection, options: FingerprintOptions, name: str) -> _Design:
    values = selection.column(name)
    column, (labels, levels) = str(values.name), pd.factorize(values, sort=True)
    has_label = labels >= 0
    if len(levels) < 2:
        raise AirrhouseError(f"--group needs two or more values of {column}, and the samples have {len(levels)}.")
    refuse_label_of_study(selection.subset(has_label), values[has_label].astype(str), column)
    batches = {name: pd.factorize(selection.column(name))[0] for name in options.correct}
    strata, subjects = codes_of(study_codes(selection), *batches.values()), subject_codes(selection)
    stratum = " and ".join(dict.fromkeys(["study_id", *batches]))
    is_tested = _has_contrast(labels, strata)
    if not is_tested.any():
        raise AirrhouseError(
            f"{column} is confounded with {stratum}: no batch holds two of its values, so it cannot be tested."
        )
    _note_untested(selection, ~has_label, f"it has no {column}")
    _note_untested(selection, has_label & ~is_tested, f"its {stratum} has only one value of {column}")
    strata = _apart_by_batch(selection, values, is_tested, strata)
    is_tested &= _has_contrast(labels, strata)
    tested_levels, codes = np.unique(labels[is_tested], return_inverse=True)
    shuffles = shuffler(codes, subjects[is_tested], strata[is_tested])
    if shuffles.scheme == "samples" and field_key(column) not in SUBJECT_COLUMNS:
        raise AirrhouseError(
            f"Each value of {column} belongs to one subject, so its effect cannot be told from the differences between "
            "people. --group is for categories that several subjects share; --group subject_id compares subjects."
        )
    first, second = np.triu_indices(len(selection), 1)
    is_compared = is_tested[first] & is_tested[second] & (strata[first] == strata[second])
    # A subject's own samples are close for reasons other than the group, unless they are all that there is to compare.
    if shuffles.scheme != "samples" and (between_people := is_compared & (subjects[first] != subjects[second])).any():
        is_compared = between_people
    selection.notes.append(f"The test of {column} shuffles {_SHUFFLED[shuffles.scheme]}, within {stratum}.")
    warn_of_few_labellings(selection, shuffles)
    groups = [str(levels[at]) for at in tested_levels]
    all_codes = np.full(len(labels), -1)
    all_codes[is_tested] = codes
    return _Design(column, groups, all_codes, is_tested, is_compared, shuffles)


def _has_contrast(labels: Codes, strata: Codes) -> NDArray[np.bool_]:
    """Return which samples have a label, in a stratum that has another."""
    labelled = pd.Series(labels).where(labels >= 0)
    return np.array(labelled.notna() & (labelled.groupby(strata).transform("nunique") > 1))


def _apart_by_batch(
    selection: Selection, values: "pd.Series[Any]", is_tested: NDArray[np.bool_], strata: Codes
) -> Codes:
    """Split the strata, so that groups which never meet in a batch, run_id or lane are not compared."""
    part, column, labels = selection.subset(is_tested), str(values.name), values[is_tested].to_numpy(str)
    if not (apart := batch_strata(part, labels, column)):
        return strata
    split, batches = np.full(len(strata), -1), " and ".join(apart)
    split[is_tested] = codes_of(strata[is_tested], *apart.values())
    is_left = _has_contrast(codes_of(labels), split[is_tested])
    if not is_left.any():
        way_out = "Without --group, the fingerprint is made and nothing is tested."
        if confounded := confounded_studies(part, labels, column):
            raise refusal(confounded, way_out)
        raise AirrhouseError(f"{column} is confounded with {batches}, so it cannot be tested. {way_out}")
    untested = some_of(part.subset(~is_left).names)
    selection.warn(
        f"{column} is partly confounded with {batches}, so groups that never meet in one are not compared."
        + f" Not in the test: {untested}." * bool(untested)
    )
    return split


def _note_untested(selection: Selection, is_untested: NDArray[np.bool_], reason: str) -> None:
    if is_untested.any():
        selection.notes.append(f"Not in the test, because {reason}: {some_of(selection.subset(is_untested).names)}.")


def _pair_rows(selection: Selection, design: _Design | None) -> pd.DataFrame:
    first, second = np.triu_indices(len(selection), 1)
    samples = selection.keys[IDS].copy()
    if design:
        samples["group"] = selection.column(design.column).astype("string")
    sides = [samples.take(at).add_prefix(side) for side, at in (("first_", first), ("second_", second))]
    pairs = pd.concat([side.reset_index(drop=True) for side in sides], axis=1)
    if design:
        kinds = np.where(design.is_compared, design.labels[first] != design.labels[second], 2)
        pairs["comparison"] = pd.array(["within", "between", None], "string").take(kinds)
    return pairs


def _test(
    selection: Selection, options: FingerprintOptions, design: _Design, measure: str, distances: Matrix
) -> pd.DataFrame:
    tested = np.ix_(design.is_tested, design.is_tested)
    pairs = Pairs(*(squareform(design.is_compared * each)[tested] for each in (1.0, distances)))
    counts, means = (each[:, 0] for each in pairs.contrasts(design.labels[None, design.is_tested]))
    first, second = (design.labels[at[design.is_compared]] for at in np.triu_indices(len(selection), 1))
    compared, is_within = distances[design.is_compared], first == second
    involved = [*((first == group) | (second == group) for group in range(len(design.groups))), np.True_]
    tests = pd.DataFrame(
        {
            "measure": measure,
            "group_column": design.column,
            "group_value": [*design.groups, None],
            "within_pairs": counts[0].astype(np.int64),
            "between_pairs": counts[1].astype(np.int64),
            "within_distance": means[0],
            "between_distance": means[1],
            "p_value": separation_p_values(
                pairs, design.shuffler, options.permutations, options.seed, selection.spread
            ),
            "mann_whitney_p": [_mann_whitney(compared[is_within & of], compared[~is_within & of]) for of in involved],
        }
    )
    selection.notes += _describe(tests, _MEASURES[measure], design.column)
    return tests


def _mann_whitney(within: Matrix, between: Matrix) -> float:
    """Use the normal approximation, as Sevy et al. did: their p of 0.009 is 0.0025 by the exact distribution."""
    if not (len(within) and len(between)):
        return np.nan
    return float(mannwhitneyu(within, between, method="asymptotic").pvalue)


def _describe(tests: pd.DataFrame, measure: str, column: str) -> list[str]:
    *groups, overall = tests.to_dict("records")
    if np.isnan(overall["p_value"]):
        return [f"{measure} cannot be tested: no two of the compared samples share a value of {column}."]
    line = "{within_distance:.3g} within, {between_distance:.3g} between, permutation p = {p_value:.2g}"
    notes = [f"{measure} by {column}: {line.format_map(overall)}."]
    if len(groups) <= _MOST_GROUPS_PRINTED:
        detail = f"  {{group_value}}: {line} (Mann-Whitney {{mann_whitney_p:.2g}})."
        notes += [detail.format_map(group) for group in groups if not np.isnan(group["p_value"])]
    return notes
