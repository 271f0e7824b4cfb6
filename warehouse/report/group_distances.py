"""The distances between a fingerprint's samples, and the tests of its groups."""

from functools import partial

import altair as alt
import pandas as pd

from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.factors import SUBJECT_COLUMNS
from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.charts import BLUE, ROW_HEIGHT, VERMILION, Chart, categories, chart_of, named_rows, tip
from airrhouse.warehouse.report.content import Figure, Section, Table
from airrhouse.warehouse.report.methods import sentences
from airrhouse.warehouse.report.pairs import Pairs
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import listed, number, p_value
from airrhouse.warehouse.stats.permutations import SIGNIFICANCE

_MEASURES = {"fingerprint": "distance on PC1 and PC2", "rdi": "RDI"}
_TEST_COLUMNS = {
    "measure": "Measure",
    "group_value": "Group",
    "within_distance": "Mean within",
    "between_distance": "Mean between",
    "p_value": "Permutation p",
    "mann_whitney_p": "Mann-Whitney p (too small)",
}
# A pair between two groups belongs to the comparison of each.
_QUANTILES = """
    select measure, "group", comparison, count(*) as pairs,
        quantile_cont(distance, [0.05, 0.25, 0.5, 0.75, 0.95]) as quantiles
    from (
        select measure, comparison, distance, unnest(list_distinct([first_group, second_group])) as "group"
        from fingerprint_distances where analysis = $name and comparison is not null
    )
    group by all order by all"""


def add_to(section: Section, analysis: StoredAnalysis) -> None:
    tests = analysis.table("fingerprint_tests")
    if len(tests):
        column = tests["group_column"].iloc[0]
        section.findings += [_finding(test) for _, test in tests[tests["group_value"].isna()].iterrows()]
        reading = (
            "A box holds the middle half of the distances between pairs of samples, and its line runs from the 5th to "
            "the 95th percentile. A group hangs together when its blue box lies to the left of its orange one."
        )
        title = f"Distances within and between groups, by “{column}”"
        section.figures.append(Figure("distances", title, reading, partial(_boxes, analysis.query(_QUANTILES))))
        rows = tests.fillna({"group_value": "(all groups)"})
        section.tables.append(Table.of(f"Tests of {column}", rows, _TEST_COLUMNS, "fingerprint_tests"))
        section.methods = sentences(
            section.methods,
            f"Mean distances between and within the groups of “{column}” were compared by a one-sided test of "
            f"{counted(analysis.options['permutations'], 'permutation')}.",
            _shuffles_sentence(column, analysis.options["correct"]),
        )
        if analysis.options["correct"]:
            section.methods += " For that test, each batch's mean was removed without regard to any other column."
    depths = analysis.query(
        "select distinct depth from fingerprint_distances where analysis = $name and measure = 'rdi'"
    )
    if len(depths):
        pairs = Pairs(analysis, "fingerprint_distances", "distance", "measure = 'rdi'")
        reading = "Brighter pairs are more alike. Two draws from one repertoire still have an RDI above zero."
        reading += " It is not corrected for batches." * bool(analysis.options["correct"])
        title = "Repertoire Dissimilarity Index"
        section.figures.append(
            pairs.figure("rdi", title, "RDI", reading, analysis.options.get("group"), is_distance=True)
        )
        section.methods += (
            " The Repertoire Dissimilarity Index (Bolen et al. 2017) was computed with every sample drawn down to "
            f"{depths['depth'].iloc[0]:,} clones."
        )


def _shuffles_sentence(column: str, batches: list[str]) -> str:
    stratum = listed(dict.fromkeys(["study_id", *batches]))
    if field_key(column) in SUBJECT_COLUMNS:
        return f"Samples were shuffled within {stratum}."
    return f"Shuffles moved whole subjects within {stratum}, or the samples of a subject that was in several groups."


def _finding(test: "pd.Series[float]") -> str:
    measure, column = _MEASURES[str(test["measure"])], test["group_column"]
    means = f"mean {number(test['within_distance'])} within groups and {number(test['between_distance'])} between"
    if pd.isna(test["p_value"]):
        return f"By {measure}, the groups of {column} could not be tested ({means})."
    verdict = "are closer" if test["p_value"] < SIGNIFICANCE else "are not clearly closer"
    return f"By {measure}, samples of the same {column} {verdict} than others ({means}; {p_value(test['p_value'])})."


def _boxes(summaries: pd.DataFrame) -> Chart:
    summaries[["low", "lower", "median", "upper", "high"]] = summaries.pop("quantiles").tolist()
    colours = {"within": BLUE, "between": VERMILION}
    panels = []
    for measure, rows in summaries.groupby("measure"):
        groups = list(rows["group"].unique())
        base = alt.Chart().encode(
            named_rows("group", groups),
            alt.YOffset("comparison:N", scale=alt.Scale(domain=list(colours))),
            tooltip=[tip("comparison", "Pairs"), tip("pairs", "Count", ",d"), tip("median", "Median", ".3~g")],
        )
        coloured = base.encode(categories("comparison", colours, "Pairs"))
        layers = [
            coloured.mark_rule().encode(alt.X("low:Q", title=f"Pairwise {_MEASURES[str(measure)]}"), x2="high:Q"),
            coloured.mark_bar(size=12).encode(x="lower:Q", x2="upper:Q"),
            base.mark_tick(color="#222222", size=14, thickness=2).encode(x="median:Q"),
        ]
        height = len(groups) * (2 * ROW_HEIGHT + 4)
        panels.append(alt.LayerChart(data=chart_of(rows).data, layer=layers, width=300, height=height))
    return alt.hconcat(*panels, spacing=30)
