"""Samples placed on a stored fingerprint."""

from functools import partial

import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.charts import GREY, Chart, chart_of, tip
from airrhouse.warehouse.report.colouring import IDS, Colouring, sample_names
from airrhouse.warehouse.report.content import ColouredFigure, Section, Table
from airrhouse.warehouse.report.methods import sentences
from airrhouse.warehouse.report.points import centroids, commonest_clusters, component_axes, pca, point_size, positions
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import listed

_NEIGHBOUR_COLUMNS = {
    "study_id": "Study",
    "sample_id": "Sample",
    "is_new": "New",
    "neighbour_study_id": "Nearest is in study",
    "neighbour_sample_id": "Nearest",
    "distance": "Distance",
}


def describe(analysis: StoredAnalysis) -> Section:
    onto, base = analysis.record["based_on"], analysis.base()
    draws = analysis.table("projections")
    samples = centroids(draws).assign(
        cluster=commonest_clusters(draws).to_numpy(), is_new=draws.groupby(IDS, sort=False)["is_new"].any().to_numpy()
    )
    new = samples[samples["is_new"]]
    findings = [f"Placed on the fingerprint {onto}: {counted(len(samples), 'sample')}, {len(new):,} of them new to it."]
    if len(new):
        sizes = new["cluster"].value_counts().items()
        findings.append(f"Of the new ones, {listed(f'{size:,} fell in cluster {name}' for name, size in sizes)}.")
    reading = sentences(
        f"Filled points are the projected samples, on the components of {onto}.",
        "Grey rings are that fingerprint's own samples." if base else "That fingerprint has changed, and is not shown.",
        "A sample can differ in ways that these components never saw, so nearness here is only a hint.",
    )
    colourings = analysis.colourings(samples, cluster=samples["cluster"], new=samples["is_new"])
    figure = ColouredFigure(
        "pca", f"Samples projected onto {onto}", reading, partial(_on_base, draws, base), colourings
    )
    nearest = analysis.table("projection_neighbours").query("rank == 1").merge(samples[[*IDS, "is_new"]], on=IDS)
    nearest = nearest.sort_values("is_new", ascending=False, kind="stable")
    methods = (
        f"Samples were drawn and transformed as in the fingerprint “{onto}”, and multiplied by its loadings without "
        f"refitting. The {counted(analysis.options['neighbours'], 'nearest neighbour')} of each were found by "
        "Euclidean distance between mean positions on up to ten components."
    )
    table = Table.of("Nearest stored samples", nearest, _NEIGHBOUR_COLUMNS, "projection_neighbours")
    return Section(findings, methods, [figure], [table])


def _on_base(draws: pd.DataFrame, base: StoredAnalysis | None, colouring: Colouring) -> Chart:
    if base is None:
        return pca(draws, None, colouring)
    ratios = list(base.table("fingerprint_components")["explained_variance_ratio"])
    chart = pca(draws, ratios, colouring)
    known = centroids(base.table("fingerprints"))
    rings = chart_of(positions(known).assign(name=sample_names(known)))
    rings = rings.mark_point(color=GREY, size=point_size(len(known)), strokeWidth=1.2)
    chart.layer.insert(0, rings.encode(*component_axes(ratios), tooltip=[tip("name", "Stored sample")]))
    return chart
