"""Which features make a principal component."""

from functools import partial

import altair as alt
import pandas as pd

from airrhouse.warehouse.report.charts import DIVERGING, Chart, bars
from airrhouse.warehouse.report.content import Figure
from airrhouse.warehouse.report.heatmaps import heatmap
from airrhouse.warehouse.report.words import natural_order

MOST_GENES = 64
MOST_BARS = 20


def strongest(loadings: pd.DataFrame, component: int, count: int) -> pd.DataFrame:
    rows = loadings[loadings["component"] == component]
    return rows.loc[rows["loading"].abs().nlargest(count).index]


def figure(loadings: pd.DataFrame) -> Figure:
    shown = loadings[loadings["component"] <= 2]
    title = "What drives the components"
    if shown[["v_gene", "j_gene"]].isna().any(axis=None):
        reading = (
            f"The features with the largest weights, at most {MOST_BARS} for each component. Samples with a high score "
            "have more of those with positive weights, and less of those with negative ones."
        )
        return Figure("loadings", title, reading, partial(_bars, shown))
    reading = (
        "Each cell is a V-J pair's weight. Samples with a high score use the orange pairs more and the blue pairs "
        "less. A stripe through one gene means that the gene differs as a whole, as primer bias also makes it."
    )
    if shown[["v_gene", "j_gene"]].nunique().max() > MOST_GENES:
        reading += f" Only the {MOST_GENES} genes with the largest weights are shown."
    return Figure("loadings", title, reading, partial(_pairs, shown))


def _bars(loadings: pd.DataFrame) -> Chart:
    panels = []
    for component in loadings["component"].unique():
        rows = strongest(loadings, component, MOST_BARS).sort_values(["value", "loading"], ascending=[True, False])
        chart = bars(rows.set_index("feature")["loading"], "Weight")
        panels.append(chart.properties(title=f"PC{component}", width=260))
    return alt.hconcat(*panels, spacing=30)


def _pairs(loadings: pd.DataFrame) -> Chart:
    squares = loadings["loading"] ** 2
    v_genes, j_genes = (
        natural_order(squares.groupby(loadings[gene]).sum().nlargest(MOST_GENES).index) for gene in ("v_gene", "j_gene")
    )
    limit = float(loadings["loading"].abs().max())
    scale = alt.Scale(domain=[-limit, 0, limit], range=DIVERGING, interpolate="lab")
    side = min(24, 760 // len(v_genes))
    size = side * len(v_genes), (side if len(j_genes) <= 20 else 10) * len(j_genes)
    panels = []
    for component, rows in loadings.groupby("component"):
        matrix = rows.pivot(index="j_gene", columns="v_gene", values="loading").reindex(index=j_genes, columns=v_genes)
        is_last = bool(component == loadings["component"].max())
        chart = heatmap(matrix, "Weight", size, scale, ("J gene", "V gene"), {"labels": is_last, "labelLimit": 130})
        panels.append(chart.properties(title=f"PC{component}"))
    return alt.vconcat(*panels, spacing=10)
