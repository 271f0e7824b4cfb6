"""Each subject's path over time."""

from functools import partial

import altair as alt
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.charts import (
    BLUE,
    DARK_GREY,
    GREY,
    HEIGHT,
    VERMILION,
    WIDTH,
    Chart,
    categories,
    chart_of,
    literal,
    tip,
)
from airrhouse.warehouse.report.colouring import Colouring
from airrhouse.warehouse.report.content import AnyFigure, ColouredFigure, Figure, Section
from airrhouse.warehouse.report.methods import draws_sentences
from airrhouse.warehouse.report.points import component_axes, point_size, positions
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import features_in_words, listed, span

MOST_PANELS = 12


def describe(analysis: StoredAnalysis) -> Section:
    samples, time = analysis.table("trajectories"), analysis.options["time"]
    samples["subject"] = samples["subject_id"]
    if samples["study_id"].nunique() > 1:
        samples["subject"] = samples["study_id"] + "/" + samples["subject_id"]
    subjects = samples.groupby("trajectory")
    later = samples.query("step > 1").groupby(["trajectory", "time"], as_index=False)["distance_from_start"].mean()
    farthest = later.loc[later.groupby("trajectory")["distance_from_start"].idxmax(), "time"].value_counts()
    features = features_in_words(analysis.options["features"])
    where = listed((f"{value} ({counted(count, 'subject')})" for value, count in farthest.items()), 4)
    where = farthest.index[0] if len(subjects) == 1 else where
    findings = [
        f"The {features} of {counted(len(subjects), 'subject')} is followed over {span(subjects['step'].max())} time "
        f"points. It is farthest from its start at {time} {where}."
    ]
    reading = (
        "Each panel is one subject on components of their own, so panels do not compare. The line joins the time "
        "points in order, from the orange start; dotted lines tie samples of one time to their mean. Faint dots are "
        "random draws: a move smaller than their scatter is sampling noise."
    )
    if len(subjects) > MOST_PANELS:
        reading += f" The first {MOST_PANELS} of {len(subjects):,} subjects are shown."
    figures: list[AnyFigure] = [
        Figure("paths", f"Paths over {time}", reading, partial(_paths, analysis, samples)),
        ColouredFigure(
            "distance",
            "Distance from the first time point",
            "Each line is a subject, through the mean of their samples at each time point. A line that rises and "
            "falls again is a repertoire that returned towards its start. Noise alone gives a distance above zero.",
            partial(_distances, samples, time),
            analysis.colourings(samples),
        ),
    ]
    methods = (
        f"{draws_sentences(analysis)} A principal component analysis was fitted to each subject's draws alone, and "
        f"the samples' mean positions were ordered by {time}."
    )
    return Section(findings, methods, figures)


def _paths(analysis: StoredAnalysis, samples: pd.DataFrame) -> Chart:
    draws, ratios = analysis.table("trajectory_points"), analysis.table("trajectory_components")
    shown = samples["trajectory"].unique()[:MOST_PANELS]
    size = {"width": WIDTH, "height": HEIGHT} if len(shown) == 1 else {"width": 230, "height": 200}
    panels = []
    for number in shown:
        own = samples[samples["trajectory"] == number]
        axes = component_axes(list(ratios.loc[ratios["trajectory"] == number, "explained_variance_ratio"]))
        rows = positions(own).assign(name=own["sample_id"], time=own["time"], step=own["step"])
        rows["when"] = (own["step"] == 1).map({True: "start", False: "later"})
        stops = rows.groupby(["step", "time"], as_index=False)[["x", "y"]].mean()
        spokes = rows.merge(stops, on=["step", "time"], suffixes=("", "2"))
        layers = [
            chart_of(spokes).mark_rule(color=GREY, strokeDash=[2, 2]).encode(*axes, x2="x2:Q", y2="y2:Q"),
            chart_of(positions(draws[draws["trajectory"] == number])).mark_circle(size=12, color=GREY).encode(*axes),
            chart_of(stops).mark_line(color=DARK_GREY, strokeWidth=1.2).encode(*axes, order="step:Q"),
            chart_of(rows)
            .mark_circle(size=70, opacity=0.9)
            .encode(
                *axes,
                categories("when", {"start": VERMILION, "later": BLUE}),
                tooltip=[tip("name", "Sample"), tip("time", "Time")],
            ),
            chart_of(stops).mark_text(dy=-10, fontSize=11, color="#222222").encode(*axes, text="time:N"),
        ]
        panels.append(alt.layer(*layers).properties(title=own["subject"].iloc[0], **size))
    return alt.concat(*panels, columns=3)


def _distances(samples: pd.DataFrame, time: str, colouring: Colouring) -> Chart:
    rows = samples[["subject", "step", "time", "sample_id", "distance_from_start"]].assign(at=range(len(samples)))
    means = rows.groupby(["subject", "step"], as_index=False)[["distance_from_start"]].mean()
    times = rows.groupby("step")["time"].unique()
    # Steps can go by their times only if every subject has the same ones.
    is_shared = all(len(each) == 1 for each in times)
    labels = {"labelExpr": f"{literal([each[0] for each in times])}[datum.value - 1]"} if is_shared else {}
    x = alt.X(
        "step:O", title=time if is_shared else "Time point", axis={"labelAngle": 0, "labelOverlap": True, **labels}
    )
    y = alt.Y("distance_from_start:Q", title="Distance from the start")
    lines = chart_of(means).mark_line(color=GREY, strokeWidth=1).encode(x, y, detail="subject:N")
    tips = [tip("subject", "Subject"), tip("sample_id", "Sample"), tip("time", time), colouring.tooltip]
    points = colouring.attach(chart_of(rows).mark_point(filled=True, size=point_size(len(rows)), opacity=0.85))
    layers = [lines, points.encode(x, y, tooltip=tips, **colouring.channels("point"))]
    return alt.LayerChart(layer=layers, width=WIDTH, height=280)
