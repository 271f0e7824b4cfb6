"""Hill numbers (Hill 1973), from a clone-size spectrum."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# 0 to 10 in steps of 0.2, as in Greiff et al. 2015. Dividing whole numbers makes 1 exactly 1.
ALPHAS = np.arange(51) / 5


def hill_numbers(sizes: ArrayLike, clone_counts: ArrayLike, alphas: ArrayLike) -> NDArray[np.float64]:
    """Return the diversity at each order, given that ``clone_counts[i]`` clones have size ``sizes[i]``.

    ``(sum p^a)^(1 / (1 - a))``, with its limits: exp(Shannon entropy) at 1, and 1 / (largest p) at infinity.
    Counts may be fractional, as expected spectra are. NaN when there are no clones.

    >>> hill_numbers([1, 2], [2, 1], [0, 2, np.inf]).round(4).tolist()
    [3.0, 2.6667, 2.0]
    """
    size, count, orders = (np.asarray(each, np.float64) for each in (sizes, clone_counts, alphas))
    is_present = (size > 0) & (count > 0)
    size, count = size[is_present], count[is_present]
    if not len(size):
        return np.full(orders.shape, np.nan)
    log_p = np.log(size) - np.log(size @ count)
    largest = log_p.max()
    plain = np.where((orders == 1) | np.isinf(orders), 0, orders)
    # Factoring out the largest frequency keeps high orders from underflowing.
    log_sum = plain * largest + np.log(np.exp(np.outer(plain, log_p - largest)) @ count)
    diversity: NDArray[np.float64] = np.exp(log_sum / (1 - plain))
    diversity[orders == 0] = count.sum()
    diversity[orders == 1] = np.exp(-(count * np.exp(log_p)) @ log_p)
    diversity[np.isinf(orders)] = np.exp(-largest)
    return diversity
