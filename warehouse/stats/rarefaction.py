"""Hill numbers at a smaller depth or coverage, from a clone-size spectrum and without random draws (Chao 2014)."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from airrhouse.warehouse.stats.draws import draw_without_replacement
from airrhouse.warehouse.stats.hill import hill_numbers

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


@dataclass(frozen=True)
class Spectrum:
    """``clone_counts[i]`` clones have size ``sizes[i]``. Sizes rise."""

    sizes: Counts
    clone_counts: Counts

    @classmethod
    def of(cls, abundances: ArrayLike) -> Self:
        counts = np.asarray(abundances, np.int64)
        return cls(*np.unique(counts[counts > 0], return_counts=True))

    @cached_property
    def depth(self) -> int:
        return int(self.sizes @ self.clone_counts)

    @property
    def richness(self) -> int:
        return int(self.clone_counts.sum())

    def clones_of_size(self, size: int) -> int:
        return int(self.clone_counts[self.sizes == size].sum())

    def drawn(self, depth: int, generator: np.random.Generator) -> Self:
        """Return the spectrum of one random subsample."""
        return self.of(draw_without_replacement(np.repeat(self.sizes, self.clone_counts), depth, 1, generator)[0])


class Thinning:
    """For each clone size, the chance of each number of copies among ``draws`` of ``total``, without replacement.

    Each size has a run of cells around its mean, wide enough that what lies outside is below rounding error, even
    when weighted by ``copies ** order``. So the cost follows the number of distinct sizes, and hardly the depth.
    """

    def __init__(self, sizes: Counts, total: int, draws: int, order: float) -> None:
        size, share = sizes.astype(float), draws / max(total, 1)
        reach = 8 * np.sqrt(size * share * (1 - share) * (1 - size / (total + 1))) + 25
        low = np.maximum(np.maximum(sizes - (total - draws), 0), (size * share - reach).astype(np.int64))
        self.high = np.minimum(np.minimum(sizes, draws), (size * share + reach + order).astype(np.int64))
        self.widths = self.high - low + 1
        self.starts = np.cumsum(self.widths) - self.widths
        copies = np.arange(self.widths.sum()) + self.per_cell(low - self.starts)

        # Ratios of neighbouring terms keep their precision at any depth, which differences of log-factorials do not.
        k, x = copies.astype(float), self.per_cell(size)
        steps = np.log((x - k + 1) * (draws - k + 1) / np.maximum(k * (total - x - draws + k), 1))
        steps[self.starts] = 0
        steps[self.starts[1:]] = -np.add.reduceat(steps, self.starts)[:-1]
        logs = np.cumsum(steps)
        weights = np.exp(logs - self.per_cell(np.maximum.reduceat(logs, self.starts)))
        self.chances: Floats = weights / self.per_cell(self.per_size(weights))

        # Number the distinct counts of copies without sorting: runs overlap, so only the gaps need closing.
        floor = np.minimum.accumulate(low[::-1])[::-1]
        gaps = np.maximum(floor - np.r_[0, np.maximum.accumulate(self.high)[:-1] + 1], 0)
        self.places: Counts = copies - np.repeat(np.cumsum(gaps), self.widths)
        self.copies = np.zeros(self.places.max() + 1)
        self.copies[self.places] = k

    def per_cell(self, of_sizes: NDArray[np.generic]) -> Floats:
        return np.repeat(of_sizes, self.widths)

    def per_size(self, of_cells: Floats) -> Floats:
        return np.add.reduceat(of_cells, self.starts)

    def expected_counts(self, clone_counts: Counts) -> Floats:
        """Return the expected number of clones with each number of ``copies``."""
        return np.asarray(np.bincount(self.places, self.chances * self.per_cell(clone_counts)), float)

    def expected_largest(self, clone_counts: Counts) -> float:
        """Return the expected size of the largest clone, taking the clones' sizes as independent."""
        running = np.cumsum(self.chances)
        above = np.clip(self.per_cell(running[self.starts + self.widths - 1]) - running, 0, 1 - 1e-16)
        log_none_above = np.bincount(self.places, np.log1p(-above) * self.per_cell(clone_counts))
        # Below the start of the largest size's run, some clone is surely larger.
        first = self.places[self.starts[-1]]
        return float(self.copies[first] - np.expm1(log_none_above[first:]).sum())


