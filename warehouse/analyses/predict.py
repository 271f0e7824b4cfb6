"""Score samples with a stored classifier, at its depth and in its unit."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.bases import UNSEEN_SHARE, Base, build_on, selecting_like, stored_base
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.predictors import Predictors, read_predictors
from airrhouse.warehouse.analyses.selection import IDS, Selection
from airrhouse.warehouse.analyses.subjects import people_in
from airrhouse.warehouse.options.classify import ClassifyOptions, PredictOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.nested import Mask
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE
from airrhouse.warehouse.storage.statements import Connection, records


def selecting(db: Connection, options: PredictOptions) -> PredictOptions:
    return selecting_like(*_stored(db, options.classifier), options, "classifier")


def run(selection: Selection, options: PredictOptions) -> Findings:
    db, name = selection.db, options.classifier
    base, recipe = _stored(db, name)
    (model,) = records(db, "select * from classifications where analysis = ?", [name])
    stored = db.execute("select * from classification_features where analysis = ?", [name]).df().set_index("feature")
    if not stored["weight"].any():
        raise AirrhouseError(
            f"No feature helped {name} to predict {model['label']}, so it would give every sample the same class. "
            "Make it again with other --features or more samples."
        )
    build_on(selection, base, recipe.features == "vj_usage")
    if recipe.features != "vj_usage" and (unit := model["count_unit"]):
        selection.require_rows("diversity")
        selection.leave_out(selection.samples["count_unit"] != unit, f"it does not count {unit}, as {name} does")
    selection.require(1, "A prediction")
    predictors = read_predictors(selection, replace(recipe, depth=base["depth"], target_coverage=model["coverage"]))
    selection.require(1, "A prediction")

    values = pd.DataFrame(predictors.values, columns=predictors.names["feature"])
    scaled = (values.reindex(columns=stored.index, fill_value=0) - stored["feature_mean"]) / stored["feature_scale"]
    scores = scaled.to_numpy() @ stored["weight"].to_numpy() + model["intercept"]
    _warn_of_unseen_pairs(selection, predictors, ~values.columns.isin(stored.index), name)
    is_new = _is_new(selection, name)
    selection.notes.append(
        f"Predicted {model['label']}: {(scores > 0).sum():,} {model['case_label']}, "
        f"{(scores <= 0).sum():,} {model['control_label']}."
        + f" {name} was fitted to the subjects of {(~is_new).sum():,} of them, which are no test."
        * (not is_new.all())
    )
    _note_accuracy(selection, name, model)
    predicted = np.where(scores > 0, model["case_label"], model["control_label"])
    rows = selection.keys.assign(predicted=predicted, score=scores, is_new=is_new)
    summary = rows.drop(columns="locus").sort_values("is_new", ascending=False, kind="stable")
    return Findings({"predictions": rows}, summary, predictors.depth)


def _note_accuracy(selection: Selection, name: str, model: dict[str, Any]) -> None:
    accuracy, p_value = f"a balanced accuracy of {model['balanced_accuracy']:.1%}", model["p_value"]
    if p_value is None:
        selection.warn(f"{name} had {accuracy}, which was not tested against chance.")
    elif p_value >= SIGNIFICANCE:
        selection.warn(f"{name} had {accuracy}, not clearly above chance (p = {p_value:.3g}), so these may be guesses.")
    else:
        selection.notes.append(f"{name} had {accuracy} (p = {p_value:.3g}).")


def _stored(db: Connection, name: str) -> tuple[Base, ClassifyOptions]:
    base = stored_base(db, name, "classify", "classifier")
    return base, ClassifyOptions.of(json.loads(base["parameters"]))


def _warn_of_unseen_pairs(selection: Selection, predictors: Predictors, is_unseen: Mask, name: str) -> None:
    unseen = (predictors.values[:, is_unseen] ** 2).sum(axis=1)
    if (unseen > UNSEEN_SHARE).any():
        selection.warn(
            f"up to {unseen.max():.0%} of the clones have V-J pairs that {name} never saw, in "
            f"{some_of(selection.subset(unseen > UNSEEN_SHARE).names)}."
        )


def _is_new(selection: Selection, name: str) -> Mask:
    samples = selection.db.sql("select * from samples").df()
    query = "select study_id, sample_id from analysis_samples where analysis = ? and is_included"
    people = samples[IDS].assign(person=people_in(samples))
    fitted_to = selection.db.execute(query, [name]).df().merge(people, on=IDS)["person"]
    return ~selection.keys.merge(people, on=IDS, how="left")["person"].isin(fitted_to).to_numpy()
