"""Predict a label by nested cross-validation, test it by shuffling, and keep the model (Greiff et al. 2015)."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.classes import (
    Classes,
    choose_classes,
    leave_out_untestable,
    plan_folds,
    plan_shuffles,
    plan_strata,
)
from airrhouse.warehouse.analyses.comparable import INDICES, Profiles
from airrhouse.warehouse.analyses.diversity import included, read_spectra
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.predictors import Predictors, read_predictors
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import warn_of_few_labellings
from airrhouse.warehouse.options.classify import ClassifyOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.classifiers import LogisticGrid, PsvmGrid, Scaling
from airrhouse.warehouse.stats.nested import Mask, Validation, shuffled_accuracies
from airrhouse.warehouse.stats.permutations import Shuffler, permutation_p, seeded_chunks
from airrhouse.warehouse.stats.rarefaction import Floats

_SHUFFLES_A_TASK = 100
# A model this far over --max-features is left unfinished, since its setting will be passed over.
_HOPELESS_EXCESS = 20


def run(selection: Selection, options: ClassifyOptions) -> Findings:
    # The matrices are small and the shuffles have the cores, so threads of BLAS's own would only get in the way.
    with threadpool_limits(1, "blas"):
        return _classify(selection, options)


def _classify(selection: Selection, options: ClassifyOptions) -> Findings:
    classes = choose_classes(selection, options)
    predictors = _read_testable(selection, classes, options)
    folds, is_case = plan_folds(selection, classes, options), classes.is_case(selection)
    if not Scaling.of(predictors.values).varies.any():
        raise AirrhouseError(f"Every sample has the same {options.features}, so there is nothing to predict from.")
    strata = plan_strata(selection, is_case, options)
    if options.model == "psvm":
        if not Scaling.of(predictors.values, predictors.floor).varies.any():
            raise AirrhouseError(
                f"At {predictors.depth:,} clones, no V-J pair that varies averages one clone a sample, so P-SVM has "
                "none to choose. Raise --depth, or try --genes family or --model logistic."
            )
        grid = PsvmGrid(not options.preset, give_up_at=options.max_features + _HOPELESS_EXCESS)
        validation = Validation(predictors.values, grid, folds, options.max_features, strata, predictors.floor)
    else:
        validation = Validation(predictors.values, LogisticGrid(), folds, strata=strata)

    (scores,), (selected_shares,) = validation.held_out_scores(is_case[None])
    found, model = validation.accuracies(is_case, scores), validation.final_model(is_case)
    shuffler = plan_shuffles(selection, classes, folds, options.hold_out)
    chunks = seeded_chunks(options.permutations, options.seed, _SHUFFLES_A_TASK)
    shuffled = np.concatenate(
        [[], *selection.spread(shuffled_accuracies, [(validation, shuffler, *c) for c in chunks])]
    )
    record: dict[str, Any] = {
        "label": classes.column,
        "case_label": classes.names[0],
        "control_label": classes.names[1],
        "model": options.model,
        "feature_set": options.features,
        **found,
        "p_value": permutation_p(float(found["balanced_accuracy"]), shuffled),
        "permutations": len(shuffled),
        "shuffled_accuracy": shuffled.mean() if len(shuffled) else np.nan,
        "case_count": is_case.sum(),
        "control_count": (~is_case).sum(),
        "subject_count": folds.subjects.max() + 1,
        "fold_count": folds.outer.max() + 1,
        "cost": float(model.setting["cost"]),
        "epsilon": float(model.setting.get("epsilon", np.nan)),
        "intercept": model.intercept,
        "count_unit": predictors.count_unit,
        "coverage": (predictors.profiles and predictors.profiles.common_coverage) or np.nan,
    }
    features = predictors.names.assign(
        weight=model.weights,
        selected_share=selected_shares,
        feature_mean=model.scaling.mean,
        feature_scale=model.scaling.scale,
    )
    _note_result(selection, record, features, shuffler)
    baselines = _baselines(selection, predictors, validation, is_case, options)
    tables = {
        "classifications": pd.DataFrame([record]),
        "classification_predictions": selection.keys.assign(
            fold=folds.outer + 1,
            actual=classes.named(is_case),
            predicted=classes.named(scores > 0),
            score=scores,
            is_correct=(scores > 0) == is_case,
        ),
        "classification_features": features,
        "classification_baselines": baselines,
        "classification_permutations": pd.DataFrame(
            {"permutation": np.arange(len(shuffled)) + 1, "balanced_accuracy": shuffled}
        ),
    }
    alone = [{"features": f"{row['index_name']} alone", **row} for row in baselines.to_dict("records")]
    summary = pd.DataFrame([{"features": options.features, **record}, *alone], columns=["features", *found, "p_value"])
    return Findings(tables, summary, predictors.depth)


def _read_testable(selection: Selection, classes: Classes, options: ClassifyOptions) -> Predictors:
    """Losing shallow samples can leave a study untestable. It then goes too, and the rest are read again."""
    leave_out_untestable(selection, classes, options)
    while True:
        start = len(selection.notes)
        predictors = read_predictors(selection, options, classes.of(selection))
        of_reading = slice(start, len(selection.notes))
        if not leave_out_untestable(selection, classes, options):
            return predictors
        del selection.notes[of_reading]


def _note_result(selection: Selection, record: dict[str, Any], features: pd.DataFrame, shuffler: Shuffler) -> None:
    notes, count = selection.notes, record["permutations"]
    notes.append(f"Balanced accuracy on held-out samples: {record['balanced_accuracy']:.1%}.")
    if count:
        how = "within each subject" if shuffler.scheme == "within_subjects" else "of subjects within study"
        notes.append(
            f"{count:,} shuffles {how} average {record['shuffled_accuracy']:.1%}; p = {record['p_value']:.3g}."
        )
        warn_of_few_labellings(selection, shuffler)
    if record["model"] == "psvm":
        chosen = features[features["weight"] != 0].sort_values("weight", key=abs, ascending=False, kind="stable")
        names = some_of(list(chosen["feature"])) if len(chosen) else "no feature, since none helped"
        notes.append(f"The stored model uses {names}.")


def _baselines(
    selection: Selection, predictors: Predictors, validation: Validation, is_case: Mask, options: ClassifyOptions
) -> pd.DataFrame:
    profiles = predictors.profiles or _profiles_beside_usage(selection)
    rows = []
    if profiles:
        values: Floats = profiles.at(list(INDICES.values())).diversity
        for (name, alpha), index in zip(INDICES.items(), values.T, strict=True):
            alone = replace(validation, floor=0, features=(index if options.log is False else np.log(index))[:, None])
            scores = alone.held_out_scores(is_case[None])[0][0]
            rows.append({"index_name": name, "alpha": alpha, **alone.accuracies(is_case, scores)})
    return pd.DataFrame(rows, columns=["index_name", "alpha", "balanced_accuracy", "sensitivity", "specificity"])


def _profiles_beside_usage(selection: Selection) -> Profiles | None:
    """The same samples must be compared, so none is left out, and the shallowest sets the depth."""
    if selection.samples["abundance"].isna().any() or selection.samples["count_unit"].nunique() > 1:
        selection.notes.append("There are no single indices to compare with: they need abundances in one unit.")
        return None
    spectra = included(selection, read_spectra(selection, selection.clone_spectra))
    return Profiles(spectra, np.full(len(spectra), float(min(each.depth for each in spectra))), np.zeros(0))
