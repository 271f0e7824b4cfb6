"""Results of `classify` and `predict`."""

from functools import partial

from airrhouse.warehouse.storage.schema import columns as c

_score = partial(c.number, "score", "The classifier's output. Above 0 predicts a case.")
_predicted = partial(c.text, "predicted", "The predicted class: case_label or control_label of classifications.")
_WEIGHTING = "It is taken inside each study, and a study weighs cases x controls / samples. The preset weighs nothing."


def _accuracies() -> list[c.Column]:
    return [
        c.number("balanced_accuracy", "The mean of sensitivity and specificity, over held-out samples."),
        c.number("sensitivity", f"The share of held-out cases that were predicted as cases. {_WEIGHTING}"),
        c.number("specificity", f"The share of held-out controls that were predicted as controls. {_WEIGHTING}"),
    ]


c.table(
    "classifications",
    "One row per classifier: its accuracy under nested cross-validation, and the model then fitted to all samples.",
    c.analysis(),
    c.text("label", "The column of samples that it predicts."),
    c.text("case_label", "The value that counts as a case. Several are joined by ' or '."),
    c.text("control_label", "The value that counts as a control. Several are joined by ' or '."),
    c.text("model", "psvm or logistic."),
    c.text("feature_set", "diversity, evenness or vj_usage."),
    *_accuracies(),
    c.number("p_value", "The share of labellings, shuffled or real, with a balanced accuracy at least as high."),
    c.count("permutations", "The number of shuffles."),
    c.number("shuffled_accuracy", "The mean balanced accuracy of the shuffles: what chance, or study alone, gives."),
    c.count("case_count", "The number of samples that are cases."),
    c.count("control_count", "The number of samples that are controls."),
    c.count("subject_count", "The number of subjects."),
    c.count("fold_count", "The number of outer folds."),
    c.number("cost", "The stored model's C: P-SVM's cap on each weight, or the inverse of the logistic penalty."),
    c.number("epsilon", "The stored P-SVM's penalty on the weights. NULL for logistic regression."),
    c.number("intercept", "The stored model's score when every feature is at its mean."),
    c.text("count_unit", "What the depth counts. NULL if the samples were taken as observed."),
    c.number("coverage", "The coverage that samples were compared at, under --coverage."),
)
c.table(
    "classification_predictions",
    "One row per sample of a classifier, predicted by a model that never saw its subject.",
    c.analysis(),
    *c.key(),
    c.integer("fold", "The outer fold that held it out, from 1."),
    c.text("actual", "Its class: case_label or control_label of classifications."),
    _predicted(),
    _score(),
    c.flag("is_correct", "Whether the prediction is right."),
)
c.table(
    "classification_features",
    "One row per feature of a classifier. A score is intercept + sum(weight * (value - feature_mean) / feature_scale).",
    c.analysis(),
    c.text("feature", "The Hill order, as in 'alpha 0.2', or the V-J pair."),
    c.alpha(),
    c.number("weight", "Its weight in the stored model. 0 if it was not chosen."),
    c.number("selected_share", "The share of outer folds whose model chose it."),
    c.number("feature_mean", "Its mean over the samples, after any logarithm or square root."),
    c.number("feature_scale", "The Euclidean norm of its centred values; 1 if it is constant."),
)
c.table(
    "classification_baselines",
    "One row per classifier and single diversity index, put through the same model and folds.",
    c.analysis(),
    c.text("index_name", "richness, shannon, simpson or berger_parker."),
    c.alpha(),
    *_accuracies(),
)
c.table(
    "classification_permutations",
    "One row per shuffle of a classifier's labels.",
    c.analysis(),
    c.integer("permutation", "The shuffle, from 1."),
    c.number("balanced_accuracy", "What the whole nested cross-validation gives with these labels."),
)
c.table(
    "predictions",
    "One row per sample that `predict` scored with a stored classifier.",
    c.analysis(),
    *c.key(),
    _predicted(),
    _score(),
    c.flag("is_new", "Whether the classifier was made without this sample's subject. If not, the score is no test."),
)
