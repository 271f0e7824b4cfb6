"""Diversity profiles, as the figures of `profile` and `cluster` need them."""

from functools import cached_property, partial

import altair as alt
import numpy as np
import pandas as pd

from airrhouse.warehouse.report.charts import (
    BLUE,
    HEIGHT,
    VERMILION,
    WIDTH,
    Chart,
    categories,
    chart_of,
    literal,
    logarithmic,
    tip,
)
from airrhouse.warehouse.report.colouring import IDS, Colouring, sample_names
from airrhouse.warehouse.report.content import ColouredFigure, Figure
from airrhouse.warehouse.report.stored import StoredAnalysis

# All samples' curves together. Beyond this, orders are skipped evenly.
MOST_POINTS = 30_000
MOST_INTERVALS = 30
_READINGS = {
    "diversity": "Each line is a sample's effective number of clones. Order 0 counts every clone alike; higher orders "
    "weigh large clones more, so a steep fall means clonal expansion. Where lines cross, no single index ranks them.",
    "evenness": "Each line is a sample's diversity divided by its number of clones. It would stay at 1 if all clones "
    "were of one size; the lower it falls, the more a few clones dominate.",
}


def order_name(alpha: float) -> str:
    return "∞" if np.isinf(alpha) else f"{alpha:g}"


class Profiles:
    def __init__(self, analysis: StoredAnalysis) -> None:
        self._analysis, self._rows = analysis, analysis.table("analysis_profiles")
        self.samples = self._rows[IDS].drop_duplicates(ignore_index=True)
        self.names = list(sample_names(self.samples))
        self.alphas = np.sort(self._rows["alpha"].unique())
        self._matrices: dict[str, pd.DataFrame] = {}

    def of(self, column: str, most_orders: int | None = None) -> pd.DataFrame:
        """Return samples by orders, with the orders thinned evenly if there are too many."""
        if column not in self._matrices:
            matrix = self._rows.pivot(index=IDS, columns="alpha", values=column)
            self._matrices[column] = matrix.reindex(pd.MultiIndex.from_frame(self.samples))
        finite = self.alphas[np.isfinite(self.alphas)]
        if most_orders is None or len(finite) <= most_orders:
            return self._matrices[column]
        kept = [*finite[: -1 : -(-len(finite) // most_orders)], finite[-1], *self.alphas[len(finite) :]]
        return self._matrices[column][kept]

    @cached_property
    def _shows_intervals(self) -> bool:
        return len(self.samples) <= MOST_INTERVALS and bool(self._rows["diversity_low"].notna().any())

    def figure(self, feature: str, **computed: object) -> ColouredFigure:
        reading = _READINGS[feature]
        if feature == "diversity" and self._shows_intervals:
            reading += " Bands are 95% intervals for the error of sampling clones."
        colourings = self._analysis.colourings(self.samples, *computed, **computed)
        title = f"{feature.capitalize()} profiles"
        return ColouredFigure(feature, title, reading, partial(self._curves, feature), colourings)

    def _curves(self, feature: str, colouring: Colouring) -> Chart:
        most = max(12, MOST_POINTS // len(self.samples))
        values = self.of(feature, most)
        alphas = values.columns.to_numpy(float)
        columns = {"value": values}
        if has_band := feature == "diversity" and self._shows_intervals:
            columns |= {end: self.of(f"diversity_{end}", most) for end in ("low", "high")}
        rows = pd.DataFrame({"at": range(len(values)), "name": self.names})
        rows = rows.assign(**{name: pd.Series(list(matrix.to_numpy(float))) for name, matrix in columns.items()})
        places, x = _order_axis(alphas)
        base = colouring.attach(chart_of(rows)).transform_calculate(place=literal(places))
        base = base.transform_flatten(["place", *columns])
        title = "Diversity (effective clones)" if feature == "diversity" else "Evenness"
        y = alt.Y("value:Q", title=title, **logarithmic(pd.concat(columns.values()).stack()))
        tips = [tip("name", "Sample"), colouring.tooltip]
        width, opacity = (1.8, 0.9) if len(rows) <= 20 else (1.2, 0.7) if len(rows) <= 150 else (0.7, 0.35)
        lines = base.mark_line(strokeWidth=width, opacity=opacity)
        layers = [lines.encode(x, y, detail="at:N", tooltip=tips, **colouring.channels("line"))]
        if len(alphas) <= 5:
            layers.append(base.mark_circle(opacity=opacity).encode(x, y, tooltip=tips, **colouring.channels()))
        if has_band:
            band = base.mark_area(opacity=0.15).encode(x, y=alt.Y("low:Q", title=title), y2="high:Q", detail="at:N")
            layers.insert(0, band.encode(**colouring.channels()))
        return alt.LayerChart(layer=layers, width=WIDTH, height=HEIGHT)


def _order_axis(alphas: "np.typing.NDArray[np.float64]") -> tuple[list[float], alt.X]:
    """Return where each order is drawn. Infinity goes one tick past the last finite order."""
    finite = alphas[np.isfinite(alphas)]
    title, scale = "Hill order (alpha)", alt.Scale(nice=False, zero=False, padding=6)
    if len(finite) == len(alphas):
        return list(alphas), alt.X("place:Q", title=title, scale=scale)
    ticks = finite if len(finite) <= 8 else np.linspace(finite[0], finite[-1], 6)
    beyond = float(f"{finite[-1] + (np.diff(ticks).max() if len(ticks) > 1 else 1):.4g}") if len(finite) else 0
    labels = f"datum.value >= {beyond} ? '∞' : format(datum.value, '.3~g')"
    axis = alt.Axis(values=[*ticks.tolist(), beyond], labelExpr=labels)
    return [*finite, beyond], alt.X("place:Q", title=title, scale=scale, axis=axis)


def robustness_figures(analysis: StoredAnalysis) -> list[Figure]:
    rows = analysis.table("profile_robustness")
    reading = (
        "The analysis repeated on a share of the depth, against the result at the full depth. Lines that level off "
        "before 100% mean that the depth was enough; lines that still move mean that deeper data could change it."
    )
    return [Figure("robustness", "How the result depends on depth", reading, partial(_robustness, rows))] * bool(
        len(rows)
    )


def _robustness(rows: pd.DataFrame) -> Chart:
    titles = {
        "relative_change": "Mean change in the profiles",
        "crossing_agreement": "Pairs that cross as at full depth",
        "adjusted_rand_index": "Agreement of clusters (adjusted Rand)",
    }
    colours = dict(zip(rows["feature_set"].unique(), (BLUE, VERMILION), strict=False))
    base = chart_of(rows[["feature_set", "depth_share", *titles]]).mark_line(point=True)
    x = alt.X("depth_share:Q", title="Share of the depth", axis=alt.Axis(format="%"))
    panels = [
        base.encode(
            x,
            alt.Y(f"{column}:Q", title=title, axis=alt.Axis(format="~f" if "rand" in column else "~%")),
            categories("feature_set", colours, "Profile"),
            tooltip=[tip("depth_share", "Depth", ".0%"), tip(column, title, ".3~g")],
        ).properties(width=200, height=210)
        for column, title in titles.items()
        if rows[column].notna().any()
    ]
    return alt.hconcat(*panels, spacing=24)
