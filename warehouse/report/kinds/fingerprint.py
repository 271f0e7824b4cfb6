"""A fingerprint: its components, what drives them, and the tests and correction that were asked for."""

from functools import partial

import altair as alt
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report import group_distances, loadings
from airrhouse.warehouse.report.charts import Chart, bars
from airrhouse.warehouse.report.colouring import Colouring
from airrhouse.warehouse.report.content import ColouredFigure, Figure, Section, Table
from airrhouse.warehouse.report.methods import draws_sentences, sentences
from airrhouse.warehouse.report.points import centroids, commonest_clusters, pca, shows_draws
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import features_in_words, listed, percent


def describe(analysis: StoredAnalysis) -> Section:
    draws, components = analysis.table("fingerprints"), analysis.table("fingerprint_components")
    weights, corrections = analysis.table("fingerprint_loadings"), analysis.table("fingerprint_corrections")
    samples, clusters = centroids(draws), commonest_clusters(draws)
    ratios = list(components["explained_variance_ratio"])
    features = features_in_words(analysis.options["features"])
    factors = dict(list(corrections.groupby("role")["factor"]))
    corrected, protected = (list(factors.get(role, [])) for role in ("corrected", "protected"))
    colourings = partial(analysis.colourings, samples, cluster=clusters)

    first = "first two components hold" if len(ratios) > 1 else "only component holds"
    depth = f" at {analysis.depth:,} clones each" if analysis.depth else ""
    findings = [
        f"Among {counted(len(samples), 'sample')}{depth}, the {first} "
        f"{percent(sum(ratios[:2]))} of the variance in {'corrected ' * bool(corrected)}{features}.",
        f"PC1 is driven most by {listed(loadings.strongest(weights, 1, 3)['feature'])}.",
        # Correction for study_id would make this nothing by construction.
        *_study_share(samples) * ("study_id" not in corrected),
    ]
    reading = sentences(
        f"Each point is a sample, and near points have similar {features}.",
        "Faint dots are its random draws: a gap smaller than their scatter is sampling noise." * shows_draws(draws),
        "Colour by a technical column to see whether the laboratory explains the pattern.",
    )
    title = f"Samples by {features}" + f", corrected for {listed(corrected)}" * bool(corrected)
    by_biology = colourings(analysis.options["group"], *protected)
    section = Section(
        findings,
        _methods(analysis, corrected, protected),
        [
            ColouredFigure("pca", title, reading, partial(pca, draws, ratios), by_biology),
            loadings.figure(weights),
            Figure(
                "variance",
                "Variance held by each component",
                "The first two bars are what the plot of samples shows. If later bars are nearly as long, it hides "
                "as much as it shows.",
                partial(bars, pd.Series(ratios).rename(lambda at: f"PC{at + 1}"), "Share of variance", ".1~%"),
            ),
        ],
    )
    if corrected:
        section.findings += _correction_findings(corrections)
        section.tables.append(_correction_table(corrections))
        reading = (
            "Left, the samples as measured; right, after the batch's effect is removed. Batches should mix on the "
            "right. Correction keeps the protected columns by design, so their separation here is no test of them."
        )
        draw = partial(_before_and_after, draws, components)
        title = f"Before and after correcting for {listed(corrected)}"
        section.figures.insert(1, ColouredFigure("correction", title, reading, draw, colourings(*corrected)))
    group_distances.add_to(section, analysis)
    return section


def _study_share(samples: pd.DataFrame) -> list[str]:
    studies = samples["study_id"].nunique()
    scores = samples[["pc1", "pc2"]].fillna(0)
    total = scores.var().sum()
    if studies < 2 or len(samples) < 3 * studies or not total:
        return []
    share = scores.groupby(samples["study_id"]).transform("mean").var().sum() / total
    return [f"Differences between studies are {percent(share)} of the spread of samples on these components."]


def _correction_findings(corrections: pd.DataFrame) -> list[str]:
    return [
        f"The share of variance that goes with {each['factor']} ({each['role']}) is "
        f"{percent(each['r_squared_before'])} before correction and {percent(each['r_squared_after'])} after."
        for each in corrections.to_dict("records")
    ]


def _correction_table(corrections: pd.DataFrame) -> Table:
    names = {
        "factor": "Column",
        "role": "Role",
        "r_squared_before": "R² before",
        "r_squared_after": "R² after",
        "adjusted_r_squared_before": "R² before, allowing for the others",
        "adjusted_r_squared_after": "R² after, allowing for the others",
    }
    return Table.of("Shares of variance", corrections.round(4), names, "fingerprint_corrections")


def _before_and_after(draws: pd.DataFrame, components: pd.DataFrame, colouring: Colouring) -> Chart:
    panels = [
        pca(draws, list(components[f"{prefix}explained_variance_ratio"]), colouring, prefix, 330).properties(
            title=title
        )
        for prefix, title in (("raw_", "Before"), ("", "After"))
    ]
    return alt.hconcat(*panels, spacing=24)


def _methods(analysis: StoredAnalysis, corrected: list[str], protected: list[str]) -> str:
    options = analysis.options
    return sentences(
        draws_sentences(analysis),
        f"The effect of {listed(corrected)} was removed with a linear model" * bool(corrected)
        + f" that kept {listed(protected)}" * bool(protected)
        + "." * bool(corrected),
        "The draws were reduced by centred, unscaled principal component analysis, and grouped by k-means "
        f"(k = {options['clusters']}) on the first two components.",
    )
