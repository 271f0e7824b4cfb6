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
