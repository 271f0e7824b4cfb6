"""Random-effects meta-analysis: REML, with Hartung-Knapp and Wald intervals (Viechtbauer 2010).

Effects and variances are features x studies, with NaN where a study has none. Every feature is fitted at once.
"""

import numpy as np
from scipy import special

from airrhouse.warehouse.stats.permanova import Matrix

Z_95 = float(special.ndtri(0.975))
# Under this many, the variance between studies is poorly known.
FEW_STUDIES = 5
_GRID = np.concatenate([[0], np.geomspace(1e-6, 1, 30)])
_HALVINGS = 40


def weights_of(variances: Matrix, tau_squared: Matrix) -> Matrix:
    return np.nan_to_num(1 / (variances + tau_squared[:, None]), nan=0)


def reml_tau_squared(effects: Matrix, variances: Matrix) -> Matrix:
    """Return the variance between studies, for features that have two or more.

    The likelihood can have two peaks, so a grid finds the higher one before its slope is followed to zero.
    """
    is_known = ~np.isnan(variances)
    values, within = np.where(is_known, effects, 0), np.where(is_known, variances, np.inf)

    def fit(tau_squared: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        weights = 1 / (within + tau_squared[:, None])
        total = weights.sum(axis=1)
        return weights, total, np.square(values - ((weights * values).sum(axis=1) / total)[:, None])

    def likelihood(tau_squared: Matrix) -> Matrix:
        weights, total, squares = fit(tau_squared)
        return np.asarray((np.log(np.where(is_known, weights, 1)) - weights * squares).sum(axis=1) - np.log(total))

    # The estimate never exceeds the squared range of the effects.
    grid = np.outer(_GRID, np.square(np.nanmax(effects, axis=1) - np.nanmin(effects, axis=1)))
    best, features = np.argmax([likelihood(each) for each in grid], axis=0), np.arange(len(effects))
    low, high = grid[np.maximum(best - 1, 0), features], grid[np.minimum(best + 1, len(grid) - 1), features]
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        weights, total, squares = fit(middle)
        is_rising = (np.square(weights) * (squares + 1 / total[:, None])).sum(axis=1) > total
        low, high = np.where(is_rising, middle, low), np.where(is_rising, high, middle)
    return np.asarray(low)


def pool(effects: Matrix, variances: Matrix) -> dict[str, Matrix]:
    """Return columns of meta_effects, with NaN for a feature that has under two studies.

    Hartung-Knapp's interval can be narrower than Wald's, which takes tau as known. The wider is reported, with the
    larger p-value.
    """
    is_pooled = (~np.isnan(variances)).sum(axis=1) > 1
    effects, variances = effects[is_pooled], variances[is_pooled]
    degrees = (~np.isnan(variances)).sum(axis=1) - 1
    tau_squared = reml_tau_squared(effects, variances)
    weights, fixed = weights_of(variances, tau_squared), weights_of(variances, np.zeros(len(effects)))
    total = weights.sum(axis=1)
    estimate = np.nansum(weights * effects, axis=1) / total
    wald_error = total**-0.5
    knapp_error = wald_error * np.sqrt(np.nansum(weights * np.square(effects - estimate[:, None]), axis=1) / degrees)
    wald_reach, knapp_reach = Z_95 * wald_error, special.stdtrit(degrees, 0.975) * knapp_error
    wald_p = 2 * special.ndtr(-np.abs(estimate) / wald_error)
    with np.errstate(divide="ignore", invalid="ignore"):
        knapp_p = 2 * special.stdtr(degrees, -np.abs(estimate) / knapp_error)
    typical_variance = degrees / (fixed.sum(axis=1) - np.square(fixed).sum(axis=1) / fixed.sum(axis=1))
    reach = np.maximum(wald_reach, knapp_reach)
    found = {
        "estimate": estimate,
        "ci_low": estimate - reach,
        "ci_high": estimate + reach,
        "p_value": np.fmax(wald_p, knapp_p),
        "tau_squared": tau_squared,
        "i_squared": tau_squared / (tau_squared + typical_variance),
        "hartung_knapp_low": estimate - knapp_reach,
        "hartung_knapp_high": estimate + knapp_reach,
        "hartung_knapp_p": knapp_p,
        "wald_low": estimate - wald_reach,
        "wald_high": estimate + wald_reach,
        "wald_p": wald_p,
    }
    columns = np.full((len(found), len(is_pooled)), np.nan)
    columns[:, is_pooled] = list(found.values())
    return dict(zip(found, columns, strict=True))


def q_values(p_values: Matrix) -> Matrix:
    """Return Benjamini-Hochberg q-values.

    >>> q_values(np.array([0.04, 0.01, 0.03, 0.5])).round(4).tolist()
    [0.0533, 0.04, 0.0533, 0.5]
    """
    # scipy.stats has this, but takes a second to import.
    falling = np.argsort(-p_values)
    adjusted = np.empty(len(p_values))
    adjusted[falling] = np.minimum.accumulate(p_values[falling] * len(p_values) / np.arange(len(p_values), 0, -1))
    return adjusted
