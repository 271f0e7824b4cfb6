"""The solvers and the nested loop, against scikit-learn, scipy and plain loops."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.estimator_checks import check_estimator

from airrhouse.warehouse.stats.classifiers import LogisticGrid, PsvmGrid, Scaling
from airrhouse.warehouse.stats.estimators import PSVM
from airrhouse.warehouse.stats.hill import ALPHAS, hill_numbers
from airrhouse.warehouse.stats.nested import Folds, Validation
from airrhouse.warehouse.stats.permutations import shuffler


def problem(samples, features, seed=0):
    generator = np.random.default_rng(seed)
    is_case = generator.permutation(np.arange(samples) < 0.4 * samples)
    return generator.normal(size=(samples, features)) + is_case[:, None] * generator.random(features), is_case


def unit_norm(features):
    centred = features - features.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0)


def test_psvm_is_the_lasso_without_a_cap():
    features, is_case = problem(30, 8)
    lasso = Lasso(0.7 / 30, tol=1e-12).fit(unit_norm(features), 2.0 * is_case - 1)
    model = PSVM(C=np.inf, epsilon=0.7).fit(features, is_case)
    assert 0 < np.count_nonzero(model.weights_) < 8
    assert model.decision_function(features) == pytest.approx(lasso.predict(unit_norm(features)))


def test_psvm_with_a_cap_is_the_bounded_minimum():
    features, is_case = problem(30, 8)
    both_signs, targets = np.c_[unit_norm(features), -unit_norm(features)], 2.0 * is_case - 1

    def loss(parts):
        residuals = both_signs @ parts - targets
        return residuals @ residuals / 2 + 0.25 * parts.sum(), both_signs.T @ residuals + 0.25

    parts = minimize(loss, np.zeros(16), jac=True, bounds=[(0, 1)] * 16, tol=1e-14).x
    assert parts.max() == 1
    assert PSVM(C=1, epsilon=0.25).fit(features, is_case).weights_ == pytest.approx(parts[:8] - parts[8:], abs=1e-5)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(3, 40), st.sampled_from(["profiles", "wide", "repeated"]))
def test_every_solution_on_the_grid_is_optimal_however_collinear_the_features(seed, samples, kind):
    features, is_case = problem(samples, 60, seed)
    if kind == "profiles":
        features = np.array([hill_numbers(np.exp(each), np.ones(60), ALPHAS) for each in features])
    elif kind == "repeated":
        features = np.c_[np.tile(features[:, :3].round(), 4), np.ones(samples)]
    scaled, grid = Scaling.of(features)(features), PsvmGrid(False)
    for setting, weights in zip(grid.settings, grid.fit(scaled, is_case[None])[0][0], strict=True):
        # At the optimum, and only there, a step of coordinate descent moves nothing.
        free = weights + scaled.T @ (2.0 * is_case - 1 - scaled @ weights)
        step = np.sign(free) * np.clip(np.abs(free) - setting["epsilon"], 0, setting["cost"])
        assert np.abs(step - weights).max() < 1e-7


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_psvm_passes_scikit_learns_checks():
    assert "passed" in {each["status"] for each in check_estimator(PSVM())}


@pytest.mark.parametrize("shape", [(30, 5), (40, 100)])
def test_logistic_regression_is_scikit_learns(shape):
    features, is_case = problem(*shape)
    labels, grid = np.array([is_case, np.roll(is_case, 1)]), LogisticGrid()
    weights, intercepts = grid.fit(unit_norm(features), labels)
    for at, cost in enumerate(grid.costs):
        for labelling, label in enumerate(labels):
            model = LogisticRegression(C=cost, class_weight="balanced", solver="newton-cholesky", tol=1e-10)
            model.fit(unit_norm(features), label)
            assert weights[labelling, at] == pytest.approx(model.coef_[0], abs=1e-3)
            assert intercepts[labelling, at] == pytest.approx(model.intercept_[0], abs=1e-3)


@pytest.mark.parametrize("is_balanced", [False, True])
def test_nested_validation_equals_plain_loops_over_subjects(is_balanced):
    subjects = np.array([0, 0, 1, 2, 2, 2, 3, 4, 5, 5, 6])
    is_case = subjects % 2 == 1
    features = problem(len(subjects), 4)[0] + is_case[:, None] * [2, 1, 0, 0]
    grid = PsvmGrid(is_balanced, (2, 1, 0.25), (5, 1))

    def scores_of(training, tested, setting):
        model = PSVM(setting["cost"], setting["epsilon"], is_balanced).fit(features[training], is_case[training])
        return model.decision_function(features[tested])

    def inner_accuracy(training, setting):
        scores = [
            scores_of(training & (subjects != out), subjects == out, setting) for out in np.unique(subjects[training])
        ]
        return round(balanced_accuracy_score(is_case[training], np.concatenate(scores) > 0), 9)

    chosen = [max(grid.settings, key=lambda each: inner_accuracy(subjects != out, each)) for out in range(7)]
    expected = np.concatenate([scores_of(subjects != out, subjects == out, chosen[out]) for out in range(7)])
    assert len({str(each) for each in chosen}) > 1
    validation = Validation(features, grid, Folds(subjects, subjects, subjects))
    assert validation.held_out_scores(np.array([np.roll(is_case, 3), is_case]))[0][1] == pytest.approx(expected)


@pytest.mark.parametrize("grid", [PsvmGrid(True), LogisticGrid()])
def test_the_study_earns_nothing_and_hides_no_effect(grid):
    generator, studies, each = np.random.default_rng(0), np.repeat([0, 1], 10), np.arange(20)
    is_case = each % 10 < np.where(studies, 3, 7)
    found = []
    for features in generator.normal(size=(6, 20, 3)) + 10 * studies[:, None] * [1, 1, 0]:
        validation = Validation(features, grid, Folds(each, each % 5, each % 5), strata=studies)
        labels = shuffler(is_case, each, studies).shuffles(30, generator)
        found.append(validation.accuracies(labels, validation.held_out_scores(labels)[0])["balanced_accuracy"])
    # Without strata this is 0.6 or more. The mean has a standard error near 0.012.
    assert np.mean(found) == pytest.approx(0.5, abs=0.04)
    assert validation.accuracies(is_case, 0.5 - studies)["balanced_accuracy"] == pytest.approx(0.5)
    planted = replace(validation, features=features + is_case[:, None] * [0, 0, 6])
    assert planted.accuracies(is_case, planted.held_out_scores(is_case[None])[0][0])["balanced_accuracy"] > 0.9


def test_studies_count_by_their_mantel_haenszel_weights():
    studies, is_case = np.array([0, 0, 1, 1, 1, 1]), np.array([1, 0, 1, 0, 0, 0], bool)
    validation = Validation(np.zeros((6, 1)), LogisticGrid(), Folds(*[np.arange(6)] * 3), strata=studies)
    # The studies weigh 1 x 1 / 2 and 1 x 3 / 4, or 0.4 and 0.6. The second misses its case and one control.
    found = validation.accuracies(is_case, np.array([1, -1, -1, 1, -1, -1]))
    assert [found["sensitivity"], found["specificity"]] == pytest.approx([0.4, 0.4 + 0.6 * 2 / 3])


def test_a_held_out_subjects_label_never_reaches_its_score():
    features, is_case = problem(12, 5)
    each = np.arange(12)
    for grid in (PsvmGrid(True), LogisticGrid()):
        scores = Validation(features, grid, Folds(each, each, each)).held_out_scores(
            is_case ^ np.eye(13, 12, dtype=bool)
        )[0]
        assert np.diag(scores) == pytest.approx(scores[-1])
        assert scores[0] != pytest.approx(scores[-1])


@pytest.mark.parametrize("fold_count", [3, 10])
def test_the_cap_on_features_holds_and_unfinished_models_change_nothing(fold_count):
    features, is_case = problem(60, 80)
    folds = Folds(np.arange(60), *[np.arange(60) % fold_count] * 2)
    labels = np.array([is_case, np.roll(is_case, 1), np.roll(is_case, 2)])
    free, capped, quick = (
        Validation(features, PsvmGrid(True, give_up_at=limit), folds, most)
        for most, limit in ((None, None), (8, None), (8, 28))
    )
    free_count, capped_count = (each.held_out_scores(labels)[1][0].sum() for each in (free, capped))
    assert free_count > 12 > capped_count
    assert quick.held_out_scores(labels)[0] == pytest.approx(capped.held_out_scores(labels)[0])
