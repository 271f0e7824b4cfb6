"""Where pairs of curves cross, and the two curves of a repertoire that Greiff et al. 2015 compare (their Fig. 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from airrhouse.warehouse.stats.rarefaction import Floats

# Curves that are this close touch, and cross only if they then part the other way.
_TOUCHING = 1e-9
_WHOLE_RANKS = 1000
# Clone sizes, rising, and the number of clones of each, which need not be whole.
Expected = tuple[Floats, Floats]


@dataclass(frozen=True)
class Crossings:
    """One value per pair of curves, in the order of ``np.triu_indices``."""

    counts: NDArray[np.intp]
    # Where the first crossing lies, between two points of the grid. NaN if there is none.
    places: Floats
    starts_higher: NDArray[np.bool_]


def do_cross(curves: Floats) -> NDArray[np.bool_]:
    """Return for each pair of rows whether each is somewhere above the other."""
    gaps = (curves[at] - curves[at + 1 :] for at in range(len(curves)))
    return np.concatenate([(gap.max(axis=1) > _TOUCHING) & (gap.min(axis=1) < -_TOUCHING) for gap in gaps])


def crossings(curves: Floats, grid: Floats) -> Crossings:
    """Find the crossings of each pair of rows, taking curves as straight between the points of the grid.

    >>> crossings(np.array([[0.0, 1, 2], [0, 2, 1]]), np.array([0.0, 1, 2])).places.tolist()
    [1.5]
    """
    parts = [_sign_changes(curves[at] - curves[at + 1 :], grid) for at in range(len(curves))]
    return Crossings(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def _sign_changes(gaps: Floats, grid: Floats) -> tuple[NDArray[np.intp], Floats, NDArray[np.bool_]]:
    pairs, points = np.nonzero(np.abs(gaps) > _TOUCHING)
    apart = gaps[pairs, points]
    changes = np.flatnonzero((pairs[1:] == pairs[:-1]) & ((apart[1:] > 0) != (apart[:-1] > 0)))
    crossing, first = np.unique(pairs[changes], return_index=True)
    before, after = changes[first], changes[first] + 1
    share = apart[before] / (apart[before] - apart[after])
    places, starts_higher = np.full(len(gaps), np.nan), np.zeros(len(gaps), bool)
    places[crossing] = grid[points[before]] + share * (grid[points[after]] - grid[points[before]])
    starts_higher[crossing] = apart[before] > 0
    return np.bincount(pairs[changes], minlength=len(gaps)), places, starts_higher


def fine_orders(alphas: Floats) -> Floats:
    """Return a grid over the same range that places a crossing to about three decimals."""
    finite = alphas[np.isfinite(alphas)]
    between = np.expm1(np.linspace(np.log1p(finite[0]), np.log1p(finite[-1]), 200))[1:-1] if len(finite) else finite
    return np.union1d(np.round(between, 3).clip(alphas[0], alphas[-1]), alphas)


def cumulative_frequencies(spectra: Sequence[Expected]) -> tuple[Floats, Floats]:
    """Return samples x ranks, the share of abundance in the largest clones, and the ranks.

    Every rank up to 1,000 is there, and beyond that they grow by 1%, so that the cost hardly follows richness.
    """
    most = np.ceil(max(counts.sum() for _, counts in spectra) - _TOUCHING)
    sparse = np.round(_WHOLE_RANKS * 1.01 ** np.arange(np.log(most / _WHOLE_RANKS) / np.log(1.01)))
    ranks = np.unique(np.r_[np.arange(1, min(most, _WHOLE_RANKS)), sparse, most])
    curves = np.empty((len(spectra), len(ranks)))
    for at, (sizes, counts) in enumerate(spectra):
        clones, abundance = (np.r_[0, np.cumsum(each[::-1])] for each in (counts, sizes * counts))
        curves[at] = np.interp(ranks, clones, abundance / abundance[-1])
    return curves, ranks
