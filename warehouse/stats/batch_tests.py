"""Whether a factor has an effect, or whether the design cannot say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from airrhouse.warehouse.stats.permanova import (
    Matrix,
    basis_of,
    distances_to_centroid,
    is_trend,
    permanova,
    variance_explained,
)
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE, Codes, Shuffler, codes_of, levels_within, shuffler

Term = NDArray[Any]
# Two points are always equally far from their centre, which would pose as a very steady spread.
_FEWEST_FOR_SPREAD = 3


@dataclass(frozen=True)
class Outcome:
    finding: Literal["effect", "none_detected", "confounded", "too_few_samples"]
    # Why there was no test.
    obstacle: str = ""
    r_squared_alone: float = np.nan
    r_squared: float = np.nan
    r_squared_by_chance: float = np.nan
    p_value: float = np.nan
    spread_p_value: float = np.nan
    shuffled: str | None = None


def contrasts_left(term: Term, others: list[Term]) -> int:
    """Return how many of a term's contrasts can be estimated once the others are allowed for."""
    return int(basis_of([term, *others], len(term)).shape[1] - basis_of(others, len(term)).shape[1])


def are_confounded(first: Term, second: Term) -> bool:
    """Whether both vary, but one is wholly determined by the other.

    >>> are_confounded(np.array(list("aabbcc")), np.array(list("xxxxyy")))
    True
    """
    if not (codes_of(first).any() and codes_of(second).any()):
        return False
    return not (contrasts_left(first, [second]) and contrasts_left(second, [first]))


def smallest_p(shuffles: Shuffler) -> float:
    """Return the smallest p-value that the shuffles can give. Levels that can swap names give the same statistic.

    >>> round(smallest_p(shuffler(list("aaabbb"), range(6))), 6)
    0.1
    """
    counts = np.zeros((codes_of(shuffles.labels).max() + 1, shuffles.blocks.max() + 1), np.intp)
    np.add.at(counts, (codes_of(shuffles.labels), shuffles.blocks), 1)
    swappable = np.ones(1) if is_trend(shuffles.labels) else np.unique(counts, axis=0, return_counts=True)[1]
    log_arrangements = gammaln(counts.sum(axis=0) + 1).sum() - gammaln(counts + 1).sum()
    return float(np.exp(gammaln(swappable + 1).sum() - log_arrangements))


@dataclass(frozen=True)
class FactorTest:
    permutations: int
    seed: int
    spread: Callable[..., Any] = map

    def __call__(
        self, features: Matrix, factor: Term, subjects: Codes, others: Mapping[str, Term], is_subject: bool = False
    ) -> Outcome:
        """Test a factor on samples (rows) after allowing for the others, whose levels no shuffle crosses."""
        if len(factor) < 2 or not codes_of(factor).any():
            return Outcome("too_few_samples", "it has fewer than two values among the samples that can be compared")
        factor, terms = _coded(factor), [_coded(each) for each in others.values()]
        alone = variance_explained(features, factor).r_squared
        twins = [name for name, other in zip(others, terms, strict=True) if are_confounded(factor, other)]
        if twins or not contrasts_left(factor, terms):
            return Outcome("confounded", f"it cannot be told apart from {' and '.join(twins or others)}", alone)
        strata = codes_of(np.zeros(len(factor)), *(each for each in terms if not is_trend(each)))
        shuffles = shuffler(factor, subjects, strata)
        effect = variance_explained(features, factor, terms)
        if shuffles.scheme == "samples" and not is_subject:
            return Outcome("too_few_samples", "each of its values has only one subject", alone, effect.r_squared)
        if not effect.residual_degrees_of_freedom or smallest_p(shuffles) > SIGNIFICANCE - 1e-9:
            obstacle = f"no shuffle of so few subjects could give a p-value under {SIGNIFICANCE}"
            return Outcome("too_few_samples", obstacle, alone, effect.r_squared)
        effect = permanova(features, shuffles, self.permutations, self.seed, terms, self.spread)
        return Outcome(
            "effect" if effect.p_value < SIGNIFICANCE else "none_detected",
            r_squared_alone=alone,
            r_squared=effect.r_squared,
            r_squared_by_chance=effect.r_squared / effect.f_statistic if effect.f_statistic else np.nan,
            p_value=effect.p_value,
            spread_p_value=self._spread_p(features, factor, subjects, terms, strata, shuffles),
            shuffled=shuffles.scheme,
        )

    def _spread_p(
        self, features: Matrix, factor: Term, subjects: Codes, terms: list[Term], strata: Codes, shuffles: Shuffler
    ) -> float:
        if is_trend(factor):
            return np.nan
        distances = distances_to_centroid(features, factor, terms)
        kept = (levels_within(factor, shuffles.unit_of) >= _FEWEST_FOR_SPREAD)[factor] & ~np.isnan(distances)
        if len(np.unique(factor[kept])) < 2:
            return np.nan
        among_kept = shuffler(factor[kept], subjects[kept], strata[kept])
        allowed = [each[kept] for each in terms]
        return permanova(distances[kept], among_kept, self.permutations, self.seed, allowed, self.spread).p_value


def _coded(term: Term) -> Term:
    return term if is_trend(term) else codes_of(term)
