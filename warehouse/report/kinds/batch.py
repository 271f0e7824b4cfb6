"""A batch check: how much of the variance each factor holds."""

from functools import partial

import altair as alt
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.charts import (
    BLACK,
    BLUE,
    DARK_GREY,
    GREY,
    ORANGE,
    PURPLE,
    VERMILION,
    Chart,
    bars,
    categories,
    chart_of,
    named_rows,
    tip,
)
from airrhouse.warehouse.report.content import AnyFigure, Figure, Section, Table
from airrhouse.warehouse.report.methods import genes_sentence, sentences
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import features_in_words, listed, p_value, percent

MOST_GENES = 12
_VERDICTS = {
    "batch_effect": ("batch effect", VERMILION),
    "group_effect": ("group effect", BLUE),
    "none_detected": ("none detected", GREY),
    "confounded": ("confounded", PURPLE),
    "too_few_samples": ("too few samples", ORANGE),
}
_EFFECT_COLUMNS = {
    "factor": "Factor",
    "features": "Features",
    "sample_count": "Samples",
    "r_squared": "R²",
    "p_value": "p",
    "spread_p_value": "p, unequal spread",
    "explanation": "Verdict",
}
_LEVEL_COLUMNS = {
    "factor": "Factor",
    "level": "Level",
    "sample_count": "Samples",
    "subject_count": "Subjects",
    "median_clone_count": "Median clones",
    "count_units": "Counted in",
    "formats": "Formats",
}


def describe(analysis: StoredAnalysis) -> Section:
    effects, genes = analysis.table("batch_effects"), analysis.table("batch_genes")
    effects["features"] = effects["feature_set"].map(features_in_words)
    factors = dict(list(effects.groupby("factor", sort=False)))
    reading = (
        "A bar is the share of all variance that a factor holds, after allowing for any others named in its verdict. "
        "The black tick is what a factor with no effect would hold by chance. For a confounded factor the bar is its "
        "share alone, which may belong to the other."
    )
    figures: list[AnyFigure] = [
        Figure("variance", "Variance held by each factor", reading, partial(_variance, effects))
    ]
    batches = genes[genes["factor"].isin(effects.loc[effects["verdict"] == "batch_effect", "factor"])]
    if len(batches := batches[batches["segment"] == "V"].dropna(subset="contribution")):
        reading = (
            "Each V gene's part of what the factor explains in V usage. A few long bars point to primers, or to "
            "pipelines that name a gene differently."
        )
        figures.append(Figure("genes", "V genes that differ most between batches", reading, partial(_genes, batches)))
    absent = genes[genes["absent_from"].map(lambda levels: hasattr(levels, "__len__") and len(levels) > 0).astype(bool)]
    absent_columns = {"factor": "Factor", "gene": "Gene", "absent_from": "Absent from"}
    tables = [
        Table.of("Verdicts", effects, _EFFECT_COLUMNS, "batch_effects"),
        *_crosstabs(analysis.table("batch_crosstabs")),
        Table.of("How each batch was measured", analysis.table("batch_levels"), _LEVEL_COLUMNS, "batch_levels"),
        Table.of("Genes absent from a whole batch", absent, absent_columns, "batch_genes"),
    ]
    findings = [
        sentence for factor, rows in factors.items() for sentence in _findings(str(factor), rows, analysis.sample_count)
    ]
    confounded = effects[effects["verdict"] == "confounded"]
    # The explanation ends with the cause, which may be one of several columns, or the count unit.
    causes = confounded.groupby(
        ["factor", confounded["explanation"].map(lambda text: text.rpartition(": ")[2])], sort=False
    )
    cautions = [
        f"The effect of {factor} on {listed(rows['features'])} is confounded: {cause}"
        for (factor, cause), rows in causes
    ]
    return Section(findings, _methods(analysis, effects), figures, tables, cautions)


