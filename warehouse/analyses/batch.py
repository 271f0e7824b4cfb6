"""Batch checks: how much of the variance among samples goes with a technical factor, and whether that is chance."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.batch_causes import crosstab, driving_genes, level_facts
from airrhouse.warehouse.analyses.confounding import batch_strata, confounded_studies
from airrhouse.warehouse.analyses.factors import SUBJECT_COLUMNS, categories, groups_to_keep, term
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.measurements import Measurement, account_for, measure, note_missing_singletons
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import study_codes, subject_codes
from airrhouse.warehouse.options.comparisons import BatchOptions, Compared
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.batch_tests import FactorTest, Outcome
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE, Codes, codes_of

_FEATURE_SETS: dict[Compared, str] = {"vj_usage": "V-J usage", "diversity": "diversity", "cdr3_length": "CDR3 length"}
_SHOWN = ["factor", "feature_set", "r_squared", "r_squared_by_chance", "p_value", "spread_p_value", "verdict"]


def run(selection: Selection, options: BatchOptions) -> Findings:
    factors = list(dict.fromkeys(str(selection.column(name).name) for name in options.by))
    group = str(selection.column(options.group).name) if options.group else None
    if group in factors:
        raise UsageError(f"{group} is both --by and --group. A column cannot be tested after allowing for itself.")
    design = _design(selection, factors, group)
    compared = groups_to_keep(design[[*factors, *filter(None, [group])]])
    # One draw, so that every sample has the same sampling noise whatever its own depth.
    measurements = [measure(selection, each, options, compared, draws=1) for each in _FEATURE_SETS]
    for each in measurements:
        selection.notes += [f"{each.feature_set}: {note}" for note in each.part.notes]
    account_for(selection, [(each.feature_set, each.part.roster()) for each in measurements])
    selection.require(1, "A batch check")
    note_missing_singletons(selection)

    everyone = design.loc[selection.samples["repertoire_key"]]
    tested = {factor: [group] if group else [] for factor in factors}
    if group:
        # A group is only ever compared inside a study.
        is_across_studies = everyone["study_id"].nunique() > 1 and group != "study_id"
        unasked = _batches_that_part(selection, everyone[group], but=factors)
        everyone = everyone.assign(**unasked)
        tested[group] = list(dict.fromkeys([*factors, *["study_id"] * is_across_studies, *unasked]))
    test = FactorTest(options.permutations, options.seed, selection.spread)
    effects = pd.DataFrame(
        _effect(test, each, everyone, factor, others, "group" if factor == group else "batch")
        for factor, others in tested.items()
        for each in measurements
    )
    selection.notes += effects["explanation"].tolist()
    causes = {
        "batch_genes": [driving_genes(selection, measurements[0], design, each, group, effects) for each in factors],
        "batch_levels": [level_facts(selection, everyone[each]) for each in factors],
        "batch_crosstabs": [crosstab(selection, everyone[each], everyone[group]) for each in factors if group],
    }
    tables = {name: pd.concat(parts) if parts else pd.DataFrame() for name, parts in causes.items()}
    return Findings({"batch_effects": effects, **tables}, effects[_SHOWN], measurements[0].depth)


def _design(selection: Selection, factors: list[str], group: str | None) -> pd.DataFrame:
    """Return each sample's study, factors and group by repertoire_key, after leaving out those that have none."""
    for name in [*factors, *filter(None, [group])]:
        if selection.column(name).isna().all():
            raise AirrhouseError(f"No selected sample has a value of {name}. Add them with `airrhouse annotate`.")
    if group:
        selection.leave_out(selection.column(group).isna(), f"it has no {group}")
    selection.leave_out(selection.metadata[factors].isna().all(axis=1), f"it has no {' or '.join(factors)}")
    selection.require(1, "A batch check")
    design = pd.DataFrame({name: categories(selection, name) for name in ["study_id", *factors]})
    if group:
        design[group] = term(selection, group)
        if design[group].dtype.kind == "f":
            selection.notes.append(f"{group} is fitted as a trend.")
    for name in factors:
        if blank := np.array(selection.names)[design[name].isna()].tolist():
            selection.notes.append(f"Left out of the tests that use {name}, because it is blank: {some_of(blank)}.")
    return design.set_axis(selection.samples["repertoire_key"])


def _batches_that_part(selection: Selection, groups: "pd.Series[Any]", but: list[str]) -> dict[str, Codes]:
    """Return terms for the batch columns that keep the groups apart, which are allowed for even if --by omits them."""
    labels, label = groups.to_numpy(str), str(groups.name)
    # A trend's values need not meet: it is lost only if it never varies inside a batch.
    if groups.dtype.kind == "f" and not confounded_studies(selection, labels, label):
        return {}
    strata = batch_strata(selection, labels, label)
    return {name: codes_of(study_codes(selection), sets) for name, sets in strata.items() if name not in but}


def _effect(
    test: FactorTest, measured: Measurement, design: pd.DataFrame, factor: str, others: list[str], role: str
) -> dict[str, Any]:
    rows = design.loc[measured.keys, [factor, *others]]
    known = rows.notna().all(axis=1).to_numpy()
    terms = {name: rows[name].to_numpy()[known] for name in others}
    is_subject = field_key(factor) in SUBJECT_COLUMNS
    subjects = subject_codes(measured.part)[known]
    outcome = test(measured.values[known], rows[factor].to_numpy()[known], subjects, terms, is_subject)
    if rows[factor].nunique() == 1 < design[factor].nunique() and _lost_to_units(measured):
        outcome = replace(outcome, finding="confounded", obstacle="its levels count different things")
    fields = {name: value for name, value in vars(outcome).items() if name not in ("finding", "obstacle")}
    return {
        "feature_set": measured.feature_set,
        "factor": factor,
        "role": role,
        "verdict": f"{role}_effect" if outcome.finding == "effect" else outcome.finding,
        **fields,
        "explanation": _explanation(outcome, factor, _FEATURE_SETS[measured.feature_set], others),
        "allowing_for": ", ".join(others) or None,
        "sample_count": int(known.sum()),
        "depth": measured.depth,
    }


def _lost_to_units(measured: Measurement) -> bool:
    return any("count unit" in reason for reason in measured.part.roster()["reason"].dropna())


def _explanation(outcome: Outcome, factor: str, measured: str, others: list[str]) -> str:
    if outcome.obstacle:
        return f"{factor} cannot be tested on {measured}: {outcome.obstacle}."
    if np.isnan(outcome.p_value):
        return f"There is no variation in {measured} left for {factor} to explain."
    allowing = f", after allowing for {' and '.join(others)}" if others else ""
    size = f"{outcome.r_squared:.1%} of the variance{allowing} (p = {outcome.p_value:.3g})"
    if outcome.finding == "effect":
        sentence = f"Samples differ in {measured} by {factor}, which explains {size}."
    else:
        sentence = f"No difference in {measured} by {factor} is detected: it explains {size}."
    if outcome.spread_p_value < SIGNIFICANCE:
        sentence += f" Some levels are more variable than others (p = {outcome.spread_p_value:.3g})."
    return sentence
