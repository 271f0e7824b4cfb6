"""The lasso with a cap on each weight, which is P-SVM's problem, solved exactly and millions of times over.

    minimise  |y - Ka|^2 / 2 + epsilon * |a|_1    subject to  -C <= a_j <= C

Hill orders are so nearly collinear that coordinate descent crawls. An active-set method does not: it solves for the
few weights that are strictly between 0 and the cap, and moves down the path of epsilon from one solution to the next.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from airrhouse.warehouse.stats.rarefaction import Floats

Function = TypeVar("Function", bound=Callable[..., object])
Places = NDArray[np.intp]
# Slopes and pivots below these are rounding error.
_FLAT_SLOPE, _FLAT_PIVOT = 1e-10, 1e-14
_MOST_STEPS = 100_000


def _compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:
        # There is nowhere to write the cache.
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def solve_grid(
    features: Floats, targets: Floats, epsilons: Floats, caps: Floats, give_up_at: int | None = None
) -> Floats:
    """Return weights as targets x epsilons x caps x features. Columns have norm 1 or 0, and both grids fall.

    Past the first epsilon, a model that reaches ``give_up_at`` free weights is left as it is, short of the optimum.
    """
    width = features.shape[1]
    weights = np.zeros((len(targets), len(epsilons), len(caps), width))
    # Rows of K'K are filled in when first needed, and shared by every target.
    gram, is_known = np.empty((width, width)), np.zeros(width, bool)
    features, limit = np.ascontiguousarray(features), give_up_at or width + 1
    _solve_all(features, gram, is_known, targets @ features, epsilons, caps, limit, weights)
    return weights


@_compiled
def _solve_all(
    features: Floats,
    gram: Floats,
    is_known: NDArray[np.bool_],
    products: Floats,
    epsilons: Floats,
    caps: Floats,
    give_up_at: int,
    weights: Floats,
) -> None:
    width, most = features.shape[1], min(features.shape) + 1
    slopes, free, factor, move = np.empty(width), np.empty(most, np.intp), np.empty((most, most)), np.empty(most)
    for target in range(len(products)):
        for step in range(len(epsilons)):
            largest, limit = np.inf, give_up_at if step else width + 1
            for box in range(len(caps)):
                found = weights[target, step, box]
                # A solution that fits inside a smaller box is that box's solution too.
                if largest < caps[box]:
                    for j in range(width):
                        found[j] = weights[target, step, box - 1, j]
                    continue
                for j in range(width):
                    found[j] = weights[target, step - 1, box, j] if step else 0.0
                    slopes[j] = products[target, j]
                _solve(features, gram, is_known, epsilons[step], caps[box], limit, found, slopes, free, factor, move)
                largest = 0.0
                for j in range(width):
                    largest = max(largest, abs(found[j]))


@_compiled
def _solve(
    features: Floats,
    gram: Floats,
    is_known: NDArray[np.bool_],
    epsilon: float,
    cap: float,
    give_up_at: int,
    weights: Floats,
    slopes: Floats,
    free: Places,
    factor: Floats,
    move: Floats,
) -> None:
    """Improve ``weights`` until they are optimal. ``slopes`` comes in as K'y, and is kept at K'(y - Ka)."""
    count = 0
    for j in range(len(weights)):
        if weights[j] != 0:
            _subtract(slopes, gram, j, weights[j])
            if abs(weights[j]) < cap:
                free[count] = j
                count += 1
    factored, is_settled = 0, count == 0
    for _ in range(_MOST_STEPS):
        if count >= give_up_at:
            return
        _factorise(gram, free, factored, count, factor)
        factored = count
        if is_settled:
            # The free weights are optimal. Release the fixed one that gains most; they follow, so as to stay optimal.
            released, gain = _steepest(weights, slopes, epsilon, cap)
            if gain <= _FLAT_SLOPE:
                return
            _fill_gram(features, gram, is_known, released)
            direction = np.sign(slopes[released]) if weights[released] == 0 else -np.sign(weights[released])
            for at in range(count):
                move[at] = -direction * gram[released, free[at]]
            _back_substitute(factor, count, move)
            curvature = gram[released, released]
            for at in range(count):
                curvature += direction * move[at] * gram[released, free[at]]
            free[count], move[count] = released, direction
            count += 1
            # Without curvature the new column depends on the free ones, and the move lasts until one of them stops.
            length = gain / curvature if curvature > _FLAT_PIVOT and count < len(free) else np.inf
        else:
            for at in range(count):
                move[at] = slopes[free[at]] - epsilon * np.sign(weights[free[at]])
            _back_substitute(factor, count, move)
            length = 1.0
        stopped = _advance(gram, cap, weights, slopes, free, count, move, length)
        kept = 0
        for at in range(count):
            if 0 < abs(weights[free[at]]) < cap:
                free[kept] = free[at]
                kept += 1
            else:
                factored = min(factored, at)
        count, is_settled = kept, not stopped or kept == 0
    raise ArithmeticError("P-SVM did not converge.")


@_compiled
def _steepest(weights: Floats, slopes: Floats, epsilon: float, cap: float) -> tuple[int, float]:
    best, most = 0, 0.0
    for j in range(len(weights)):
        if weights[j] == 0:
            gain = abs(slopes[j]) - epsilon
        elif abs(weights[j]) == cap:
            gain = epsilon - np.sign(weights[j]) * slopes[j]
        else:
            continue
        if gain > most:
            best, most = j, gain
    return best, most


@_compiled
def _advance(
    gram: Floats, cap: float, weights: Floats, slopes: Floats, free: Places, count: int, move: Floats, length: float
) -> bool:
    """Go ``length`` along ``move``, or until a weight reaches 0 or the cap. Return whether one did."""
    first, its_end = -1, 0.0
    for at in range(count):
        weight = weights[free[at]]
        if move[at] != 0:
            end = 0.0 if weight * move[at] < 0 else cap * np.sign(move[at])
            if (end - weight) / move[at] <= length:
                first, its_end, length = at, end, (end - weight) / move[at]
    for at in range(count):
        j = free[at]
        moved = its_end if at == first else min(max(weights[j] + length * move[at], -cap), cap)
        _subtract(slopes, gram, j, moved - weights[j])
        weights[j] = moved
    return first >= 0


@_compiled
def _subtract(slopes: Floats, gram: Floats, row: int, times: float) -> None:
    for j in range(len(slopes)):
        slopes[j] -= times * gram[row, j]


@_compiled
def _fill_gram(features: Floats, gram: Floats, is_known: NDArray[np.bool_], row: int) -> None:
    if not is_known[row]:
        is_known[row] = True
        for j in range(len(gram)):
            gram[row, j] = 0
        for sample in range(len(features)):
            _subtract(gram[row], features, sample, -features[sample, row])


@_compiled
def _factorise(gram: Floats, free: Places, start: int, count: int, factor: Floats) -> None:
    """Bring the Cholesky factor of the free block up to date from row ``start``. Its diagonal is kept inverted."""
    for row in range(start, count):
        for column in range(row + 1):
            rest = gram[free[row], free[column]]
            for at in range(column):
                rest -= factor[row, at] * factor[column, at]
            factor[row, column] = rest * factor[column, column] if column < row else 1 / np.sqrt(max(rest, _FLAT_PIVOT))


@_compiled
def _back_substitute(factor: Floats, count: int, vector: Floats) -> None:
    for row in range(count):
        for at in range(row):
            vector[row] -= factor[row, at] * vector[at]
        vector[row] *= factor[row, row]
    for row in range(count - 1, -1, -1):
        for at in range(row + 1, count):
            vector[row] -= factor[at, row] * vector[at]
        vector[row] *= factor[row, row]
