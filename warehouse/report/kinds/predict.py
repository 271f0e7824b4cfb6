"""Samples scored by a stored classifier."""

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.content import Section, Table
from airrhouse.warehouse.report.scores import scores_figure
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import listed, p_value, percent

_COLUMNS = {"study_id": "Study", "sample_id": "Sample", "is_new": "New", "predicted": "Predicted", "score": "Score"}


def describe(analysis: StoredAnalysis) -> Section:
    rows, classifier = analysis.table("predictions"), analysis.record["based_on"]
    calls = listed(f"“{name}” for {count:,}" for name, count in rows["predicted"].value_counts().items())
    findings = [f"Of {counted(len(rows), 'sample')}, the classifier {classifier} predicts {calls}."]
    base = analysis.base()
    models = base.table("classifications").to_dict("records") if base else []
    findings += [
        f"In held-out subjects its balanced accuracy was {percent(each['balanced_accuracy'])} "
        f"({p_value(each['p_value'])})."
        for each in models
    ]
    seen = int((~rows["is_new"]).sum())
    cautions = [f"The classifier was trained on the subjects of {counted(seen, 'sample')}, whose scores are no test."]
    rows["subject"] = rows["is_new"].map({True: "new", False: "seen in training"})
    cases = [each["case_label"] for each in models] or [*rows.loc[rows["score"] > 0, "predicted"], "a case"]
    figure = scores_figure(analysis, rows, "subject", "Subject", cases[0])
    methods = f"Samples were measured as in the classifier “{classifier}”, and scored by its model without refitting."
    table = Table.of("Predictions", rows.sort_values("is_new", ascending=False, kind="stable"), _COLUMNS, "predictions")
    return Section(findings, methods, [figure], [table], cautions * bool(seen))
