"""How much samples share, for all pairs at once, from products of a clone-by-sample matrix."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
_DENSE_CELLS = 1 << 22
# A clone in more than this share of the samples is cheaper to multiply as a dense row.
_DENSE_SHARE = 1 / 16


class Sharing:
    """Sums over the clones that each two samples share. The diagonals mean nothing."""

    def __init__(self, samples: int) -> None:
        self.clones, self.frequency, self.products = np.zeros((3, samples, samples))

    def add(self, holders: Integers, samples: Integers, frequencies: Floats) -> None:
        """Add clones. Each has ``holders`` consecutive entries in the other arrays, one for each sample that has it."""
        width = len(self.clones)
        is_dense = holders > width * _DENSE_SHARE
        in_dense = np.repeat(is_dense, holders)
        self._add_dense(holders[is_dense], samples[in_dense], frequencies[in_dense])
        if not is_dense.all():
            from scipy.sparse import csr_array

            starts = np.append(0, np.cumsum(holders[~is_dense]))
            self._add_matrix(csr_array((frequencies[~in_dense], samples[~in_dense], starts), (len(starts) - 1, width)))

    def _add_dense(self, holders: Integers, samples: Integers, frequencies: Floats) -> None:
        starts, step = np.append(0, np.cumsum(holders)), max(1, _DENSE_CELLS // len(self.clones))
        for first in range(0, len(holders), step):
            sizes = holders[first : first + step]
            entries = slice(starts[first], starts[first + len(sizes)])
            block = np.zeros((len(sizes), len(self.clones)))
            block[np.repeat(np.arange(len(sizes)), sizes), samples[entries]] = frequencies[entries]
            self._add_matrix(block)

    def _add_matrix(self, frequencies: "Floats | csr_array") -> None:
        present = (frequencies > 0).astype(float)
        self.clones += present.T @ present
        self.frequency += frequencies.T @ present
        self.products += frequencies.T @ frequencies

    def measures(self, first: Integers, second: Integers, richness: Integers, simpson: Floats) -> dict[str, Any]:
        """Return each measure for these pairs, given each sample's number of clones and its sum of squared frequencies.

        Morisita-Horn is ``2 sum(p q) / (sum(p^2) + sum(q^2))``, and F is ``sqrt(sum(p) sum(q))`` over shared clones.
        """
        shared = self.clones[first, second].astype(np.int64)
        # Rounding can put identical samples a hair above 1.
        in_first, in_second = self.frequency[first, second].clip(max=1), self.frequency[second, first].clip(max=1)
        return {
            "first_clone_count": richness[first],
            "second_clone_count": richness[second],
            "shared_clones": shared,
            "jaccard": shared / (richness[first] + richness[second] - shared),
            "overlap_coefficient": shared / np.minimum(richness[first], richness[second]),
            "morisita_horn": (2 * self.products[first, second] / (simpson[first] + simpson[second])).clip(max=1),
            "first_shared_frequency": in_first,
            "second_shared_frequency": in_second,
            "f": np.sqrt(in_first * in_second),
        }
