"""A meta-analysis: effects within studies, and pooled."""

from functools import partial

import altair as alt
import numpy as np
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.charts import (
    BLUE,
    DARK_GREY,
    GREY,
    VERMILION,
    WIDTH,
    Chart,
    categories,
    chart_of,
    reference_line,
    tip,
)
from airrhouse.warehouse.report.content import AnyFigure, Figure, Section, Table
from airrhouse.warehouse.report.forest import forest
from airrhouse.warehouse.report.methods import genes_sentence, sentences
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import features_in_words, listed, p_value, percent
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE
from airrhouse.warehouse.stats.pooling import FEW_STUDIES

MOST_FORESTS, MOST_POOLED = 4, 20
_MEASURES = {"hedges_g": "Hedges' g", "fishers_z": "Fisher's z"}
_FOUND, _NOT_FOUND = f"q < {SIGNIFICANCE}", f"q ≥ {SIGNIFICANCE}"
_EFFECT_COLUMNS = {
    "feature": "Feature",
    "estimate": "Effect",
    "ci_low": "95% from",
    "ci_high": "to",
    "p_value": "p",
    "q_value": "q",
    "tau_squared": "τ²",
    "i_squared": "I²",
    "study_count": "Studies",
}
_STUDY_COLUMNS = {
    "study": "Study",
    "design": "Design",
    "subject_count": "Subjects",
    "case_count": "Cases",
    "control_count": "Controls",
    "reason": "Left out, because",
}


def describe(analysis: StoredAnalysis) -> Section:
    effects = analysis.table("meta_effects").sort_values(["q_value", "p_value"], kind="stable")
    effects["name"] = effects["feature"].mask(effects["feature_set"] == "diversity", "Diversity, " + effects["feature"])
    effects["kind"] = np.where(effects["q_value"] < SIGNIFICANCE, _FOUND, _NOT_FOUND)
    studies, options = analysis.table("meta_studies"), analysis.options
    used, measure = int(studies["is_included"].sum()), _MEASURES[effects["measure"].iloc[0]]
    label = " or ".join(options["label"])
    if options["case"]:
        contrast = f"{' or '.join(map(str, options['case']))} against {' or '.join(map(str, options['control']))}"
        opening, right = f"Comparing {label} ({contrast})", "higher in cases"
    else:
        contrast = f"with {label}"
        opening, right = f"Relating features to {label}", f"a rise with {label}"
    found = effects[effects["kind"] == _FOUND]
    where = counted(used, "study", "studies")
    if options["by"] != "study_id":
        where = f"{counted(used, 'value')} of {options['by']}, each taken as a study"
    findings = [
        f"{opening} in {where}, {len(found):,} of {counted(len(effects), 'feature')} "
        f"{'has' if len(found) == 1 else 'have'} q < {SIGNIFICANCE}."
    ]
    for feature_set, rows in found.groupby("feature_set", sort=False):
        named = (
            f"{each.feature} ({each.estimate:+.2f}{', from one study' * (each.study_count == 1 < used)})"
            for each in rows.itertuples()
        )
        findings.append(f"In {features_in_words(str(feature_set))}, by {measure}: {listed(named, 5)}.")

    axis = f"{measure}, {contrast}"
    shown = effects.dropna(subset=["estimate", "ci_low", "ci_high"])
    # Hill orders move together, and would fill every panel with one result.
    is_echo = (shown["feature_set"] == "diversity") & shown["feature_set"].duplicated()
    strongest = pd.concat([shown[~is_echo], shown[is_echo]]).head(MOST_FORESTS)
    figures: list[AnyFigure] = [
        Figure(
            "forest",
            "The strongest effects, study by study",
            "The features with the smallest q-values, where further Hill orders give way to other features. A square "
            "is one study's effect, sized by its weight, with its 95% interval; the diamond pools them. Right of the "
            f"dashed line is {right}. These features were picked for being extreme, so their effects tend to be "
            "overstated.",
            partial(_forests, strongest, analysis.table("meta_study_effects"), measure),
        ),
        Figure(
            "pooled",
            "Pooled effects" if used > 1 else "Effects in the one study",
            f"Up to {MOST_POOLED} features with the smallest q-values, with 95% intervals, which are not widened for "
            "the number of features. Shares of clones sum to one, so a rise in a common gene lowers all the others.",
            partial(_pooled, shown.head(MOST_POOLED), axis),
        ),
        Figure(
            "volcano",
            "Every feature",
            f"Each point is a feature. Higher is stronger evidence, and right of the dashed line is {right}. "
            "q-values allow for the number of features.",
            partial(_volcano, shown, axis),
        ),
    ]
    tables = [
        Table.of("Studies", studies, _STUDY_COLUMNS, "meta_studies"),
        Table.of("Effects, by q-value", effects, _EFFECT_COLUMNS, "meta_effects"),
    ]
    return Section(findings, _methods(analysis, effects, measure, used), figures, tables, _cautions(studies, used))


