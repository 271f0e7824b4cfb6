"""The numbers that a classifier sees, taken in the same way when it is fitted and when it scores later samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.comparable import Profiles, comparable_profiles
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.usage import drawn_fractions, usage_at_common_depth
from airrhouse.warehouse.options.classify import ClassifyOptions
from airrhouse.warehouse.stats.rarefaction import Floats


@dataclass(frozen=True)
class Predictors:
    # One row per feature: feature, and alpha for a profile.
    names: pd.DataFrame
    values: Floats
    depth: int | None
    count_unit: str | None
    profiles: Profiles | None = None
    # The mean square of a V-J pair with one clone a sample. Once scaled, stray clones of rarer ones pose as markers.
    floor: float = 0


def read_predictors(
    selection: Selection, options: ClassifyOptions, groups: NDArray[np.str_] | None = None
) -> Predictors:
    if options.features == "vj_usage":
        usage, depth = usage_at_common_depth(selection, "vj_usage", options.genes, options.depth, groups)
        values = np.sqrt(drawn_fractions(selection, usage, depth)[:, 0])
        return Predictors(usage.features[["feature"]], values, depth, "clones", floor=(1 - 1e-9) / depth)
    if selection.samples["abundance"].isna().all():
        raise AirrhouseError(f"V x J count tables have no {options.features}. Use --features vj_usage.")
    profiles = comparable_profiles(selection, options, groups)
    names = pd.DataFrame({"feature": [f"alpha {alpha:.12g}" for alpha in profiles.alphas], "alpha": profiles.alphas})
    values = np.log(profiles.of(options.features)) if options.log else profiles.of(options.features)
    return Predictors(names, values, profiles.common_depth, profiles.count_unit, profiles)
