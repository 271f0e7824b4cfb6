"""Profiles that can be compared: at a common depth, at a common coverage, or on request as observed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from airrhouse.warehouse.analyses.clone_sizes import filtered_spectra
from airrhouse.warehouse.analyses.depth import common_depth
from airrhouse.warehouse.analyses.diversity import Spectra, included, one_count_unit, rarefy, warn_of_missing_singletons
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.profiles import DiversityOptions
from airrhouse.warehouse.stats.rarefaction import Floats, Spectrum, coverage, depth_at_coverage

INDICES = {"richness": 0, "shannon": 1, "simpson": 2, "berger_parker": np.inf}


@dataclass(frozen=True)
class Profiles:
    """The included samples' spectra, and the depth that each is taken at. Arrays are samples x alphas."""

    spectra: list[Spectrum]
    depths: Floats
    alphas: Floats
    common_depth: int | None = None
    common_coverage: float | None = None
    count_unit: str | None = None

    @cached_property
    def _with_richness(self) -> Floats:
        return rarefy(self.spectra, self.depths, np.r_[0, self.alphas])

    @property
    def diversity(self) -> Floats:
        return self._with_richness[:, 1:]

    @property
    def evenness(self) -> Floats:
        return np.minimum(self.diversity / self._with_richness[:, :1], 1)

    def of(self, feature_set: str) -> Floats:
        return self.evenness if feature_set == "evenness" else self.diversity

    def at(self, alphas: list[float]) -> Self:
        return replace(self, alphas=np.array(alphas, float))

    def table(self, keys: pd.DataFrame, **more: Floats) -> pd.DataFrame:
        """Return one row per sample and alpha."""
        rows = keys.take(np.repeat(np.arange(len(keys)), len(self.alphas))).reset_index(drop=True)
        values = {"diversity": self.diversity, "evenness": self.evenness, **more}
        return rows.assign(alpha=np.tile(self.alphas, len(keys)), **{name: values[name].ravel() for name in values})


def comparable_profiles(selection: Selection, options: DiversityOptions, groups: ArrayLike | None = None) -> Profiles:
    """Leave out the samples that cannot be compared. ``groups`` labels them, and none is lost for being shallow."""
    group_of = pd.Series("" if groups is None else np.asarray(groups), selection.samples["repertoire_key"])
    spectra, alphas = filtered_spectra(selection, options), np.array(options.orders)
    observed = np.array([each.depth for each in included(selection, spectra)], float)
    if options.observed:
        units = " or ".join(sorted(selection.samples["count_unit"].unique()))
        selection.notes.append(
            f"Samples are taken as observed, at {observed.min():,.0f} to {observed.max():,.0f} {units}."
            + " Deeper samples will look more diverse." * bool(observed.max() > 1.1 * observed.min())
        )
        return Profiles(included(selection, spectra), observed, alphas)
    unit = one_count_unit(selection, ", or take each sample as it is with --observed")
    if options.coverage:
        target = _common_coverage(selection, spectra, options.target_coverage, group_of)
        kept = included(selection, spectra)
        warn_of_missing_singletons(selection, kept)
        depths = np.array([depth_at_coverage(each, target) for each in kept], float)
        span = f"{depths.min():,.0f} to {depths.max():,.0f} {unit}"
        if depths.min() < 100:
            selection.warn(f"that coverage takes {span}. So few say little about a profile: a common depth is safer.")
        else:
            selection.notes.append(f"That takes {span}.")
        return Profiles(kept, depths, alphas, common_coverage=target, count_unit=unit)
    depth = common_depth(selection, observed, unit, options.depth, groups=_of_included(selection, group_of))
    selection.require(1, "Diversity")
    kept = included(selection, spectra)
    warn_of_missing_singletons(selection, kept)
    return Profiles(kept, np.full(len(kept), float(depth)), alphas, common_depth=depth, count_unit=unit)


def _of_included(selection: Selection, group_of: "pd.Series[str]") -> NDArray[np.object_]:
    return group_of.loc[selection.samples["repertoire_key"]].to_numpy()


def _common_coverage(selection: Selection, spectra: Spectra, stated: float | None, group_of: "pd.Series[str]") -> float:
    has_too_few = [each.clones_of_size(1) < 2 for each in included(selection, spectra)]
    selection.leave_out(has_too_few, "under two of its clones were seen once, so its coverage would be a false 100%")
    selection.require(1, "A common coverage")
    reached = pd.Series([coverage(each) for each in included(selection, spectra)])
    if stated is not None:
        selection.leave_out(reached < stated, f"its coverage is under {100 * stated:.4g}%")
        selection.require(1, "A common coverage")
        selection.notes.append(f"Samples are compared at the stated coverage of {100 * stated:.4g}%.")
        return stated
    usual = reached.groupby(_of_included(selection, group_of)).transform("median")
    is_low = reached < usual.clip(upper=reached.median()) / 10
    selection.leave_out(is_low, "its coverage is under a tenth of the median")
    kept = reached[~is_low].to_numpy()
    selection.notes.append(
        f"Samples are compared at a coverage of {100 * kept.min():.4g}%, that of {selection.names[kept.argmin()]}."
    )
    return float(kept.min())