def _cautions(studies: pd.DataFrame, used: int) -> list[str]:
    left_out = studies[~studies["is_included"]].groupby("reason", sort=False)["study"]
    cautions = [f"Left out, because {reason}: {listed(names)}." for reason, names in left_out]
    if used == 1:
        cautions.append("Only one study has an effect, so nothing is pooled or replicated.")
    elif used < FEW_STUDIES:
        cautions.append(f"With {used} studies, pooling has little power, and their disagreement is poorly known.")
    return cautions


def _forests(effects: pd.DataFrame, by_study: pd.DataFrame, measure: str) -> Chart:
    panels = []
    for effect in effects.to_dict("records"):
        own = by_study[(by_study["feature_set"] == effect["feature_set"]) & (by_study["feature"] == effect["feature"])]
        size = 20 + 70 * own["weight"] / own["weight"].max()
        rows = own.assign(name=own["study"], kind="study", shape="square", size=size.fillna(90))
        if len(own) > 1:
            pooled = {**effect, "name": "Pooled", "kind": "pooled", "shape": "diamond", "size": 200}
            while pooled["name"] in set(own["study"]):
                pooled["name"] += "*"
            rows = pd.concat([rows, pd.DataFrame([pooled])])
        facts = p_value(effect["q_value"], "q") + (f", I² = {percent(effect['i_squared'])}" if len(own) > 1 else "")
        chart = forest(rows, measure, {"study": DARK_GREY, "pooled": VERMILION}, 200, has_legend=False)
        panels.append(chart.properties(title=alt.Title(effect["name"], subtitle=facts)))
    return alt.concat(*panels, columns=2, spacing=28)


def _pooled(effects: pd.DataFrame, axis: str) -> Chart:
    is_repeated = effects["name"].duplicated(keep=False)
    names = effects["name"].mask(is_repeated, effects["name"] + ", " + effects["feature_set"])
    return forest(
        effects.assign(name=names, shape="diamond", size=110), axis, {_FOUND: VERMILION, _NOT_FOUND: BLUE}, 380
    )


def _volcano(effects: pd.DataFrame, axis: str) -> Chart:
    rows = effects[["feature", "kind", "estimate", "q_value"]].assign(height=-np.log10(effects["p_value"].clip(1e-300)))
    points = (
        chart_of(rows[::-1])
        .mark_circle(size=40, opacity=0.8)
        .encode(
            alt.X("estimate:Q", title=axis),
            alt.Y("height:Q", title="\N{MINUS SIGN}log10 p"),
            categories("kind", {_FOUND: VERMILION, _NOT_FOUND: GREY}),
            tooltip=[tip("feature", "Feature"), tip("estimate", "Effect", ".2f"), tip("q_value", "q", ".2~g")],
        )
    )
    return alt.LayerChart(layer=[reference_line(x=0), points], width=WIDTH, height=300)


def _methods(analysis: StoredAnalysis, effects: pd.DataFrame, measure: str, used: int) -> str:
    options = analysis.options
    features = listed(map(features_in_words, sorted(effects["feature_set"].unique())))
    label = " or ".join(options["label"])
    unit = "study" if options["by"] == "study_id" else f"value of {options['by']}"
    return sentences(
        f"Within each {unit}, at its own common depth, the effect of {label} on {features} was estimated "
        f"as {measure}, with subjects as the unit and repeated samples averaged.",
        f"Effects were adjusted for {listed(options['adjust'])}." * bool(options["adjust"]),
        genes_sentence(options["genes"]),
        "They were pooled with REML random effects, reporting the wider of the Hartung-Knapp and Wald intervals."
        * (used > 1),
        f"Benjamini-Hochberg q-values were computed over all {counted(len(effects), 'feature')}.",
    )
