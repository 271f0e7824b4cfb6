"""The Zipf-Mandelbrot law of clone sizes, with zipfR's parameters (Evert and Baroni 2007)."""

import numpy as np
from numpy.typing import NDArray


def _offset(alpha: float, top: float) -> float:
    return (1 - alpha) / (top * alpha)


def probabilities(alpha: float, top: float, ranks: int) -> NDArray[np.float64]:
    """Return the frequencies of the first ranks. ``top`` is zipfR's B, and the rank exponent is 1 / alpha.

    >>> probabilities(0.5, 0.1, 3).round(6).tolist()
    [0.090909, 0.075758, 0.064103]
    """
    mass_beyond = (1 + np.arange(ranks + 1) / _offset(alpha, top)) ** (-(1 - alpha) / alpha)
    return -np.diff(mass_beyond)


def draw_ranks(alpha: float, top: float, size: int, generator: np.random.Generator) -> NDArray[np.float64]:
    """Draw from infinitely many clones. Ranks are floats, since the tail outruns every integer type."""
    uniform = 1 - generator.random(size)
    ranks: NDArray[np.float64] = 1 + np.floor(_offset(alpha, top) * (uniform ** (-alpha / (1 - alpha)) - 1))
    return ranks


def fit_rank_frequency(sizes: NDArray[np.int64], clone_counts: NDArray[np.int64]) -> tuple[float, float, float]:
    """Return the exponent, intercept and R² of the least-squares line of log10 frequency on log10 rank.

    Each of the rising ``sizes`` is one point, at the rank of its last clone, so that thousands of tied singletons do
    not decide the slope. NaN with under three sizes.

    >>> np.round(fit_rank_frequency(np.array([2, 3, 6]), np.array([1, 1, 1])), 3).tolist()
    [1.0, -0.263, 1.0]
    """
    if len(sizes) < 3:
        return np.nan, np.nan, np.nan
    ranks, frequencies = np.log10(np.cumsum(clone_counts[::-1])), np.log10(sizes[::-1] / (sizes @ clone_counts))
    across, up = ranks - ranks.mean(), frequencies - frequencies.mean()
    slope = across @ up / (across @ across)
    return float(-slope), float(frequencies.mean() - slope * ranks.mean()), float(slope * (across @ up) / (up @ up))
