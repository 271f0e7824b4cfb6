"""Remove batch effects with a linear model that also holds the effects to keep, as limma's removeBatchEffect does.

Terms are as in ``permanova``: floats are a trend, and anything else is categories.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from airrhouse.warehouse.stats.permanova import Matrix, basis_of


def overlap(batches: Sequence[ArrayLike], protected: Sequence[ArrayLike], samples: int) -> float:
    """Return the largest share of any contrast of the protected terms that the batches explain. 1 is confounded.

    >>> [round(overlap([list("aabb")], [list(groups)], 4), 6) for groups in ("xyxy", "xxxy", "xxyy")]
    [0.0, 0.333333, 1.0]
    """
    # Both spans hold the intercept, which accounts for the first cosine.
    cosines = np.linalg.svd(basis_of(batches, samples).T @ basis_of(protected, samples), compute_uv=False)
    return float(cosines[1] ** 2) if len(cosines) > 1 else 0.0


def batch_shifts(values: Matrix, batches: Sequence[ArrayLike], protected: Sequence[ArrayLike] = ()) -> Matrix:
    """Return what the batches add to each sample (row), beyond the protected terms. Each column averages zero."""
    batch, kept = basis_of(batches, len(values)), basis_of(protected, len(values))
    batch -= batch.mean(axis=0)
    left, singular, right = np.linalg.svd(batch - kept @ (kept.T @ batch), full_matrices=False)
    is_free = singular > 1e-7
    shifts: Matrix = (batch @ right[is_free].T / singular[is_free]) @ (left[:, is_free].T @ values)
    return shifts
