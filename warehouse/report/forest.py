"""Estimates with their intervals."""

import altair as alt
import pandas as pd

from airrhouse.warehouse.report.charts import ROW_HEIGHT, categories, chart_of, named_rows, reference_line, tip


def forest(
    rows: pd.DataFrame, title: str, colours: dict[str, str], width: int, has_legend: bool = True
) -> alt.LayerChart:
    """Return a row for each name: its estimate, ci_low and ci_high, marked by its kind, shape and size."""
    names = list(rows["name"])
    texts = [
        f"{each.estimate:.2f} [{each.ci_low:.2f}, {each.ci_high:.2f}]".replace("-", "\N{MINUS SIGN}")
        for each in rows.itertuples()
    ]
    rows = rows[["name", "kind", "shape", "size", "estimate", "ci_low", "ci_high"]].assign(text=texts)
    scale = alt.Scale(nice=False, padding=8)
    base = chart_of(rows).encode(named_rows("name", names), tooltip=[tip("name", "Name"), tip("text", title)])
    colour = categories("kind", colours)
    coloured = base.encode(colour.legend(orient="bottom") if has_legend else colour.legend(None))
    layers = [
        reference_line(x=0),
        coloured.mark_rule(strokeWidth=1.5).encode(alt.X("ci_low:Q", title=title, scale=scale), x2="ci_high:Q"),
        coloured.mark_point(filled=True, opacity=1).encode(
            alt.Shape("shape:N", scale=None), alt.Size("size:Q", scale=None), x="estimate:Q"
        ),
        base.mark_text(align="left", color="#222222", fontSize=11).encode(x=alt.value(width + 8), text="text:N"),
    ]
    return alt.LayerChart(layer=layers, width=width, height=ROW_HEIGHT * len(names))
