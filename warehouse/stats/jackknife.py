"""Intervals for Hill numbers at a fixed depth, by the jackknife over draws (Efron and Stein 1981).

A rarefied sum of ``p ** alpha`` is a U-statistic of the draws, and leaving out one draw changes only one clone's term.
So the jackknife needs one value for each clone size, and no random numbers.
"""

import numpy as np

from airrhouse.warehouse.stats.rarefaction import Floats, Spectrum, Thinning

_Z_95 = 1.959964
# Below this many effective draws behind the variance, intervals covered too rarely (benchmarks/diversity.py).
FEWEST_EFFECTIVE_DRAWS = 30
# Above this order a few clones decide the value, and some designs were covered under 85% of the time at any threshold.
HIGHEST_ORDER = 3


def interval_factors(spectrum: Spectrum, depth: int, alphas: Floats) -> Floats:
    """Return what to divide and multiply each Hill number by for a 95% interval. NaN where none is sound.

    The interval is for the value that samples of this depth are expected to have, not for the whole repertoire.
    """
    factors, total = np.full(len(alphas), np.nan), spectrum.depth
    if len(spectrum.sizes) < 2:
        return factors
    sizes, draws = np.union1d(spectrum.sizes, spectrum.sizes - 1), min(depth, total - 1)
    thinning = Thinning(sizes, total - 1, draws, HIGHEST_ORDER)
    whole, copies = np.searchsorted(sizes, spectrum.sizes), thinning.copies
    draws_of_size = spectrum.sizes * spectrum.clone_counts
    for at in np.flatnonzero(alphas <= HIGHEST_ORDER):
        alpha = alphas[at]
        if alpha == 1:
            terms = copies / draws * np.log(np.maximum(copies, 1))
        else:
            terms = (copies / copies.max()) ** alpha * (copies > 0)
        expected = thinning.per_size(thinning.chances * terms[thinning.places])
        losses = expected[whole] - expected[whole - 1]
        squares = (losses - losses @ draws_of_size / total) ** 2
        # The slope of the log of the Hill number in the sum of terms.
        run = 1 if alpha == 1 else abs(1 - alpha) * (expected[whole] @ spectrum.clone_counts)
        if not (run > 0 and squares.max() > 0):
            continue
        relative = squares / squares.max()
        if (draws_of_size @ relative) ** 2 / (draws_of_size @ relative**2) >= FEWEST_EFFECTIVE_DRAWS:
            factors[at] = np.exp(_Z_95 * np.sqrt((total - 1) / total * (draws_of_size @ squares)) / run)
    return factors
