"""What may make a sample's numbers mislead."""

from functools import partial

import altair as alt
import pandas as pd

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.query.status import MAIN_LOCI
from airrhouse.warehouse.report.charts import Chart
from airrhouse.warehouse.report.colouring import IDS, Colouring, Colourings
from airrhouse.warehouse.report.content import ColouredFigure, Section, Table
from airrhouse.warehouse.report.points import strips, study_rows
from airrhouse.warehouse.report.words import capitalised, listed
from airrhouse.warehouse.storage.statements import Connection

_SHARES = {
    "productive_share": "Productive rows",
    "unknown_gene_share": "Clones with an unknown gene",
    "singleton_share": "Clones of size 1",
}
_COLUMNS = {"study_id": "Study", "sample_id": "Sample", "locus": "Locus", "clone_count": "Clones", "warnings": "Why"}


def add_to(section: Section, db: Connection, samples: pd.DataFrame) -> None:
    rows = db.execute(f"{MAIN_LOCI} order by study_id, sample_id, locus").df().merge(samples[IDS], on=IDS)
    if rows.empty:
        return
    warned = rows[rows["warnings"].map(len) > 0]
    if warned.empty:
        section.findings.append("No sample has a quality warning.")
    for warning, own in warned.explode("warnings").drop_duplicates([*IDS, "warnings"]).groupby("warnings"):
        who = f"{counted(len(own), 'sample')} of {listed(own['study_id'].unique(), 3)}"
        section.cautions.append(f"{capitalised(str(warning))} ({who}).")
    section.tables.append(Table.of("Samples that need a look", warned, _COLUMNS, "sample_quality"))
    reading = (
        "Each point is a sample. One far from the rest of its row needs a look, and rows that differ may have been "
        "processed differently. Clones with an unknown gene can be missing from gene usage. Few clones of size 1 "
        "point to PCR copies or a filter, where rarefaction misleads."
    )
    figure = ColouredFigure("quality", "Sample quality", reading, partial(_shares, rows), Colourings(rows, samples))
    section.figures += [figure] * bool(rows[list(_SHARES)].notna().any(axis=None))


def _shares(rows: pd.DataFrame, colouring: Colouring) -> Chart:
    scale, axis = alt.Scale(domain=[0, 1], padding=6), alt.Axis(format="%", values=[0, 0.5, 1])
    shown = [name for name in _SHARES if rows[name].notna().any()]
    panels = []
    for name in shown:
        x = alt.X("value:Q", title=_SHARES[name], scale=scale, axis=axis)
        labels = name == shown[0]
        panels.append(strips(rows, study_rows(rows), rows[name], x, ".1%", colouring, 170, labels=labels))
    return alt.hconcat(*panels, spacing=24)
