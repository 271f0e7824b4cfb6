"""The common depth: samples are compared at equal effort, so that depth cannot pose as biology."""

import numpy as np
from numpy.typing import ArrayLike

from airrhouse.warehouse.analyses.selection import Selection

GENE_USAGE_CAP = 100_000


def common_depth(selection: Selection, depths: ArrayLike, unit: str, stated: int | None, cap: float = np.inf) -> int:
    """Return the smallest included sample's depth, after leaving out those that are too shallow.

    A sample under a tenth of the median, and under the cap, is left out, so that one failed library cannot blur
    the rest. With a stated depth, every sample below it is left out.
    """
    depth_of = np.asarray(depths, np.int64)
    if stated is not None:
        selection.leave_out(depth_of < stated, f"it has under {stated:,} {unit}, the depth that --depth sets")
        selection.notes.append(f"Samples are compared at {stated:,} {unit}, as --depth sets.")
        return stated
    median = float(np.median(depth_of))
    is_shallow = depth_of < min(median / 10, cap)
    selection.leave_out(is_shallow, f"it has under a tenth of the median depth of {median:,.0f} {unit}")
    included = depth_of[~is_shallow]
    depth = int(min(included.min(), cap))
    source = f"the depth of {selection.names[included.argmin()]}" if depth == included.min() else "the cap"
    selection.notes.append(f"Samples are compared at {depth:,} {unit}, which is {source}.")
    return depth
