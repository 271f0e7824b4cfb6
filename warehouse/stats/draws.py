"""Random draws of clones, which put samples of different depths on an equal footing."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

# numpy's sampler is exact below this total; above it, drawing with replacement differs by under one part in 10^4.
_LARGEST_TOTAL = 10**9


def draw_without_replacement(
    counts: NDArray[np.int64], depth: int, replicates: int, generator: np.random.Generator
) -> NDArray[np.int64]:
    """Return one row per replicate: how many of ``depth`` clones, drawn from these counts, have each feature."""
    present = np.flatnonzero(counts)
    total = int(counts.sum())
    draws = np.zeros((replicates, len(counts)), np.int64)
    if total >= _LARGEST_TOTAL:
        draws[:, present] = generator.multinomial(depth, counts[present] / total, replicates)
    else:
        # Both are exact. One costs by the clone, drawn or left, whichever are fewer; the other costs by the feature.
        by_clone = min(depth, total - depth) + total / 200 < 10 * len(present)
        method: Literal["count", "marginals"] = "count" if by_clone else "marginals"
        draws[:, present] = generator.multivariate_hypergeometric(counts[present], depth, replicates, method=method)
    return draws


def log_z_scores(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return Sevy's transform of each row: 10 to the power of the Z-score of log10 counts, with 0.01 for a zero.

    >>> log_z_scores(np.array([[0, 100]])).round(6).tolist()
    [[0.1, 10.0]]
    """
    logs = np.log10(np.maximum(counts, 0.01))
    spread = np.where(np.ptp(logs, axis=1, keepdims=True) > 0, logs.std(axis=1, keepdims=True), 1)
    scores: NDArray[np.float64] = 10 ** ((logs - logs.mean(axis=1, keepdims=True)) / spread)
    return scores
