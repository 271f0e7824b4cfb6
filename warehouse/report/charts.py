"""What every chart shares: its look, and how data and users' text get into it."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Final, TypeAlias

import altair as alt
import numpy as np
import pandas as pd
from altair.utils.schemapi import debug_mode

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart | alt.ConcatChart

# Okabe and Ito's palette for colour-blind readers, less the yellow, which is faint on white.
PALETTE = BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
    "#222222",
)
GREY, DARK_GREY = "#b5b9be", "#5b6168"
SEQUENTIAL: Final = "viridis"
DIVERGING = [BLUE, "#f7f7f7", VERMILION]
WIDTH, HEIGHT = 560, 360
ROW_HEIGHT = 20
_SIGNIFICANT_DIGITS = 5
_LABELS = {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal", "labelLimit": 240}
_LOOK = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 10,
    "view": {"stroke": None},
    "axis": {**_LABELS, "gridColor": "#eef0f2", "domainColor": DARK_GREY, "tickColor": DARK_GREY, "titlePadding": 8},
    "axisQuantitative": {"tickCount": 6},
    "legend": {**_LABELS, "titleFontWeight": "bold", "symbolOpacity": 1, "symbolLimit": 0, "gradientLength": 140},
    "header": _LABELS,
    "title": {"anchor": "start", "frame": "group", "fontSize": 13, "subtitleColor": DARK_GREY, "offset": 8},
    # The caption describes a figure better than a label on each of a thousand marks.
    "mark": {"color": BLUE, "aria": False},
    "scale": {"invalid": {"color": {"value": GREY}}},
}


def chart_of(rows: pd.DataFrame) -> alt.Chart:
    return alt.Chart(data_of(rows))


def data_of(rows: pd.DataFrame) -> alt.InlineData:
    """Return rows as one JSON text, which Altair neither limits to 5,000 rows nor copies cell by cell."""
    records = [dict(zip(rows.columns, map(_plain, row), strict=True)) for row in rows.itertuples(index=False)]
    return alt.InlineData(values=json.dumps(records, separators=(",", ":")), format=alt.JsonDataFormat(type="json"))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() else float(f"{value:.{_SIGNIFICANT_DIGITS}g}")
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return None if value is pd.NA else value


def literal(value: Any) -> str:
    """Return a value as a constant in a Vega expression."""
    return json.dumps(_plain(value))


def tip(field: str, title: str, format: str | None = None) -> alt.Tooltip:
    # Vega-Lite pastes a title into an expression, and its tooltips give "title" and "image" meanings of their own.
    shown = " ".join(title.replace("\\", "/").replace('"', "'").split()) + ":"
    if format:
        return alt.Tooltip(field=field, type="quantitative", title=shown, format=format)
    return alt.Tooltip(field=field, type="nominal", title=shown)


def named_rows(field: str, names: Sequence[str], **axis: Any) -> alt.Y:
    """Return an axis with one row for each name, in this order."""
    look = alt.Axis(**{"title": None, "ticks": False, "domain": False, "labelPadding": 6, **axis})
    return alt.Y(field=field, type="nominal", scale=alt.Scale(domain=list(names)), axis=look)


def logarithmic(values: Any) -> dict[str, Any]:
    """Return the scale and axis that hold these positive values, with round ticks however narrow their range."""
    low, high = float(np.nanmin(values)) / 1.15, float(np.nanmax(values)) * 1.15
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ([1], [1, 2, 5], [1, 1.5, 2, 3, 4, 5, 6, 8], np.arange(1, 10, 0.5)):
        ticks = [tick for power in powers for step in steps if low <= (tick := float(f"{step}e{power}")) <= high]
        if len(ticks) >= 4:
            break
    axis = alt.Axis(values=ticks, format=",~r", labelOverlap=True, tickCount=len(ticks) * 3)
    return {"scale": alt.Scale(type="log", domain=[low, high], nice=False), "axis": axis}


def categories(field: str, colours: dict[str, str], title: str | None = None) -> alt.Color:
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color(field=field, type="nominal", scale=scale, title=title)


def reference_line(**position: float) -> alt.Chart:
    """Return a dashed line at ``x=`` or ``y=``."""
    line = chart_of(pd.DataFrame([position])).mark_rule(color=DARK_GREY, strokeDash=[4, 3])
    chart: alt.Chart = line.encode(**{axis: f"{axis}:Q" for axis in position})
    return chart


def bars(values: "pd.Series[Any]", title: str, format: str = ".3~g") -> alt.Chart:
    """Return a bar for each name of the index."""
    rows = pd.DataFrame({"name": values.index.astype(str), "value": values.to_numpy()})
    x = alt.X("value:Q", title=title, axis=alt.Axis(format=format if "%" in format else alt.Undefined))
    chart: alt.Chart = (
        chart_of(rows)
        .mark_bar()
        .encode(x, named_rows("name", list(rows["name"])), tooltip=[tip("name", "Name"), tip("value", title, format)])
    )
    return chart.properties(width=420, height=ROW_HEIGHT * len(rows))


@contextmanager
def unchecked() -> Iterator[None]:
    """Skip Altair's check of each part against its schema, which is most of its time. Tests draw every chart."""
    with debug_mode(False):
        yield


def styled(chart: Chart) -> Chart:
    finished = chart.copy(deep=False)
    finished["config"] = alt.Config(**_LOOK)  # type: ignore[arg-type]
    return finished
