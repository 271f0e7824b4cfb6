"""Clones that samples share."""

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.content import AnyFigure, Section, Table
from airrhouse.warehouse.report.methods import clones_sentence
from airrhouse.warehouse.report.pairs import Pairs
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import number, percent

# Column -> its name, and what it measures.
_MEASURES = {
    "overlap_coefficient": ("Overlap coefficient", "the share of the smaller sample's clones that the other also has"),
    "morisita_horn": ("Morisita-Horn", "how alike two samples' clone frequencies are; large clones dominate it"),
}
_COLUMNS = {
    "first": "Sample",
    "second": "With",
    "shared_clones": "Shared clones",
    "overlap_coefficient": "Overlap coefficient",
    "jaccard": "Jaccard",
    "morisita_horn": "Morisita-Horn",
    "f": "F",
}
_TOTALS = """
    select count(*) as pairs, count(*) filter (where shared_clones > 0) as sharing, median(shared_clones) as typical
    from sample_overlaps where analysis = $name"""
_CLOSEST = """
    select first_study_id || '/' || first_sample_id as "first",
        second_study_id || '/' || second_sample_id as "second", *
    from sample_overlaps where analysis = $name and shared_clones > 0
    order by overlap_coefficient desc, shared_clones desc, "first", "second" limit 15"""


def describe(analysis: StoredAnalysis) -> Section:
    totals, closest = analysis.query(_TOTALS).to_dict("records")[0], analysis.query(_CLOSEST)
    findings = [
        f"Clones are shared in {totals['sharing']:,} of {counted(totals['pairs'], 'pair')} of samples; the median pair "
        f"shares {number(totals['typical'])}."
    ]
    for pair in closest.head(1).to_dict("records"):
        findings.append(
            f"The largest overlap is between {pair['first']} and {pair['second']}: "
            f"{counted(pair['shared_clones'], 'clone')}, or {percent(pair['overlap_coefficient'])} of the smaller."
        )
    figures: list[AnyFigure] = [
        Pairs(analysis, "sample_overlaps", column).figure(
            column,
            f"Shared clones: {name}",
            name,
            f"A cell is {meaning}. Brighter pairs share more, on a square-root scale. A bright pair from two "
            "subjects may be contamination or a swap.",
        )
        for column, (name, meaning) in _MEASURES.items()
    ]
    methods = (
        f"{clones_sentence(analysis.options)} For every pair of samples, the shared clones were counted, with the "
        "Jaccard index, the overlap coefficient, the Morisita-Horn index, and F, the geometric mean of the two summed "
        "shared frequencies."
    )
    return Section(findings, methods, figures, [Table.of("The closest pairs", closest, _COLUMNS, "sample_overlaps")])
