"""The Repertoire Dissimilarity Index (Bolen 2017), and whether samples are closer within groups than between."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from airrhouse.warehouse.stats.draws import draw_without_replacement
from airrhouse.warehouse.stats.permutations import Codes, Shuffler, permutation_p, seeded_chunks

Matrix = NDArray[np.float64]
RDI_DRAWS = 100
_RDI_TOTAL = 500
_DRAWS_A_TASK = 20


def dissimilarities(counts: NDArray[np.int64]) -> Matrix:
    """Return the RDI of each pair of rows as they are, without a draw, in the order of ``numpy.triu_indices``.

    >>> dissimilarities(np.array([[50, 30, 20, 0], [10, 40, 25, 25]])).round(6).tolist()
    [4.92693]
    """
    distances: Matrix = pdist(np.arcsinh(1 + _RDI_TOTAL * counts / counts.sum(axis=1, keepdims=True)))
    return distances


def _summed_dissimilarities(task: tuple[NDArray[np.int64], int, Sequence[np.random.Generator]]) -> Matrix:
    counts, depth, generators = task
    draws = np.empty((_DRAWS_A_TASK, *counts.shape), np.int64)
    for at, generator in enumerate(generators):
        draws[:, at] = draw_without_replacement(counts[at], depth, _DRAWS_A_TASK, generator)
    return np.asarray(sum(map(dissimilarities, draws)))


def rdi(
    counts: NDArray[np.int64], depth: int, generators: Sequence[np.random.Generator], spread: Callable[..., Any] = map
) -> Matrix:
    """Return the mean of ``dissimilarities`` over draws of ``depth`` clones. Each row has a generator of its own."""
    streams = zip(*(generator.spawn(RDI_DRAWS // _DRAWS_A_TASK) for generator in generators), strict=True)
    return np.asarray(sum(spread(_summed_dissimilarities, [(counts, depth, each) for each in streams])) / RDI_DRAWS)


@dataclass(frozen=True)
class Pairs:
    """Samples x samples: whether a pair is compared, as 1 or 0, and its distance if it is."""

    weights: Matrix
    distances: Matrix

    def contrasts(self, labels: Codes) -> tuple[Matrix, Matrix]:
        """Return the number of pairs and their mean distance, as (within, between) x labellings x groups.

        Each row of ``labels`` is one labelling. After the groups comes a column for all of them together.
        """
        totals = []
        for matrix in (self.weights, self.distances):
            sums, margins = np.empty((2, len(labels), labels.max() + 2)), matrix.sum(axis=1)
            for group in range(labels.max() + 1):
                members = (labels == group).astype(np.float64)
                twice_within = np.einsum("ij,ij->i", members @ matrix, members)
                sums[:, :, group] = twice_within / 2, members @ margins - twice_within
            sums[:, :, -1] = sums[:, :, :-1].sum(axis=2) * [[1], [0.5]]
            totals.append(sums)
        return totals[0], totals[1] / np.where(totals[0] > 0, totals[0], np.nan)


def _shuffled_gaps(task: tuple[Pairs, Shuffler, list[tuple[int, np.random.Generator]]]) -> Matrix:
    pairs, shuffler, chunks = task
    within, between = np.concatenate([pairs.contrasts(shuffler.shuffles(*chunk))[1] for chunk in chunks], axis=1)
    return np.asarray(between - within)


def separation_p_values(
    pairs: Pairs, shuffler: Shuffler, permutations: int, seed: int, spread: Callable[..., Any] = map
) -> list[float]:
    """Test mean distance between less mean distance within, for each group and then for all. Labels are codes."""
    within, between = pairs.contrasts(shuffler.labels[None, shuffler.unit_of])[1][:, 0]
    chunks = seeded_chunks(permutations, seed)
    # Few tasks, since each carries the matrices.
    tasks = [(pairs, shuffler, chunks[first::8]) for first in range(min(8, len(chunks)))]
    shuffled = np.concatenate(list(spread(_shuffled_gaps, tasks)))
    return [permutation_p(gap, null) for gap, null in zip(between - within, shuffled.T, strict=True)]
