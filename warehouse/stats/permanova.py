"""PERMANOVA on Euclidean distances (Anderson 2001), and its companion test of unequal spread (Anderson 2006).

A term is categories or numbers: an array of floats is fitted as a trend, and any other array as categories.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from airrhouse.warehouse.stats.permutations import Shuffler, codes_of, permutation_p, seeded_chunks

Matrix = NDArray[np.float64]
_NEGLIGIBLE = 1e-9
# Shuffles are fitted several at a time, as many as keep their sums in the processor's cache.
_SUMS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Effect:
    """A term's effect after allowing for the others, as vegan's ``adonis2(by = "margin")`` gives it.

    ``r_squared`` is a share of the total variance. NaN marks what the design or the data leave undefined.
    """

    r_squared: float
    f_statistic: float
    degrees_of_freedom: int
    residual_degrees_of_freedom: int
    p_value: float = float("nan")


def is_trend(term: NDArray[Any]) -> bool:
    return term.dtype.kind == "f"


def _columns(labellings: NDArray[Any]) -> Any:
    """Return each labelling of the samples as orthonormal rows, one labelling under another.

    The labellings have the same levels. Categories are sparse, so that many cost no more than few.
    """
    count, samples = labellings.shape
    if is_trend(labellings):
        centred = labellings - labellings.mean(axis=1, keepdims=True)
        return centred / np.linalg.norm(centred, axis=1, keepdims=True) if np.ptp(labellings) else centred[:0]
    levels = np.unique(labellings[0])
    rows = (np.searchsorted(levels, labellings.T) + len(levels) * np.arange(count)).ravel()
    weights = np.bincount(rows)[rows] ** -0.5
    return sparse.csc_array((weights, rows, count * np.arange(samples + 1)), (count * len(levels), samples))


def basis_of(terms: Sequence[ArrayLike], samples: int) -> Matrix:
    """Return orthonormal columns that span an intercept and these terms."""
    blocks = [sparse.csr_array(_columns(np.asarray(term)[None])).toarray() for term in terms]
    left, singular, _ = np.linalg.svd(np.vstack([np.full((1, samples), samples**-0.5), *blocks]).T, full_matrices=False)
    return left[:, singular > _NEGLIGIBLE]


@dataclass(frozen=True)
class _Reduced:
    """The model without the term under test."""

    basis: Matrix
    residuals: Matrix
    total: float
    left: float

    def effect_of(self, term: NDArray[Any]) -> Effect:
        return self.effects_of(term[None])[0]

    def effects_of(self, labellings: NDArray[Any]) -> list[Effect]:
        columns = _columns(labellings)
        shape = len(labellings), columns.shape[0] // len(labellings)
        sums, shared = ((columns @ each).reshape(*shape, each.shape[1]) for each in (self.residuals, self.basis))
        # Directions that the term shares with the rest of the model are stretched, or dropped if wholly shared.
        directions, cosines, _ = np.linalg.svd(shared, full_matrices=False)
        free = 1 - cosines**2
        is_free = free > _NEGLIGIBLE
        along = np.square(directions.transpose(0, 2, 1) @ sums).sum(axis=2)
        explained = np.einsum("ijk,ijk->i", sums, sums) + (along * (1 / np.where(is_free, free, 1) - 1)).sum(axis=1)
        return list(map(self._effect, explained.tolist(), (shape[1] - (~is_free).sum(axis=1)).tolist()))

    def _effect(self, explained: float, degrees: int) -> Effect:
        residual_degrees = len(self.basis) - self.basis.shape[1] - degrees
        if not degrees or not self.total:
            return Effect(np.nan, np.nan, degrees, residual_degrees)
        unexplained = self.left - explained
        if not residual_degrees or self.left < _NEGLIGIBLE * self.total:
            statistic = np.nan
        elif unexplained < _NEGLIGIBLE * self.left:
            statistic = np.inf
        else:
            statistic = explained / degrees / (unexplained / residual_degrees)
        return Effect(explained / self.total, statistic, degrees, residual_degrees)


def _reduced(features: ArrayLike, allowing_for: Sequence[ArrayLike]) -> _Reduced:
    values = np.asarray(features, np.float64)
    values = values.reshape(len(values), -1)
    centred = values - values.mean(axis=0)
    total = float(np.vdot(centred, centred))
    if total <= _NEGLIGIBLE**2 * np.vdot(values, values):
        total = 0
    if centred.shape[1] > len(centred):
        # The same distances in fewer columns.
        centred = np.asarray(np.linalg.qr(centred.T, mode="r")).T
    basis = basis_of(allowing_for, len(centred))
    residuals = np.ascontiguousarray(centred - basis @ (basis.T @ centred))
    return _Reduced(basis, residuals, total, float(np.vdot(residuals, residuals)))


def variance_explained(features: ArrayLike, term: ArrayLike, allowing_for: Sequence[ArrayLike] = ()) -> Effect:
    """Return a term's effect on samples (rows), without a test.

    >>> round(variance_explained([1, 3, 5, 7], ["a", "a", "b", "b"]).r_squared, 6)
    0.8
    """
    return _reduced(features, allowing_for).effect_of(np.asarray(term))


def _shuffled_statistics(task: tuple[_Reduced, Shuffler, int, np.random.Generator]) -> list[float]:
    model, shuffler, count, generator = task
    labellings = shuffler.shuffles(count, generator)
    levels = 1 if is_trend(labellings) else len(np.unique(labellings[0]))
    step = 1 + _SUMS_AT_ONCE // (levels * (model.residuals.shape[1] + model.basis.shape[1]))
    return [each.f_statistic for at in range(0, count, step) for each in model.effects_of(labellings[at : at + step])]


def permanova(
    features: ArrayLike,
    shuffler: Shuffler,
    permutations: int,
    seed: int,
    allowing_for: Sequence[ArrayLike] = (),
    spread: Callable[..., Any] = map,
) -> Effect:
    """Test the shuffler's labels. The test is exact when the terms allowed for are also the shuffler's strata."""
    model = _reduced(features, allowing_for)
    effect = model.effect_of(shuffler.labels[shuffler.unit_of])
    if np.isnan(effect.f_statistic):
        return effect
    tasks = [(model, shuffler, *chunk) for chunk in seeded_chunks(permutations, seed)]
    shuffled = [statistic for chunk in spread(_shuffled_statistics, tasks) for statistic in chunk]
    return replace(effect, p_value=permutation_p(effect.f_statistic, shuffled))


def distances_to_centroid(features: ArrayLike, labels: ArrayLike, allowing_for: Sequence[ArrayLike] = ()) -> Matrix:
    """Return how far each sample is from its group's centre. A PERMANOVA of these is the test of unequal spread.

    Small groups sit closer to their own centre, which is corrected as in vegan's ``betadisper(bias.adjust = TRUE)``.
    A sample that is alone in its group gets NaN.
    """
    model = _reduced(features, [codes_of(labels), *allowing_for])
    freedom = 1 - np.square(model.basis).sum(axis=1)
    distances: Matrix = np.linalg.norm(model.residuals, axis=1)
    return distances / np.sqrt(np.where(freedom > _NEGLIGIBLE, freedom, np.nan))
