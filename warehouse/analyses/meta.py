"""Meta-analysis: a label's effect is estimated inside each study, and only the effects are pooled."""

from functools import partial

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.confounding import pipelines, technical_columns
from airrhouse.warehouse.analyses.factors import categories, term
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.genes import one_species
from airrhouse.warehouse.analyses.measurements import account_for, note_missing_singletons
from airrhouse.warehouse.analyses.meta_labels import read_labels
from airrhouse.warehouse.analyses.meta_studies import Model, Study, estimate
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import subject_codes
from airrhouse.warehouse.options.comparisons import MetaOptions
from airrhouse.warehouse.phrases import caution
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE
from airrhouse.warehouse.stats.pooling import FEW_STUDIES, pool, q_values, weights_of

_FEATURE = ["feature_set", "feature"]
_ESTIMATE = ["estimate", "ci_low", "ci_high", "p_value"]
_HETEROGENEITY = ["tau_squared", "i_squared"]
_DOMINANT_WEIGHT, _ROWS_SHOWN = 0.5, 15


def run(selection: Selection, options: MetaOptions) -> Findings:
    if reused := set(map(field_key, options.label)) & set(map(field_key, [*options.adjust, options.by])):
        raise UsageError(f"{min(reused)} is the --label, so it cannot also be --adjust or --by.")
    studies, model = _studies(selection, options)
    if rosters := [roster for study in studies for roster in study.rosters]:
        account_for(selection, rosters)
    selection.notes += [_describe(study) for study in studies]
    frames = [frame for study in studies for frame in study.effects]
    if not frames:
        problem = "No study can give an effect, so nothing was stored."
        raise AirrhouseError("\n".join([problem, *selection.notes, *selection.left_out_notes()]))
    effects = pd.concat(frames, ignore_index=True)
    pooled, weights, left_out = _pool(effects)
    pooled["measure"] = "fishers_z" if model.is_numeric else "hedges_g"
    effects = effects.merge(weights, on=[*_FEATURE, "study"])
    facts = pd.DataFrame(study.facts for study in studies)
    selection.notes += _reading_notes(pooled, effects, facts, options)
    if "diversity" in options.features:
        note_missing_singletons(selection)
    tables = {"meta_effects": pooled, "meta_study_effects": effects, "meta_leave_one_out": left_out}
    return Findings({**tables, "meta_studies": facts}, _summary(pooled))


def labels_to_agree(selection: Selection, options: MetaOptions) -> pd.DataFrame:
    """One file in two studies must be in one arm, whatever column and words each study has for it."""
    is_stated = pd.concat(map(selection.column, options.label), axis=1).notna().any(axis=1)
    return read_labels(selection.aside(), options)["label"].fillna(np.inf).where(is_stated).to_frame()


def _summary(pooled: pd.DataFrame) -> pd.DataFrame:
    """Return a few features of each set: its discoveries by size, and then the rest by p-value."""
    size = pooled["estimate"].abs().where(pooled["q_value"] < SIGNIFICANCE, 0)
    ranked = pooled.assign(rank=-size).sort_values(["feature_set", "rank", "p_value"])
    strongest = ranked.groupby("feature_set").head(_ROWS_SHOWN // ranked["feature_set"].nunique())
    return strongest[[*_FEATURE, "study_count", *_ESTIMATE, "q_value", "i_squared"]]


def _studies(selection: Selection, options: MetaOptions) -> tuple[list[Study], Model]:
    keys = selection.samples["repertoire_key"]
    labels = read_labels(selection, options)
    covariates = pd.DataFrame({each.name: each for each in map(partial(term, selection), options.adjust)}, labels.index)
    model = Model(
        is_numeric=not options.case,
        labels=labels["label"].set_axis(keys),
        subjects=pd.Series(subject_codes(selection), keys),
        studies=selection.samples["study_id"].set_axis(keys),
        covariates=covariates.set_axis(keys),
        technical=technical_columns(selection, *options.label).join(pipelines(selection)).set_axis(keys),
    )
    by = categories(selection, options.by)
    problems = labels["problem"].set_axis(keys)
    for name, column in [*covariates.items(), (by.name, by)]:
        problems = problems.mask((problems == "") & column.isna().to_numpy(), f"it has no {name}")
    if any(each.endswith("_usage") for each in options.features):
        one_species(selection.subset(problems == ""))
    parts = selection.split(by)
    selection.leave_out(by.isna(), f"it has no {by.name}")
    counted: set[int] = set()
    studies = []
    # The largest first, since a subject counts only in the first study that uses them.
    for name, part in sorted(parts.items(), key=lambda item: -len(item[1])):
        own = problems.mask(
            (problems == "") & model.subjects.isin(counted), f"its subject already counts in another {by.name}"
        )
        reasons = list(filter(None, own.loc[part.samples["repertoire_key"]].unique()))
        for reason in reasons:
            part.leave_out(own.loc[part.samples["repertoire_key"]] == reason, reason)
        is_emptied = not len(part)
        studies.append(estimate(name, part, model, options))
        if is_emptied:
            studies[-1].facts["reason"] += f" (for each, {', or '.join(reasons)})"
        counted |= set(model.subjects.loc[list(studies[-1].used)])
    return sorted(studies, key=lambda study: study.facts["study"]), model


def _pool(effects: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the pooled effects, each study's weight in them, and the effects without each study."""
    wide = effects.pivot(index=_FEATURE, columns="study", values=[*_ESTIMATE, "standard_error"])
    pooled = _pooled(wide)
    variances = wide["standard_error"] ** 2
    weights = weights_of(variances.to_numpy(), pooled["tau_squared"].fillna(0).to_numpy())
    shares = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True), variances.index, variances.columns)
    pooled["largest_weight"] = shares.max(axis=1)
    pooled["q_value"] = q_values(pooled["p_value"].to_numpy())
    others = [
        _pooled(wide[is_affected].drop(columns=study, level="study"))[_ESTIMATE + _HETEROGENEITY].assign(left_out=study)
        for study in variances.columns
        if (is_affected := variances[study].notna() & (pooled["study_count"] > 1)).any()
    ]
    first = [*_ESTIMATE, "q_value", *_HETEROGENEITY]
    pooled = pooled[[*first, *pooled.columns.drop(first)]].sort_values("p_value", kind="stable")
    return (
        pooled.reset_index(),
        shares.reset_index().melt(_FEATURE, var_name="study", value_name="weight"),
        pd.concat(others).reset_index() if others else pd.DataFrame(),
    )


