"""Diversity and evenness profiles (Greiff et al. 2015), with facts about each sample and the pairs that cross."""

import numpy as np
import pandas as pd

from airrhouse.warehouse.analyses.comparable import INDICES, Profiles, comparable_profiles
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.selection import IDS, Selection
from airrhouse.warehouse.options.profiles import MOST_SAMPLES_CROSSED, ProfileOptions
from airrhouse.warehouse.stats.crossings import crossings, cumulative_frequencies, fine_orders
from airrhouse.warehouse.stats.jackknife import HIGHEST_ORDER, interval_factors
from airrhouse.warehouse.stats.rarefaction import Floats, chao1, coverage, expected_spectrum
from airrhouse.warehouse.stats.zipf import fit_rank_frequency


def run(selection: Selection, options: ProfileOptions) -> Findings:
    profiles = comparable_profiles(selection, options)
    intervals = _intervals(selection, profiles) if options.intervals else {}
    facts = _facts(selection, profiles)
    tables = {"analysis_profiles": profiles.table(selection.keys, **intervals), "profile_samples": facts}
    if options.crossings is None and len(selection) > MOST_SAMPLES_CROSSED:
        selection.notes.append("--crossings would store which pairs of these profiles cross.")
    elif options.crossings is not False and len(selection) > 1 and len(profiles.alphas) > 1:
        tables["profile_crossings"] = _crossings(selection, profiles)
    if options.robustness:
        # Trees need scipy, which takes longer to import than profiles take to compute.
        from airrhouse.warehouse.analyses.robustness import robustness_tables

        tables |= robustness_tables(selection, profiles)
    return Findings(tables, _summary(facts, profiles), profiles.common_depth)


def _intervals(selection: Selection, profiles: Profiles) -> dict[str, Floats]:
    pairs = zip(profiles.spectra, profiles.depths, strict=True)
    factors = np.array([interval_factors(spectrum, int(depth), profiles.alphas) for spectrum, depth in pairs])
    missing = int(np.isnan(factors).sum())
    selection.notes.append(
        "Intervals are for the profile expected at this depth, and allow only for the sampling of clones."
        + f" {missing:,} of {factors.size:,} values have none: too few clones decide them, as always above alpha "
        f"{HIGHEST_ORDER}." * (missing > 0)
    )
    return {
        "diversity_low": np.maximum(profiles.diversity / factors, 1),
        "diversity_high": np.minimum(profiles.diversity * factors, profiles.depths[:, None]),
    }


def _facts(selection: Selection, profiles: Profiles) -> pd.DataFrame:
    rows = [
        (each.depth, each.richness, coverage(each), chao1(each), *fit_rank_frequency(each.sizes, each.clone_counts))
        for each in profiles.spectra
    ]
    columns = ["abundance", "clone_count", "coverage", "chao1", "zipf_exponent", "zipf_intercept", "zipf_r_squared"]
    facts = selection.keys.assign(count_unit=selection.samples["count_unit"], compared_depth=profiles.depths)
    return facts.join(pd.DataFrame(rows, columns=columns))


def _crossings(selection: Selection, profiles: Profiles) -> pd.DataFrame:
    orders = fine_orders(profiles.alphas)
    of_profiles = crossings(np.log(profiles.at(orders.tolist()).diversity), orders)
    expected = list(map(expected_spectrum, profiles.spectra, profiles.depths))
    of_frequencies = crossings(*cumulative_frequencies(expected))
    crossing, pairs = np.count_nonzero(of_profiles.counts), len(of_profiles.counts)
    selection.notes.append(
        f"The profiles of {crossing:,} of {pairs:,} pairs of samples cross"
        + (", so no single index can rank those (see profile_crossings)." if crossing else ".")
    )
    is_listed = (of_profiles.counts > 0) | (of_frequencies.counts > 0)
    first, second = (
        selection.keys[IDS].take(positions[is_listed]).add_prefix(prefix).reset_index(drop=True)
        for prefix, positions in zip(("first_", "second_"), np.triu_indices(len(selection), 1), strict=True)
    )
    is_higher = pd.Series(of_profiles.starts_higher[is_listed], dtype="boolean")
    return first.join(second).assign(
        profile_crossing_count=of_profiles.counts[is_listed],
        crossing_alpha=of_profiles.places[is_listed],
        is_first_higher_before=is_higher.where(of_profiles.counts[is_listed] > 0),
        cumulative_crossing_count=of_frequencies.counts[is_listed],
        crossing_rank=of_frequencies.places[is_listed],
    )


def _summary(facts: pd.DataFrame, profiles: Profiles) -> pd.DataFrame:
    """Show the named indices that the grid has, and always its two ends."""
    shown = {0, len(profiles.alphas) - 1, *np.flatnonzero(np.isin(profiles.alphas, list(INDICES.values())))}
    diversities = {f"alpha_{profiles.alphas[at]:g}": profiles.diversity[:, at] for at in sorted(shown)}
    return facts[[*IDS, "abundance", "coverage"]].assign(**diversities)
