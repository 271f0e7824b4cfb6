"""Nested cross-validation for many labellings at once. Scaling and settings never see the held-out samples."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from airrhouse.warehouse.stats.classifiers import Grid, Labels, Scaling, class_weights
from airrhouse.warehouse.stats.permutations import Codes, Shuffler
from airrhouse.warehouse.stats.rarefaction import Floats

Mask = NDArray[np.bool_]
# The paper drops a setting when more inner models than this have too many features.
_MOST_OVERSIZED = 3


@dataclass(frozen=True)
class Folds:
    """For each sample, its subject and the outer and inner fold that hold it out. Inner folds keep subjects whole."""

    subjects: Codes
    outer: Codes
    inner: Codes

    @property
    def trainings(self) -> Mask:
        """Outer folds x samples. No sample of a held-out subject trains, even one that lies in another fold."""
        folds = range(self.outer.max() + 1)
        return np.array([~np.isin(self.subjects, self.subjects[self.outer == fold]) for fold in folds])


@dataclass(frozen=True)
class Model:
    setting: dict[str, float]
    scaling: Scaling
    weights: Floats
    intercept: float


@dataclass(frozen=True)
class Validation:
    features: Floats
    grid: Grid
    folds: Folds
    most_features: int | None = None
    # Each sample's study. The classes are then compared inside studies, both to fit and to score.
    strata: Codes | None = None
    # A model ignores the features whose mean square over its training samples is under this.
    floor: float = 0

    def held_out_scores(self, labels: Labels) -> tuple[Floats, Floats]:
        """Return labellings x samples of scores, and labellings x features of the share of folds that chose each."""
        trainings, each = self.folds.trainings, np.arange(len(labels))
        chosen = self._choose(labels, trainings)
        scores, times_chosen = np.empty(labels.shape), np.zeros((len(labels), self.features.shape[1]))
        for fold, is_training in enumerate(trainings):
            scaling, weights, intercepts = self._fit(labels, is_training)
            best, is_held_out = weights[each, chosen[fold]], self.folds.outer == fold
            scores[:, is_held_out] = best @ scaling(self.features[is_held_out]).T + intercepts[each, chosen[fold], None]
            times_chosen += best != 0
        return scores, times_chosen / len(trainings)

    def final_model(self, is_case: Mask) -> Model:
        """Return the model of all samples, with the setting that cross-validation on all of them chooses."""
        everyone = np.ones(len(is_case), bool)
        chosen = self._choose(is_case[None], everyone[None])[0, 0]
        scaling, weights, intercepts = self._fit(is_case[None], everyone)
        return Model(self.grid.settings[chosen], scaling, weights[0, chosen], float(intercepts[0, chosen]))

    def accuracies(self, labels: Labels, scores: Floats) -> dict[str, Floats]:
        """Return balanced accuracy, sensitivity and specificity, along the last axis."""
        # Whole weights keep the figures of a single study exact.
        weights = np.ones(labels.shape) if self.strata is None else class_weights(labels, self.strata)
        is_right = (scores > 0) == labels
        sensitivity, specificity = (np.average(is_right, -1, weights * each) for each in (labels, ~labels))
        return {
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "sensitivity": sensitivity,
            "specificity": specificity,
        }

    def _strata_of(self, is_member: Mask) -> Codes | None:
        return None if self.strata is None else self.strata[is_member]

    def _fit(self, labels: Labels, is_training: Mask) -> tuple[Scaling, Floats, Floats]:
        training = self.features[is_training]
        scaling = Scaling.of(training, self.floor)
        weights, intercepts = self.grid.fit(scaling(training), labels[:, is_training], self._strata_of(is_training))
        return scaling, weights, intercepts

    def _choose(self, labels: Labels, trainings: Mask) -> NDArray[np.intp]:
        """Return training sets x labellings: the setting with the best balanced accuracy in the inner loop."""
        shape = (len(trainings), len(labels), len(self.grid.settings))
        accuracy, oversized = np.zeros(shape), np.zeros(shape, int)
        models = np.zeros(len(trainings), int)
        worth = [class_weights(labels[:, each], self._strata_of(each)) for each in trainings]
        for mask, served in self._inner_fits(trainings).items():
            is_training = np.frombuffer(mask, bool)
            scaling, weights, intercepts = self._fit(labels, is_training)
            models[served] += 1
            if self.most_features and weights.shape[2] > self.most_features:
                oversized[served] += np.count_nonzero(weights, axis=2) > self.most_features
            for outer in served:
                is_tested = trainings[outer] & ~is_training
                scores = weights @ scaling(self.features[is_tested]).T + intercepts[:, :, None]
                is_right = (scores > 0) == labels[:, None, is_tested]
                accuracy[outer] += (is_right * worth[outer][:, None, is_tested[trainings[outer]]]).sum(axis=2)
        # With few inner folds, the paper's rule would let every setting through. If none passes, the simplest is used.
        is_allowed = oversized <= np.clip((models - 1) // 2, 0, _MOST_OVERSIZED)[:, None, None]
        return np.asarray(np.where(is_allowed, accuracy.round(9), -1).argmax(axis=2))

    def _inner_fits(self, trainings: Mask) -> dict[bytes, list[int]]:
        """Return each inner training set once, with the outer folds it serves: without A then B is without B then A."""
        served = defaultdict(list)
        for outer, is_training in enumerate(trainings):
            for inner in np.unique(self.folds.inner[is_training]):
                if (rest := is_training & (self.folds.inner != inner)).any():
                    served[rest.tobytes()].append(outer)
        return served


def shuffled_accuracies(task: tuple[Validation, Shuffler, int, np.random.Generator]) -> Floats:
    """Run the whole nested validation on each of some shuffles."""
    validation, shuffler, count, generator = task
    labels = shuffler.shuffles(count, generator)
    return validation.accuracies(labels, validation.held_out_scores(labels)[0])["balanced_accuracy"]
