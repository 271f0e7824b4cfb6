"""The common depth: samples are compared at equal effort, so that depth cannot pose as biology."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from airrhouse.warehouse.analyses.selection import Selection

GENE_USAGE_CAP = 100_000
Groups: TypeAlias = "pd.DataFrame | pd.Series[Any] | NDArray[Any] | None"


def common_depth(
    selection: Selection,
    depths: ArrayLike,
    unit: str,
    stated: int | None,
    cap: float = np.inf,
    groups: Groups = None,
) -> int:
    """Return the smallest included sample's depth, after leaving out those that are too shallow.

    A sample under a tenth of the median, and under the cap, is left out, so that one failed library cannot blur
    the rest. Where that would remove most of a compared group, the group's own median applies to it instead.
    ``groups`` has a label for each sample, or several columns of them. With a stated depth, every sample below it is
    left out.
    """
    selection.require(1, "A common depth")
    depth_of = np.asarray(depths, np.int64)
    if stated is not None:
        source = selection.depth_set_by
        selection.leave_out(depth_of < stated, f"it has under {stated:,} {unit}, the depth that {source} sets")
        selection.notes.append(f"Samples are compared at {stated:,} {unit}, as {source} sets.")
        return stated
    median = float(np.median(depth_of))
    is_shallow = depth_of < min(median / 10, cap)
    if groups is not None and is_shallow.any():
        is_shallow &= ~_spared_for_their_group(selection, depth_of, is_shallow, pd.DataFrame(groups))
    selection.leave_out(is_shallow, f"it has under a tenth of the median depth of {median:,.0f} {unit}")
    included = depth_of[~is_shallow]
    depth = int(min(included.min(), cap))
    source = f"the depth of {selection.names[included.argmin()]}" if depth == included.min() else "the cap"
    selection.notes.append(f"Samples are compared at {depth:,} {unit}, which is {source}.")
    return depth


def _spared_for_their_group(
    selection: Selection, depths: NDArray[np.int64], is_shallow: NDArray[np.bool_], groups: pd.DataFrame
) -> NDArray[np.bool_]:
    is_spared = np.zeros(len(depths), bool)
    for _, labels in groups.items():
        codes, values = pd.factorize(labels)
        for code in np.unique(codes[is_shallow & (codes >= 0)]):
            is_member = codes == code
            if is_shallow[is_member].mean() > 0.5:
                is_spared |= is_member & (depths >= np.median(depths[is_member]) / 10)
                selection.notes.append(f"The depth is lowered to keep {values[code]}, whose samples are shallow.")
    return is_spared
