"""Matrices as heatmaps, which stay small and readable however many samples they have."""

from collections.abc import Sequence
from typing import Any, Literal

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from airrhouse.warehouse.report.charts import DARK_GREY, chart_of, literal, named_rows, tip
from airrhouse.warehouse.report.colouring import Colouring

MOST_BLOCKS = 100
MOST_LABELS = 64
# Cells overlap by this many pixels, or seams would show between them.
_OVERLAP = 0.5
Floats = NDArray[np.float64]
Positions = NDArray[np.intp]
Merge = Literal["mean", "max"]


def side_for(count: int) -> int:
    """Return the pixels that so many rows take."""
    return min(count * 26, max(420, count * 11)) if count <= MOST_LABELS else 560


def blocks_of(count: int) -> Positions:
    """Return the block of each position. Up to MOST_BLOCKS, each has its own."""
    return np.arange(count) * min(count, MOST_BLOCKS) // count


def blocks_note(count: int, how: Merge = "mean") -> str:
    if count > MOST_BLOCKS:
        which, size = "largest value" if how == "max" else how, count / MOST_BLOCKS
        return f" With {count:,} samples, a cell is the {which} over blocks of about {size:.2g} neighbours."
    return " Point at a cell for its sample." if count > MOST_LABELS else ""


def merged_rows(matrix: pd.DataFrame, how: Merge = "mean") -> pd.DataFrame:
    """Merge neighbouring rows until at most MOST_BLOCKS are left."""
    blocks = blocks_of(len(matrix))
    merged = matrix.groupby(blocks).agg(how)
    members = pd.Series(matrix.index).groupby(blocks)
    merged.index = pd.Index(
        [f"{each.iloc[0]} and {len(each) - 1} more" if len(each) > 1 else each.iloc[0] for _, each in members]
    )
    return merged


def heatmap(
    matrix: pd.DataFrame,
    title: str,
    size: tuple[int, int],
    scale: alt.Scale,
    names: tuple[str, str],
    x_axis: dict[str, Any] | None = None,
    y_axis: dict[str, Any] | None = None,
) -> alt.Chart:
    """Return a cell for each value. One without a value is left blank."""
    rows, columns = [str(each) for each in matrix.index], [str(each) for each in matrix.columns]
    width, height = size

    def labels(pixels: float) -> dict[str, Any]:
        return {"labels": pixels >= 9, "labelFontSize": min(11, int(pixels) - 1), "labelLimit": 190}

    across = {"title": None, "ticks": False, "domain": False, "labelAngle": -90, **labels(width / len(columns))}
    cells = (
        chart_of(pd.DataFrame({"row": rows, "value": list(matrix.to_numpy(float))}))
        .transform_calculate(column=literal(columns))
        .transform_flatten(["column", "value"])
        .transform_filter("isValid(datum.value)")
    )
    chart: alt.Chart = cells.mark_rect(
        width=width / len(columns) + _OVERLAP, height=height / len(rows) + _OVERLAP
    ).encode(
        alt.X("column:N", scale=alt.Scale(domain=columns), axis=alt.Axis(**across | (x_axis or {}))),
        named_rows("row", rows, **labels(height / len(rows)) | (y_axis or {})),
        alt.Fill("value:Q", title=title, scale=scale, legend=alt.Legend(format=",.3~r", tickCount=4)),
        tooltip=[tip("row", names[0]), tip("column", names[1]), tip("value", title, ",.3~r")],
    )
    return chart.properties(width=width, height=height)


def _sample_axis(field: str, count: int) -> alt.Y:
    scale = alt.Scale(domain=[0, count], reverse=True, nice=False)
    return alt.Y(field=field, type="quantitative", scale=scale, axis=None)


def colour_strip(order: Positions, names: Sequence[str], colouring: Colouring, height: int) -> alt.Chart:
    """Return a band with a cell for each sample, from the top down in this order."""
    places = np.arange(len(order))
    rows = pd.DataFrame({"at": order, "name": [names[at] for at in order], "top": places, "bottom": places + 1})
    strip: alt.Chart = colouring.attach(chart_of(rows).mark_rect()).encode(
        _sample_axis("top", len(order)),
        y2="bottom:Q",
        tooltip=[tip("name", "Sample"), colouring.tooltip],
        **colouring.channels(),
    )
    return strip.properties(width=14, height=height)


def tree(linkage: Floats, height: int, title: str) -> alt.Chart:
    """Return a dendrogram whose leaves run from the top down in the order of ``leaves_list``."""
    count = len(linkage) + 1
    place, level = np.zeros(2 * count - 1), np.concatenate([np.zeros(count), linkage[:, 2]])
    place[hierarchy.leaves_list(linkage)] = np.arange(count) + 0.5
    elbows = []
    for node, (left, right) in enumerate(linkage[:, :2].astype(int), count):
        place[node] = (place[left] + place[right]) / 2
        elbows.append((node, list(level[[left, node, node, right]]), list(place[[left, left, right, right]])))
    lines = chart_of(pd.DataFrame(elbows, columns=["node", "x", "y"])).transform_calculate(corner="[0, 1, 2, 3]")
    chart: alt.Chart = (
        lines.transform_flatten(["x", "y", "corner"])
        .mark_line(color=DARK_GREY, strokeWidth=1 if count <= MOST_BLOCKS else 0.5)
        .encode(
            alt.X(
                "x:Q",
                title=title,
                scale=alt.Scale(reverse=True, nice=False),
                axis=alt.Axis(grid=False, tickCount=2),
            ),
            _sample_axis("y", count),
            detail="node:N",
            order="corner:Q",
        )
    )
    return chart.properties(width=110, height=height)


def side_by_side(*parts: alt.Chart) -> alt.HConcatChart:
    return alt.hconcat(*parts, spacing=3)
