"""Shuffles of a label that respect subjects and strata, and the p-values that they give."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln

Codes = NDArray[np.intp]
# What a shuffle moves: whole subjects, samples inside their subject, some of each, or samples freely.
Scheme = Literal["subjects", "within_subjects", "mixed", "samples"]
SIGNIFICANCE = 0.05
# Statistics that differ by rounding alone are ties.
_TIE = 1e-9


def codes_of(*columns: ArrayLike) -> Codes:
    """Number the distinct combinations of these columns from 0, in sorted order.

    >>> codes_of(["b", "a", "b", "b"], [1, 1, 1, 2]).tolist()
    [1, 0, 1, 2]
    """
    codes = np.zeros(len(np.asarray(columns[0])), np.intp)
    for column in columns:
        levels, inverse = np.unique(np.asarray(column), return_inverse=True)
        codes = np.unique(codes * len(levels) + inverse, return_inverse=True)[1]
    return codes


def levels_within(groups: Codes, labels: ArrayLike) -> Codes:
    """Return how many distinct labels each group has."""
    first = np.unique(codes_of(groups, labels), return_index=True)[1]
    return np.bincount(groups[first])


def linked_sets(first: Codes, second: Codes) -> Codes:
    """Number the sets of samples that are linked, directly or through others, by sharing a code. -1 links nothing.

    >>> linked_sets(np.array([0, 1, 1, 2, 3]), np.array([0, 0, 1, -1, -1])).tolist()
    [0, 0, 0, 1, 2]
    """
    is_known, count = second >= 0, len(first)
    links = coo_array((np.ones(is_known.sum()), (first[is_known], count + second[is_known])), (2 * count, 2 * count))
    return codes_of(connected_components(links, directed=False)[1][first])


def comparable_sets(labels: ArrayLike, batches: ArrayLike, subjects: ArrayLike) -> Codes:
    """Number the sets of labels that meet in batches. Between two sets, label and batch cannot be told apart.

    A batch of its own for every subject is noise, not a batch.

    >>> comparable_sets(list("xyxyzz"), list("aabbcc"), range(6)).tolist()
    [0, 0, 0, 0, 1, 1]
    """
    levels = codes_of(batches)
    is_shared = (levels_within(levels, subjects) > 1).any()
    return linked_sets(codes_of(labels), levels) if is_shared else np.zeros_like(levels)


def follows_batch(labels: ArrayLike, batches: ArrayLike, subjects: ArrayLike) -> bool:
    """Whether the label varies, but never inside a batch.

    >>> [follows_batch([1, 1, 0, 0], list(batches), range(4)) for batches in ("aabb", "abab", "abcd")]
    [True, False, False]
    """
    sets = comparable_sets(labels, batches, subjects)
    return bool(sets.any() and (levels_within(sets, labels) == 1).all())


@dataclass(frozen=True)
class Shuffler:
    """Units trade labels inside their block. A unit is a subject, or one sample."""

    scheme: Scheme
    # For each sample its unit; for each unit, in order of block, its label and its block.
    unit_of: Codes
    labels: NDArray[Any]
    blocks: Codes

    def shuffles(self, count: int, generator: np.random.Generator) -> NDArray[Any]:
        """Return one row of labels per shuffle, with one column per sample."""
        orders = np.argsort(self.blocks + generator.random((count, len(self.blocks))), axis=1)
        return self.labels[orders[:, self.unit_of]]

    @property
    def arrangements(self) -> float:
        """How many different labellings the shuffles can give. Its inverse bounds the p-value from below."""
        sizes, repeats = np.bincount(self.blocks), np.bincount(codes_of(self.blocks, self.labels))
        return float(np.exp(min(gammaln(sizes + 1).sum() - gammaln(repeats + 1).sum(), 700)).round())


def shuffler(labels: ArrayLike, subjects: ArrayLike, strata: ArrayLike | None = None) -> Shuffler:
    """Return the shuffles under which ``labels`` would be exchangeable if they had no effect.

    A subject with one label keeps its samples together, and trades only with subjects seen in the same strata.
    A subject with several labels has them shuffled among its own samples. When the label is the subject, samples
    move freely. No label leaves its stratum, so pass the studies as ``strata`` when testing a group.
    """
    label, subject = np.asarray(labels), codes_of(subjects)
    samples = np.arange(len(label))
    stratum = np.zeros_like(subject) if strata is None else codes_of(strata)
    is_constant = (levels_within(subject, label) == 1)[subject]
    scheme: Scheme
    # A number such as age may differ for every subject without being the subject.
    if is_constant.all() and codes_of(label).max() == subject.max() and label.dtype.kind != "f":
        scheme, unit, block = "samples", samples, stratum
    else:
        scheme = "subjects" if is_constant.all() else "mixed" if is_constant.any() else "within_subjects"
        unit = codes_of(np.where(is_constant, subject, -1 - samples))
        trades_with = np.where(is_constant, _strata_seen(subject, stratum), codes_of(subject, stratum))
        block = codes_of(is_constant, trades_with)
    unit = codes_of(block, unit)
    first = np.unique(unit, return_index=True)[1]
    return Shuffler(scheme, unit, label[first], block[first])


def _strata_seen(subject: Codes, stratum: Codes) -> Codes:
    """Number the sets of strata that subjects appear in, and return the number for each sample."""
    seen: list[set[int]] = [set() for _ in range(subject.max() + 1)]
    for person, place in zip(subject.tolist(), stratum.tolist(), strict=True):
        seen[person].add(place)
    return codes_of([str(sorted(places)) for places in seen])[subject]


def seeded_chunks(count: int, seed: int, size: int = 250) -> list[tuple[int, np.random.Generator]]:
    """Split ``count`` shuffles into tasks, each with its own generator, whatever the number of workers."""
    return [(min(size, count - start), np.random.default_rng([seed, start])) for start in range(0, count, size)]


def permutation_p(observed: float, shuffled: ArrayLike) -> float:
    """Return the share of labellings, the real one included, with a statistic at least as large. Never 0.

    A shuffle with no statistic counts against the real labelling.

    >>> permutation_p(3, [1, 2, 3])
    0.5
    """
    null = np.asarray(shuffled, np.float64)
    if np.isnan(observed) or not len(null):
        return float("nan")
    threshold = observed if np.isinf(observed) else observed - _TIE * abs(observed)
    return float((1 + np.sum(~(null < threshold))) / (1 + len(null)))