def _findings(factor: str, effects: pd.DataFrame, sample_count: int) -> list[str]:
    findings = []
    for verdict, rows in effects.groupby("verdict", sort=False):
        features = listed(rows["features"])
        shares = listed(
            f"{each['features']} ({percent(each['r_squared'])} of the variance, {p_value(each['p_value'])}"
            + f", in {each['sample_count']:,} of {sample_count:,} samples" * (each["sample_count"] < sample_count)
            + ")"
            for each in rows.to_dict("records")
        )
        if others := rows["allowing_for"].dropna().tolist():
            shares += f", after allowing for {others[0]}"
        sentence = {
            "batch_effect": f"There is a batch effect of {factor} on {shares}.",
            "group_effect": f"Samples differ by {factor} in {shares}.",
            "none_detected": f"No effect of {factor} was detected on {shares}.",
            "confounded": f"The effect of {factor} on {features} is confounded, so none can be claimed.",
            "too_few_samples": f"There are too few samples to test {factor} on {features}.",
        }
        findings.append(sentence[str(verdict)])
    return findings


def _crosstabs(cells: pd.DataFrame) -> list[Table]:
    tables = []
    for (factor, group), rows in cells.groupby(["factor", "group_column"], sort=False):
        counts = rows.pivot_table("sample_count", "level", "group_value", "sum", sort=False)
        shown = counts.rename_axis(str(factor)).reset_index(allow_duplicates=True)
        tables.append(Table(f"Samples by {factor} and {group}", shown, "batch_crosstabs"))
    return tables


def _variance(effects: pd.DataFrame) -> Chart:
    share = effects["r_squared"].fillna(effects["r_squared_alone"])
    rows = effects[["factor", "features", "explanation"]].assign(
        share=share,
        chance=effects["r_squared_by_chance"],
        end=pd.concat([share, effects["r_squared_by_chance"]], axis=1).max(axis=1).fillna(0),
        verdict=effects["verdict"].map(lambda each: _VERDICTS[each][0]),
        label=[
            percent(each) + ("" if pd.isna(p) else f", {p_value(p)}")
            for each, p in zip(share, effects["p_value"], strict=True)
        ],
    )
    colours = {name: colour for name, colour in _VERDICTS.values() if name in set(rows["verdict"])}
    scale = alt.Scale(domain=[0, max(0.05, float(rows["end"].max())) * 1.35], nice=False)
    panels = []
    for at, (factor, own) in enumerate(factors := rows.groupby("factor", sort=False), 1):
        axis = alt.Axis(format="~%", title="Share of variance (R²)" if at == len(factors) else None)
        base = chart_of(own).encode(named_rows("features", list(own["features"]), minExtent=80))
        layers = [
            base.mark_bar(size=16).encode(
                alt.X("share:Q", scale=scale, axis=axis),
                categories("verdict", colours, "Verdict"),
                tooltip=[tip("explanation", "Verdict")],
            ),
            base.mark_tick(color=BLACK, size=20, thickness=2, opacity=1).encode(x="chance:Q"),
            base.mark_text(align="left", dx=6, color=DARK_GREY).encode(x="end:Q", text="label:N"),
        ]
        panels.append(alt.LayerChart(layer=layers, title=str(factor), width=480, height=26 * len(own)))
    return alt.vconcat(*panels, spacing=14)


def _genes(genes: pd.DataFrame) -> Chart:
    panels = [
        bars(rows.set_index("gene")["contribution"].nlargest(MOST_GENES), "Part of the effect", ".1~%").properties(
            title=str(factor), width=260
        )
        for factor, rows in genes.groupby("factor", sort=False)
    ]
    return alt.concat(*panels, columns=2)


def _methods(analysis: StoredAnalysis, effects: pd.DataFrame) -> str:
    options = analysis.options
    depths = effects.drop_duplicates("features").to_dict("records")
    features = listed(
        each["features"] + ("" if pd.isna(each["depth"]) else f" (depth {int(each['depth']):,})") for each in depths
    )
    batches = listed(effects.loc[effects["role"] == "batch", "factor"].unique())
    return sentences(
        f"The share of variance that goes with {batches} was estimated for {features} by PERMANOVA, with up to "
        f"{counted(options['permutations'], 'permutation')} that respected subjects, and a permutation test of unequal "
        "spread.",
        options["group"] and f"Each factor was taken after allowing for {options['group']}, and the reverse.",
        genes_sentence(options["genes"]),
    )
