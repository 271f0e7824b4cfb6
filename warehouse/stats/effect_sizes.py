"""A label's effect on each feature inside one study: Hedges' g for two arms, or Fisher's z for a number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from airrhouse.warehouse.stats.permanova import Matrix, basis_of, is_trend
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE, Codes, codes_of, levels_within, seeded_chunks
from airrhouse.warehouse.stats.pooling import Z_95

Pairing = Literal["independent", "paired", "partly_paired"]
FEWEST_PAIRS = 3
_NEGLIGIBLE = 1e-9
# A feature's shuffles stop once enough of them match it for its p-value to be known (Besag and Clifford 1991).
_MOST_SHUFFLES, _ENOUGH_MATCHES = 50_000, 20


def is_paired(labels: Matrix, subjects: Codes) -> bool:
    """Whether the label varies within enough subjects, and at least half, for the comparison to be made there."""
    varies = levels_within(codes_of(subjects), labels) > 1
    return bool(varies.sum() >= max(FEWEST_PAIRS, len(varies) / 2))


@dataclass(frozen=True)
class Design:
    """A study after its repeats are averaged. A unit is one subject's samples that have one label."""

    is_numeric: bool
    pairing: Pairing
    unit_of: Codes
    # One row per unit.
    labels: Matrix
    subjects: Codes
    covariates: list[Matrix]
    # Indicators of the units' studies, where there are several. They are fitted, and are no part of the scale either.
    studies: list[Matrix]

    @classmethod
    def of(
        cls,
        labels: Matrix,
        subjects: Codes,
        is_numeric: bool,
        covariates: Sequence[NDArray[Any]] = (),
        studies: NDArray[Any] | None = None,
    ) -> Self:
        """``labels`` are numbers, or 1 for cases and 0 for controls. Covariates are floats or categories."""
        subjects, paired = codes_of(subjects), is_paired(labels, subjects)
        unit_of = subjects if is_numeric and not paired else codes_of(subjects, labels)
        first = np.unique(unit_of, return_index=True)[1]
        pairing: Pairing = "paired" if paired else "partly_paired" if len(first) > subjects.max() + 1 else "independent"

        def averaged(*terms: NDArray[Any]) -> list[Matrix]:
            columns = [
                column
                for each in terms
                for column in ([each] if is_trend(each) else [each == level for level in np.unique(each)[1:]])
            ]
            # Rounding keeps a constant covariate constant, however many repeats are averaged.
            return [_means(unit_of, np.asarray(each, float)).round(10) for each in columns]

        (own,), places = averaged(np.asarray(labels, float)), [] if studies is None else averaged(studies)
        return cls(is_numeric, pairing, unit_of, own, subjects[first], averaged(*covariates), places)

    @cached_property
    def _nuisance(self) -> Matrix:
        return basis_of(
            [*self.covariates, *self.studies, *[self.subjects] * (self.pairing == "paired")], len(self.labels)
        )

    @cached_property
    def _contrast(self) -> Matrix:
        """What is left of the label once the covariates, and any pairing, are taken out."""
        return self._residuals(self.labels - self.labels.mean())

    def _residuals(self, values: Matrix) -> Matrix:
        return values - self._nuisance @ (self._nuisance.T @ values)

    @property
    def degrees(self) -> int:
        """The residual degrees of freedom."""
        return len(self.labels) - int(self._nuisance.shape[1]) - 1

    @property
    def is_estimable(self) -> bool:
        return bool(self._contrast @ self._contrast > _NEGLIGIBLE * len(self.labels) * self.labels.var() > 0)

    def arm_means(self, values: Matrix) -> tuple[Matrix, Matrix]:
        """Return the mean over control subjects, and over case subjects."""
        controls, cases = _means(self.labels.astype(np.intp), _means(self.unit_of, values))
        return controls, cases

    def effects(self, values: Matrix, seed: int = 0) -> dict[str, Matrix]:
        """Return each feature's estimate, standard_error, ci_low, ci_high and p_value. NaN where nothing varies.

        ``values`` is samples x features. The p-value is the t-test's of the label in the linear model. That test
        fails for a feature that most subjects lack, which must then also stand up to shuffles of the label.
        """
        units = _means(self.unit_of, values)
        weights = self._contrast / (self._contrast @ self._contrast)
        slopes = weights @ units
        residuals = self._residuals(units) - np.outer(self._contrast, slopes)
        noise = np.square(residuals).sum(axis=0) / self.degrees
        noise[noise <= _NEGLIGIBLE**2 * np.square(units).mean(axis=0)] = np.nan
        errors = np.sqrt(self._slope_variances(weights, residuals, noise))
        t = slopes / errors
        if self.is_numeric:
            # The inverse hyperbolic tangent of the partial correlation.
            estimate = centre = np.arcsinh(t / np.sqrt(self.degrees))
            error = np.where(np.isnan(t), np.nan, (self.degrees - 1) ** -0.5)
            reach = Z_95 * error
        else:
            estimate, error, centre, reach = self._hedges_g(units, slopes, errors)
        p_values = 2 * special.stdtr(self.degrees, -np.abs(t))
        is_doubted = ((units == 0).mean(axis=0) > 0.5) & (p_values < SIGNIFICANCE)
        if is_doubted.any():
            p_values[is_doubted] = np.maximum(p_values[is_doubted], self._shuffled_p(units[:, is_doubted], seed))
            # The interval is widened to agree.
            sigmas = -special.ndtri(np.minimum(p_values, 0.5) / 2)
            reach = np.where(is_doubted, np.maximum(reach, np.abs(centre) * Z_95 / sigmas), reach)
        return {
            "estimate": estimate,
            "standard_error": error,
            "ci_low": centre - reach,
            "ci_high": centre + reach,
            "p_value": p_values,
        }

    def _shuffled_p(self, units: Matrix, seed: int) -> Matrix:
        """Return the share of shuffles, within subjects if they are paired, that give a slope as steep."""
        residuals, blocks = self._residuals(units), self.subjects * (self.pairing == "paired")
        observed = np.abs(self._contrast @ residuals) * (1 - _NEGLIGIBLE)
        matches, tried = np.ones((2, len(observed)))
        for count, generator in seeded_chunks(_MOST_SHUFFLES, seed):
            if not (is_open := matches < _ENOUGH_MATCHES).any():
                break
            shuffled = self._contrast[np.argsort(blocks + generator.random((count, len(blocks))), axis=1)]
            matches[is_open] += (np.abs(shuffled @ residuals[:, is_open]) >= observed[is_open]).sum(axis=0)
            tried[is_open] += count
        return np.asarray(matches / tried)

    @cached_property
    def _pairs(self) -> Codes:
        """The control unit of each subject that has both. Its case unit is the next one."""
        return np.flatnonzero(np.diff(self.subjects) == 0)

    def _slope_variances(self, weights: Matrix, residuals: Matrix, noise: Matrix) -> Matrix:
        if self.pairing != "partly_paired":
            return np.asarray(noise * (weights @ weights))
        # Noise that a subject's two units share cancels as far as their weights do.
        within = np.square(residuals[self._pairs + 1] - residuals[self._pairs]).mean(axis=0) / 2
        cancelling = -2 * weights[self._pairs] @ weights[self._pairs + 1]
        return np.asarray(noise * (weights @ weights - cancelling) + np.minimum(within, 2 * noise) * cancelling)

    def _hedges_g(self, units: Matrix, slopes: Matrix, errors: Matrix) -> tuple[Matrix, Matrix, Matrix, Matrix]:
        """Return g, its standard error, and its interval's centre and half-width.

        The scale is always the plain SD within arms and studies, so that paired, adjusted and plain ones can be pooled.
        """
        means = basis_of([self.labels, *self.studies], len(units))
        deviations, free = units - means @ (means.T @ units), len(units) - means.shape[1]
        squares = np.where(np.isnan(errors), np.nan, np.square(deviations).sum(axis=0))
        scale = np.sqrt(squares / free)
        # Correlated pairs say less about the SD than independent subjects do (Cousineau 2020).
        redundancy = np.ones(len(slopes))
        if self.pairing == "paired":
            redundancy += np.square(2 * (deviations[self._pairs] * deviations[self._pairs + 1]).sum(axis=0) / squares)
        degrees = free / redundancy
        d, noise = slopes / scale, np.square(errors / scale)
        g = d * np.exp(special.gammaln(degrees / 2) - special.gammaln((degrees - 1) / 2)) / np.sqrt(degrees / 2)
        # A normal approximation to the noncentral t, widened where it would exclude 0 and the t-test would not.
        shrinkage, critical = 1 - 1 / (4 * degrees), special.stdtrit(self.degrees, 0.975)
        multiple = np.maximum(critical * shrinkage / np.sqrt(1 + critical**2 / (2 * degrees)), Z_95)
        reach = multiple * np.sqrt(noise + d**2 / (2 * degrees))
        return g, np.sqrt(noise + g**2 * redundancy / (2 * len(units))), d * shrinkage, reach


def _means(groups: Codes, values: Matrix) -> Matrix:
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return np.asarray((sums.T / np.bincount(groups)).T)
