"""A classifier, against chance and against single indices."""

from functools import partial
from typing import Any

import altair as alt
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.charts import BLACK, GREY, VERMILION, WIDTH, Chart, bars, chart_of, reference_line, tip
from airrhouse.warehouse.report.content import AnyFigure, Figure, Section, Table
from airrhouse.warehouse.report.methods import genes_sentence, profiles_sentences, sentences
from airrhouse.warehouse.report.scores import scores_figure
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import capitalised, features_in_words, p_value, percent
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE

MOST_FEATURES, BINS = 20, 50
_MODELS = {"psvm": "P-SVM", "logistic": "logistic regression"}
_INDICES = {"richness": "Richness", "shannon": "Shannon", "simpson": "Simpson", "berger_parker": "Berger-Parker"}
_ACCURACY_COLUMNS = {
    "name": "Features",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def describe(analysis: StoredAnalysis) -> Section:
    results, shuffles = analysis.table("classifications"), analysis.table("classification_permutations")
    result = results.to_dict("records")[0]
    features, accuracy = features_in_words(result["feature_set"]), result["balanced_accuracy"]
    findings = [
        f"From {features}, {_MODELS[result['model']]} predicts {result['label']} ({result['case_label']} against "
        f"{result['control_label']}) with a balanced accuracy of {percent(accuracy)} in held-out subjects (sensitivity "
        f"{percent(result['sensitivity'])}, specificity {percent(result['specificity'])})."
    ]
    figures: list[AnyFigure] = []
    cautions = []
    if len(shuffles):
        verdict = "better than chance" if result["p_value"] < SIGNIFICANCE else "not clearly better than chance"
        findings.append(
            f"That is {verdict}: shuffled labels average {percent(result['shuffled_accuracy'])} "
            f"({p_value(result['p_value'])})."
        )
        reading = (
            "Grey bars are the accuracies of the whole procedure on shuffled labels: what chance gives. The orange "
            "line is the real one, which means something only if it lies beyond nearly all of them."
        )
        figures.append(Figure("null", "Accuracy against chance", reading, partial(_null, shuffles, result)))
    else:
        cautions.append("No permutations were run, so the accuracy has not been compared with chance.")
    predictions = analysis.table("classification_predictions")
    figures.append(scores_figure(analysis, predictions, "actual", f"Actual {result['label']}", result["case_label"]))

    baselines = analysis.table("classification_baselines")
    accuracies = pd.concat(
        [results.assign(name=capitalised(features)), baselines.assign(name=baselines["index_name"].map(_INDICES))]
    )
    if len(baselines):
        best = baselines.nlargest(1, "balanced_accuracy").to_dict("records")[0]
        findings.append(
            f"The best single index, {_INDICES[best['index_name']]}, gives {percent(best['balanced_accuracy'])}."
        )
        reading = "The same model and folds, given all the features or one index. Guessing gives 50%, the dashed line."
        figures.append(Figure("baselines", "Accuracy against single indices", reading, partial(_baselines, accuracies)))
    chosen = analysis.table("classification_features").query("selected_share > 0")
    if len(chosen) and result["model"] == "psvm":
        reading = (
            f"How often a fold's model chose each feature, for up to {MOST_FEATURES} of them. Features that move "
            "together, as neighbouring Hill orders do, stand in for each other, so the choice among them is unstable."
        )
        shares = chosen.set_index("feature")["selected_share"].nlargest(MOST_FEATURES)
        figures.append(Figure("features", "Features chosen", reading, partial(bars, shares, "Share of folds", ".0%")))
    table = Table.of("Accuracy", accuracies, _ACCURACY_COLUMNS, "classification_baselines")
    return Section(findings, _methods(analysis, result, predictions["study_id"].nunique()), figures, [table], cautions)


def _null(shuffles: pd.DataFrame, result: dict[Any, Any]) -> Chart:
    counts = (shuffles["balanced_accuracy"] * BINS).round().value_counts()
    middles = counts.index.to_numpy() / BINS
    rows = pd.DataFrame(
        {"low": middles - 0.46 / BINS, "high": middles + 0.46 / BINS, "count": counts.to_numpy(), "zero": 0}
    )
    scale = alt.Scale(domain=[-0.5 / BINS, 1 + 0.5 / BINS], nice=False)
    histogram = (
        chart_of(rows)
        .mark_rect(color=GREY)
        .encode(
            alt.X("low:Q", title="Balanced accuracy", scale=scale, axis=alt.Axis(format="%")),
            alt.Y("count:Q", title="Shuffles", axis=alt.Axis(tickMinStep=1)),
            x2="high:Q",
            y2="zero:Q",
            tooltip=[tip("count", "Shuffles", ",d")],
        )
    )
    label = f"{percent(result['balanced_accuracy'])}, {p_value(result['p_value'])}"
    real = chart_of(pd.DataFrame([{"x": result["balanced_accuracy"], "label": label}])).encode(x="x:Q")
    text = real.mark_text(color=VERMILION, fontSize=12, baseline="bottom", dy=-3).encode(y=alt.value(0), text="label:N")
    return alt.LayerChart(
        layer=[histogram, real.mark_rule(color=VERMILION, strokeWidth=2.5), text], width=WIDTH, height=220
    )


def _baselines(accuracies: pd.DataFrame) -> Chart:
    chart = bars(accuracies.set_index("name")["balanced_accuracy"], "Balanced accuracy", ".0%")
    chart.encoding.x["scale"] = alt.Scale(domain=[0, 1])
    return alt.layer(chart, reference_line(x=0.5).mark_rule(color=BLACK, strokeDash=[4, 3], strokeWidth=1.5))


def _methods(analysis: StoredAnalysis, result: dict[Any, Any], study_count: int) -> str:
    options, is_usage = analysis.options, result["feature_set"] == "vj_usage"
    held_out = f"each value of {options['hold_out']}" if options["hold_out"] else "whole subjects"
    model = "A P-SVM (Hochreiter and Obermayer 2006)" if result["model"] == "psvm" else "A logistic regression"
    return sentences(
        f"V-J usage was taken as square roots of fractions at {analysis.depth:,} clones. "
        + genes_sentence(options["genes"])
        if is_usage
        else profiles_sentences(analysis),
        "Pairs that averaged under one clone in a fold's training samples were ignored."
        * (is_usage and result["model"] == "psvm"),
        "The profiles were taken as logarithms." * bool(options["log"]),
        f"{model} predicted {result['label']} ({counted(result['case_count'], 'case sample')}, "
        f"{counted(result['control_count'], 'control sample')}) "
        f"from {features_in_words(result['feature_set'])} under nested "
        f"cross-validation, in {counted(result['fold_count'], 'outer fold')} that held out {held_out}; scaling and "
        "tuning were fitted inside each fold.",
        "Cases and controls were weighted equally inside each study, both in fitting and in the accuracy."
        * (study_count > 1 and not options["preset"]),
        f"The procedure was repeated on {counted(result['permutations'], 'permutation')} of the labels, which "
        "respected subjects and studies." * bool(result["permutations"]),
    )
