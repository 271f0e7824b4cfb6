"""Linear classifiers that fit a whole grid of settings to many labellings at once."""

from dataclasses import dataclass
from itertools import product
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from airrhouse.warehouse.stats.permutations import Codes
from airrhouse.warehouse.stats.rarefaction import Floats

# One row per labelling, one column per sample: True for a case.
Labels = NDArray[np.bool_]
_MOST_SOLVED_DIRECTLY = 20


@dataclass(frozen=True)
class Scaling:
    """Centres each feature and gives it a Euclidean norm of 1 over the training samples, as P-SVM asks."""

    mean: Floats
    scale: Floats
    varies: NDArray[np.bool_]

    @classmethod
    def of(cls, features: Floats, floor: float = 0) -> Self:
        """A feature whose mean square is under ``floor`` is taken as constant."""
        mean = features.mean(axis=0)
        norm = np.linalg.norm(features - mean, axis=0)
        # Scaling up the rounding error of a constant feature would make a feature of it.
        varies = (norm > 1e-9 * np.abs(mean)) & (norm**2 / len(features) + mean**2 >= floor)
        return cls(mean, np.where(varies, norm, 1), varies)

    def __call__(self, features: Floats) -> Floats:
        return (features - self.mean) * (self.varies / self.scale)


class Grid(Protocol):
    @property
    def settings(self) -> list[dict[str, float]]:
        """The settings, simplest model first: the first of equally good ones is chosen."""

    def fit(self, scaled: Floats, labels: Labels, strata: Codes | None = None) -> tuple[Floats, Floats]:
        """Return weights as labellings x settings x features, and intercepts as labellings x settings.

        With ``strata``, such as studies, only differences between the classes of one stratum are learnt from.
        """


@dataclass(frozen=True)
class PsvmGrid:
    """The Potential Support Vector Machine (Hochreiter and Obermayer 2006), on the grid of Greiff et al. 2015.

    Its own intercept, the mean label, favours the larger class. Under leave-one-out that is always the class of the
    samples that were kept, so ``is_balanced`` puts the threshold midway between the classes' mean scores instead.
    """

    is_balanced: bool
    # Both fall.
    epsilons: tuple[float, ...] = (16, 8, 4, 2, 1, 0.5, 0.25, 0.125)
    costs: tuple[float, ...] = (17, 13, 9, 5, 1)
    # Models of this many features are the slowest by far. A caller that will pass over them need not finish them.
    give_up_at: int | None = None

    @property
    def settings(self) -> list[dict[str, float]]:
        return [{"epsilon": epsilon, "cost": cost} for epsilon, cost in product(self.epsilons, self.costs)]

    def fit(self, scaled: Floats, labels: Labels, strata: Codes | None = None) -> tuple[Floats, Floats]:
        # numba takes half a second to import, which logistic regression need not pay.
        from airrhouse.warehouse.stats.boxed_lasso import solve_grid

        targets = np.where(labels, 1.0, -1.0)
        # Less its stratum's mean, a target is uncorrelated with whatever only tells the strata apart.
        fitted = targets if strata is None else 2 * (labels - _case_shares(labels, strata))
        epsilons, costs = np.array(self.epsilons, float), np.array(self.costs, float)
        weights = solve_grid(scaled, fitted, epsilons, costs, self.give_up_at)
        weights = weights.reshape(len(labels), -1, scaled.shape[1])
        if not self.is_balanced:
            return weights, np.broadcast_to(targets.mean(axis=1)[:, None], weights.shape[:2])
        midpoints = class_weights(labels, strata) @ scaled
        return weights, _unless_one_class(labels, -(weights @ midpoints[:, :, None])[:, :, 0])


@dataclass(frozen=True)
class LogisticGrid:
    """Ridge logistic regression: scikit-learn's ``LogisticRegression(C, class_weight="balanced")``, in batches."""

    costs: tuple[float, ...] = (1, 10, 100, 1000)

    @property
    def settings(self) -> list[dict[str, float]]:
        return [{"cost": cost} for cost in self.costs]

    def fit(self, scaled: Floats, labels: Labels, strata: Codes | None = None) -> tuple[Floats, Floats]:
        # The weights lie in the span of the samples, which for a profile has few dimensions that matter.
        left, strengths, right = np.linalg.svd(scaled, full_matrices=False)
        rank = np.count_nonzero(strengths > 1e-6)
        design = np.c_[np.ones(len(scaled)), left[:, :rank] * strengths[:rank]]
        importance = len(scaled) * class_weights(labels, strata) * _has_both(labels)[:, None]
        found = np.zeros((len(labels), len(self.costs), rank + 1))
        for at, cost in enumerate(self.costs):
            found[:, at] = _newton(design, labels, importance, cost, found[:, max(at - 1, 0)])
        return found[:, :, 1:] @ right[:rank], _unless_one_class(labels, found[:, :, 0])


