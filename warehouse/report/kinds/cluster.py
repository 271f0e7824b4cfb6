"""The tree of diversity or evenness profiles."""

from functools import partial

import altair as alt
import numpy as np
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report import heatmaps
from airrhouse.warehouse.report.charts import SEQUENTIAL, WIDTH, Chart, chart_of, tip
from airrhouse.warehouse.report.colouring import IDS, Colouring
from airrhouse.warehouse.report.content import AnyFigure, ColouredFigure, Figure, Section
from airrhouse.warehouse.report.methods import profiles_sentences
from airrhouse.warehouse.report.profiles import Profiles, order_name, robustness_figures
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import listed

MOST_ORDERS = 60


def describe(analysis: StoredAnalysis) -> Section:
    profiles, feature = Profiles(analysis), analysis.options["features"]
    distance = analysis.options["distance"].replace("euclidean", "Euclidean")
    members = profiles.samples.merge(analysis.table("profile_clusters"), on=IDS, how="left")
    sizes = members["cluster"].value_counts().sort_index()
    findings = [
        f"The tree of {counted(len(members), f'{feature} profile')} was cut into {counted(len(sizes), 'cluster')}, "
        f"with {listed(f'{size:,}' for size in sizes)} samples."
    ]
    clusters = members["cluster"].astype(str)
    reading = (
        f"Each row is a sample's {feature} over the Hill orders, and brighter is higher, on a logarithmic scale. "
        "Samples that join near the tips of the tree have like profiles. If a column's colours gather on branches, "
        "the profiles go with it; a tree always has branches, so it is no test." + heatmaps.blocks_note(len(members))
    )
    order = np.argsort(members["node"].to_numpy())
    side = heatmaps.side_for(len(order))
    # Leaves are numbered from 1 in the order that they are drawn, and joins follow on.
    merges = analysis.table("cluster_merges").sort_values("node")
    linkage = merges[["left_node", "right_node", "height", "sample_count"]].to_numpy(float) - [1, 1, 0, 0]
    tree, cells = (
        heatmaps.tree(linkage, side, f"{distance.capitalize()} distance"),
        _cells(profiles, feature, order, side),
    )

    def draw(colouring: Colouring) -> Chart:
        return heatmaps.side_by_side(tree, heatmaps.colour_strip(order, profiles.names, colouring, side), cells)

    colourings = analysis.colourings(profiles.samples, cluster=clusters)
    figures: list[AnyFigure] = [
        ColouredFigure("tree", f"Clustered {feature} profiles", reading, draw, colourings),
        profiles.figure(feature, cluster=clusters),
    ]
    cophenetics = analysis.table("cluster_cophenetics")
    if len(known := cophenetics.dropna()):
        if known.index[-1] == cophenetics.index[-1]:
            findings.append(
                "Its cophenetic correlation with the tree of the full clone frequencies is "
                f"{known['cophenetic_correlation'].iloc[-1]:.2f}."
            )
        reading = (
            "How well the tree of profiles matches the tree of the full clone frequencies, as orders are added from "
            "the lowest. At 1 the profiles lose nothing; where the line levels off, more orders add nothing."
        )
        figures.append(Figure("cophenetic", "What the profiles keep", reading, partial(_cophenetics, known)))
    methods = (
        f"{profiles_sentences(analysis)} The {feature} profiles were clustered by complete linkage on {distance} "
        f"distance, and the tree was cut into {counted(len(sizes), 'cluster')}."
    )
    return Section(findings, methods, [*figures, *robustness_figures(analysis)])


def _cells(profiles: Profiles, feature: str, order: heatmaps.Positions, height: int) -> alt.Chart:
    matrix = profiles.of(feature, MOST_ORDERS).rename(columns=order_name)
    matrix.index = pd.Index(profiles.names)
    names = list(matrix.columns)
    ticks = names[:: -(-len(names) // 11)]
    return heatmaps.heatmap(
        heatmaps.merged_rows(matrix.iloc[order]),
        feature.capitalize(),
        (min(360, 60 * len(names)), height),
        alt.Scale(scheme=SEQUENTIAL, type="log"),
        ("Sample", "Order"),
        {"title": "Hill order (alpha)", "labels": True, "labelAngle": 0, "labelFontSize": 11, "values": ticks},
        {"orient": "right"},
    )


def _cophenetics(rows: pd.DataFrame) -> Chart:
    chart: alt.Chart = (
        chart_of(rows)
        .mark_line(point=True)
        .encode(
            alt.X("alpha_count:Q", title="Hill orders used", axis=alt.Axis(tickMinStep=1)),
            alt.Y("cophenetic_correlation:Q", title="Cophenetic correlation", scale=alt.Scale(domainMax=1)),
            tooltip=[tip("highest_alpha", "Highest order", "~g"), tip("cophenetic_correlation", "Correlation", ".2f")],
        )
    )
    return chart.properties(width=WIDTH, height=200)