def _pooled(wide: pd.DataFrame) -> pd.DataFrame:
    """Pool each row's studies. A row with only one gets that study's own effect."""
    pooled = pd.DataFrame(pool(wide["estimate"].to_numpy(), wide["standard_error"].to_numpy() ** 2), wide.index)
    pooled["study_count"] = wide["estimate"].notna().to_numpy().sum(axis=1)
    is_single = pooled["study_count"] == 1
    for name in _ESTIMATE:
        pooled[name] = np.where(is_single, np.nansum(wide[name], axis=1), pooled[name])
    is_wald = pooled["wald_high"] > pooled["hartung_knapp_high"]
    return pooled.assign(interval=np.select([is_single, is_wald], ["single_study", "wald"], "hartung_knapp"))


def _describe(study: Study) -> str:
    facts = study.facts
    if not facts["is_included"]:
        return f"{facts['study']} is left out: {facts['reason']}."
    who = f"{facts['subject_count']:,} subjects"
    if facts["case_count"] is not None:
        who = f"{facts['case_count']:,} cases and {facts['control_count']:,} controls"
    pairing = "" if facts["design"] == "independent" else f", {facts['design'].replace('_', ' ')}"
    depths = " and ".join(f"{depth:,} {unit}" for unit, depth in study.depths.items())
    return f"{facts['study']}: {who}{pairing}, compared at {depths}."


def _reading_notes(pooled: pd.DataFrame, effects: pd.DataFrame, facts: pd.DataFrame, options: MetaOptions) -> list[str]:
    """Say what was found, and what a reader must know before trusting it."""
    used = facts[facts["is_included"]]
    measure = "Hedges' g, cases less controls" if options.case else f"Fisher's z with {' or '.join(options.label)}"
    adjusted = f", adjusted for {' and '.join(options.adjust)}" if options.adjust else ""
    found = int((pooled["q_value"] < SIGNIFICANCE).sum())
    notes = [
        f"Effects are {measure}{adjusted}. {found:,} of {len(pooled):,} features have q under {SIGNIFICANCE}; "
        "meta_effects has them all."
    ]
    weights = effects.groupby("study")["weight"].median()
    if len(used) == 1:
        notes.append(f"There is one study, {used['study'].iloc[0]}: these are its own effects, and nothing is pooled.")
    elif len(used) < FEW_STUDIES:
        notes.append(f"With only {len(used)} studies, tau and I² are poorly known, and there is little power.")
    # Of two studies, one always has half of the weight.
    if len(used) > 1 and weights.max() > _DOMINANT_WEIGHT * (1.5 if len(used) == 2 else 1):
        share = f"{weights.idxmax()} dominates, with {weights.max():.0%} of the weight for a typical feature"
        notes.append(caution(f"{share}, which makes false positives likelier. Check meta_leave_one_out."))
    if len(used) > 1 and (lone := int((pooled["study_count"] == 1).sum())):
        notes.append(f"{lone:,} of the features vary in one study only, and have that study's own effect.")
    if not options.case and used["design"].nunique() > 1:
        notes.append("Correlations within subjects are pooled with those between subjects, which need not agree.")
    if (pooled["feature_set"] != "diversity").any():
        notes.append("Shares of clones sum to one, so a rise in a common gene or length lowers all the others.")
    return notes
