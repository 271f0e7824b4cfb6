"""Samples as points: on two principal components, or in rows."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from airrhouse.warehouse.report.charts import HEIGHT, WIDTH, chart_of, named_rows, tip
from airrhouse.warehouse.report.colouring import IDS, Colouring, sample_names
from airrhouse.warehouse.report.words import natural_order

MOST_DRAWS_SHOWN = 1500
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def centroids(draws: pd.DataFrame) -> pd.DataFrame:
    """Return each sample's mean position."""
    return draws.groupby(IDS, sort=False)[[name for name in draws.columns if "pc" in name]].mean().reset_index()


def commonest_clusters(draws: pd.DataFrame) -> "pd.Series[str]":
    """Return the cluster that most of each sample's draws fall in."""
    return draws.groupby(IDS, sort=False)["cluster"].agg(lambda each: str(each.value_counts().idxmax()))


def shows_draws(draws: pd.DataFrame) -> bool:
    return len(draws) <= MOST_DRAWS_SHOWN and bool(draws.duplicated(IDS).any())


def point_size(count: int) -> int:
    return 90 if count <= 60 else 50 if count <= 300 else 22


def component_axes(ratios: Sequence[float] | None) -> tuple[alt.X, alt.Y]:
    titles = [f"PC{number} ({ratio:.1%} of variance)" for number, ratio in enumerate((ratios or [])[:2], 1)]
    titles += ["The data have one component"] if ratios else ["PC1", "PC2"]
    scale = alt.Scale(zero=False, nice=False, padding=16)
    return alt.X("x:Q", title=titles[0], scale=scale), alt.Y("y:Q", title=titles[1], scale=scale)


def positions(points: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    # With one component, every sample lies on its line.
    return pd.DataFrame({"x": points[f"{prefix}pc1"], "y": points[f"{prefix}pc2"].fillna(0)})


def pca(
    draws: pd.DataFrame, ratios: Sequence[float] | None, colouring: Colouring, prefix: str = "", width: int = WIDTH
) -> alt.LayerChart:
    """Return a point at the mean of each sample's draws, in the order of ``centroids``, over the draws themselves."""
    samples = centroids(draws)
    channels, axes = colouring.channels("point"), component_axes(ratios)
    rows = positions(samples, prefix).assign(at=np.arange(len(samples)), name=sample_names(samples))
    tips = [tip("name", "Sample"), colouring.tooltip, tip("x", "PC1", ".3~g"), tip("y", "PC2", ".3~g")]
    means = chart_of(rows).mark_point(
        filled=True, size=point_size(len(rows)), opacity=0.9, stroke="white", strokeWidth=0.6
    )
    layers = [colouring.attach(means).encode(*axes, tooltip=tips, **channels)]
    if shows_draws(draws):
        faint = chart_of(positions(draws, prefix).assign(at=draws.groupby(IDS, sort=False).ngroup()))
        faint = faint.mark_point(filled=True, size=12, opacity=0.25)
        layers.insert(0, colouring.attach(faint).encode(*axes, **channels))
    return alt.LayerChart(layer=layers, width=width, height=min(HEIGHT, width))


def strips(
    samples: pd.DataFrame,
    groups: "pd.Series[str]",
    values: "pd.Series[float]",
    x: alt.X,
    format: str,
    colouring: Colouring,
    width: int,
    title: str | None = None,
    labels: bool = True,
) -> alt.Chart:
    """Return a row of points for each group, spread evenly across the row so that few hide each other."""
    rows = pd.DataFrame({"group": groups, "name": sample_names(samples), "value": values, "at": range(len(values))})
    rows["offset"] = (0.5 + rows.groupby("group").cumcount() * _GOLDEN_RATIO) % 1
    names, size = natural_order(groups), min(45, point_size(groups.value_counts().max() * 2))
    points = chart_of(rows.dropna()).mark_point(filled=True, size=size, opacity=0.8)
    chart: alt.Chart = colouring.attach(points).encode(
        x,
        named_rows("group", names, grid=True, title=title, labels=labels),
        alt.YOffset("offset:Q", scale=alt.Scale(domain=[-0.3, 1.3])),
        tooltip=[tip("name", "Sample"), colouring.tooltip, tip("value", "Value", format)],
        **colouring.channels("point"),
    )
    return chart.properties(width=width, height=len(names) * (70 if len(names) <= 2 else 44 if len(names) <= 8 else 30))


def study_rows(repertoires: pd.DataFrame) -> "pd.Series[str]":
    if repertoires["locus"].nunique() > 1:
        return repertoires["study_id"] + ", " + repertoires["locus"]
    return repertoires["study_id"]