def highest_order(alphas: Floats) -> float:
    return float(alphas[np.isfinite(alphas)].max(initial=0))


def expected_spectrum(spectrum: Spectrum, depth: float) -> tuple[Floats, Floats]:
    """Return clone sizes, rising, and how many clones of each a subsample of the nearest whole depth should have."""
    thinning = Thinning(spectrum.sizes, spectrum.depth, round(depth), 0)
    is_seen = thinning.copies > 0
    return thinning.copies[is_seen], thinning.expected_counts(spectrum.clone_counts)[is_seen]


def rarefied_hill_numbers(spectrum: Spectrum, depth: float, alphas: ArrayLike) -> Floats:
    """Return the Hill numbers of the spectrum that a subsample of ``depth`` is expected to have, as iNEXT does.

    Between whole depths they are interpolated. At infinity that formula would give the largest clone that is
    possible, so the expected largest clone stands in. NaN for a depth that the sample does not reach.

    >>> rarefied_hill_numbers(Spectrum.of([50, 20, 10, 5, 3, 2, 2, 1, 1, 1, 1, 1]), 40, [0, 1, 2]).round(4).tolist()
    [8.1094, 4.2966, 2.9951]
    """
    orders, whole = np.asarray(alphas, float), int(depth)
    if not 1 <= depth <= spectrum.depth:
        return np.full(orders.shape, np.nan)
    if depth != whole:
        below, above = (rarefied_hill_numbers(spectrum, each, orders) for each in (whole, whole + 1))
        return below + (depth - whole) * (above - below)
    if depth == spectrum.depth:
        return hill_numbers(spectrum.sizes, spectrum.clone_counts, orders)
    thinning = Thinning(spectrum.sizes, spectrum.depth, whole, highest_order(orders))
    diversity = hill_numbers(thinning.copies, thinning.expected_counts(spectrum.clone_counts), orders)
    if np.isinf(orders).any():
        diversity[np.isinf(orders)] = depth / max(thinning.expected_largest(spectrum.clone_counts), 1)
    return diversity


def chao1(spectrum: Spectrum) -> float:
    """Return Chao's lower bound on the number of clones, seen and unseen.

    >>> chao1(Spectrum.of([4, 2, 1, 1]))
    5.75
    """
    n, f1, f2 = spectrum.depth, spectrum.clones_of_size(1), spectrum.clones_of_size(2)
    return spectrum.richness + (n - 1) / n * (f1**2 / (2 * f2) if f2 else f1 * (f1 - 1) / 2)


def coverage(spectrum: Spectrum, depth: int | None = None) -> float:
    """Return the share of the repertoire that belongs to the clones seen in the sample, or in a subsample."""
    n = spectrum.depth
    if depth is None or depth >= n:
        f1, f2 = spectrum.clones_of_size(1), spectrum.clones_of_size(2)
        seen_once = (n - 1) * (f1 if f2 else max(f1 - 1, 0))
        return 1 - f1 / n * seen_once / (seen_once + 2 * (f2 or 1))
    can_be_missed = spectrum.sizes <= n - depth
    sizes, counts = spectrum.sizes[can_be_missed], spectrum.clone_counts[can_be_missed]
    log_missed = _log_gamma(n - sizes + 1) - _log_gamma(n - sizes - depth + 1) - math.lgamma(n) + math.lgamma(n - depth)
    return max(float(1 - (sizes * counts) @ np.exp(log_missed) / n), 0)


def depth_at_coverage(spectrum: Spectrum, target: float) -> float:
    """Return the depth, not always whole, at which the sample reaches a coverage. NaN if it never does."""
    if coverage(spectrum) < target:
        return math.nan
    above = 1 + bisect_left(range(1, spectrum.depth), target, key=lambda depth: coverage(spectrum, depth))
    if above == 1:
        return 1
    low, high = coverage(spectrum, above - 1), coverage(spectrum, above)
    return above - 1 + (target - low) / (high - low)