def _newton(design: Floats, labels: Labels, importance: Floats, cost: float, start: Floats) -> Floats:
    found, waiting = start.copy(), np.arange(len(labels))
    # The intercept's slight penalty only keeps the system solvable when there is one class.
    penalty = np.r_[1e-12, np.full(design.shape[1] - 1, 1 / cost)]
    solve = _direct_step if design.shape[1] <= _MOST_SOLVED_DIRECTLY else _conjugate_step
    for _ in range(200):
        chances = (1 + np.tanh(found[waiting] @ design.T / 2)) / 2
        gradient = (importance[waiting] * (chances - labels[waiting])) @ design + penalty * found[waiting]
        step = solve(design, importance[waiting] * chances * (1 - chances), penalty, gradient)
        # The loss is near enough to quadratic while no score moves far, so only long steps are shortened.
        reach = np.abs(step @ design.T).max(axis=1)
        found[waiting] -= step * np.where(reach > 1, np.log1p(reach) / np.maximum(reach, 1), 1)[:, None]
        waiting = waiting[reach > 1e-3]
        if not len(waiting):
            return found
    raise ArithmeticError("Logistic regression did not converge.")


def _direct_step(design: Floats, curvature: Floats, penalty: Floats, gradient: Floats) -> Floats:
    hessian = (design.T * curvature[:, None, :]) @ design + np.diag(penalty)
    return np.asarray(np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0], float)


def _conjugate_step(design: Floats, curvature: Floats, penalty: Floats, gradient: Floats) -> Floats:
    """Solve roughly, by conjugate gradients. The design's columns are orthogonal, so the Hessian is nearly diagonal."""
    diagonal = curvature @ design**2 + penalty
    step, rest, direction = np.zeros_like(gradient), gradient.copy(), gradient / diagonal
    size = first_size = np.vecdot(rest, direction)
    for _ in penalty:
        # A labelling that is done stands still, so its result never depends on the others in its batch.
        is_open = size > 1e-3 * first_size
        if not is_open.any():
            break
        pushed = (curvature * (direction @ design.T)) @ design + penalty * direction
        length = np.divide(size, np.vecdot(direction, pushed), out=np.zeros_like(size), where=is_open)[:, None]
        step += length * direction
        rest -= length * pushed
        scaled, before = rest / diagonal, size
        size = np.vecdot(rest, scaled)
        direction = scaled + np.divide(size, before, out=np.zeros_like(size), where=is_open)[:, None] * direction
    return step


def class_weights(labels: Labels, strata: Codes | None = None) -> Floats:
    """Return a weight for each sample, such that each class has a half in all.

    With ``strata``, the classes also weigh the same inside each stratum, so that knowing the stratum is no help.
    A stratum counts by cases x controls / samples, as in Mantel-Haenszel pooling: with one class, not at all.

    >>> class_weights(np.array([[True, False, False]])).tolist()
    [[0.5, 0.25, 0.25]]
    >>> class_weights(np.array([True, False, True, True]), np.array([0, 0, 1, 1])).tolist()
    [0.5, 0.5, 0.0, 0.0]
    """
    if strata is None:
        cases = labels.sum(axis=-1, keepdims=True)
        return np.asarray(0.5 / np.where(labels, cases, labels.shape[-1] - cases))
    weights = np.abs(labels - _case_shares(labels, strata))
    total = weights.sum(axis=-1, keepdims=True)
    return np.asarray(weights / np.where(total > 0, total, 1))


def _case_shares(labels: Labels, strata: Codes) -> Floats:
    """Return for each sample the share of cases in its stratum."""
    members = np.eye(strata.max() + 1)[strata]
    return np.asarray((labels @ members)[..., strata] / np.bincount(strata)[strata])


def _has_both(labels: Labels) -> NDArray[np.bool_]:
    return np.asarray(labels.any(axis=1) & ~labels.all(axis=1))


def _unless_one_class(labels: Labels, intercepts: Floats) -> Floats:
    """A model that saw one class predicts it."""
    return np.where(_has_both(labels)[:, None], intercepts, np.where(labels[:, :1], 1.0, -1.0))
