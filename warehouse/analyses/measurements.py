"""The feature sets that `batch` and `meta` compare. Each has its own common depth, and the samples that reach it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.diversity import (
    diversity_at_common_depth,
    included,
    read_spectra,
    warn_of_missing_singletons,
)
from airrhouse.warehouse.analyses.selection import IDS, Selection
from airrhouse.warehouse.analyses.usage import Usage, drawn_fractions, usage_at_common_depth
from airrhouse.warehouse.options.comparisons import Compared, ComparisonOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.permanova import Matrix


@dataclass(frozen=True)
class Measurement:
    feature_set: Compared
    # The samples that could be measured, with notes on the depth, and a roster that says why the rest could not.
    part: Selection
    features: list[str] = field(default_factory=list)
    # Samples x features: log Hill numbers, or square-root shares of clones.
    values: Matrix = field(default_factory=lambda: np.empty((0, 0)))
    # The same untransformed.
    natural: Matrix = field(default_factory=lambda: np.empty((0, 0)))
    depth: int | None = None
    usage: Usage | None = None

    @property
    def keys(self) -> "pd.Series[int]":
        return self.part.samples["repertoire_key"]


def measure(
    selection: Selection, feature_set: Compared, options: ComparisonOptions, groups: pd.DataFrame, draws: int
) -> Measurement:
    """Measure the samples, leaving ``selection`` as it is. ``groups`` are compared, and indexed by repertoire_key."""
    part = selection.aside()
    if feature_set == "diversity":
        part.depth_set_by = "--diversity-depth"
        _keep_one_unit(part)
    labels = groups.loc[part.samples["repertoire_key"]].reset_index(drop=True)
    try:
        if feature_set == "diversity":
            alphas = sorted(set(options.alpha))
            hill, depth = diversity_at_common_depth(part, alphas, options.diversity_depth, labels, is_drawn=draws == 1)
            return Measurement(feature_set, part, [f"alpha {alpha:g}" for alpha in alphas], np.log(hill), hill, depth)
        usage, depth = usage_at_common_depth(part, feature_set, options.genes, options.depth, labels)
    except AirrhouseError:
        if len(part):
            raise
        return Measurement(feature_set, part)
    shares = drawn_fractions(part, usage, depth, draws)
    names = usage.features["feature"].tolist()
    return Measurement(feature_set, part, names, np.sqrt(shares).mean(axis=1), shares.mean(axis=1), depth, usage)


def _keep_one_unit(part: Selection) -> None:
    """Equal depth in different units is not equal effort, so only the commonest unit's samples are compared."""
    part.require_rows("diversity")
    if len(part):
        unit = part.samples["count_unit"].mode()[0]
        part.leave_out(part.samples["count_unit"] != unit, f"its count unit is not {unit}, which most samples have")


def note_missing_singletons(selection: Selection) -> None:
    counted = selection.subset(selection.samples["abundance"].notna())
    if len(counted):
        warn_of_missing_singletons(counted, included(counted, read_spectra(counted, counted.clone_spectra)))
        selection.notes += counted.notes


def account_for(selection: Selection, rosters: Sequence[tuple[str, pd.DataFrame]]) -> None:
    """Leave out the samples that no feature set used, and name those that only some did.

    Each roster is a feature set's, for all of the samples or for one study.
    """
    everyone = pd.concat(roster.assign(feature_set=name) for name, roster in rosters)
    is_used = everyone.groupby(IDS)["is_included"].transform("any").to_numpy()
    missed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in everyone[is_used & ~everyone["is_included"].to_numpy()].to_dict("records"):
        missed[row["feature_set"], row["reason"]].append(f"{row['study_id']}/{row['sample_id']}")
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (feature_set, reason), names in missed.items():
        alike[reason, tuple(names)].append(feature_set)
    for (reason, who), feature_sets in alike.items():
        selection.notes.append(f"Left out of {', '.join(feature_sets)}, because {reason}: {some_of(who)}.")
    for why, unused in everyone[~is_used].drop_duplicates(IDS).groupby("reason", sort=False):
        ids = pd.MultiIndex.from_frame(selection.samples[IDS])
        selection.leave_out(ids.isin(pd.MultiIndex.from_frame(unused[IDS])), str(why))
