"""The samples, and how deep they are."""

from collections.abc import Sequence
from functools import partial

import altair as alt
import pandas as pd

from airrhouse.version import version
from airrhouse.warehouse.analyses.subjects import people_in
from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report import quality
from airrhouse.warehouse.report.charts import WIDTH, Chart, logarithmic
from airrhouse.warehouse.report.colouring import IDS, Colouring, Colourings
from airrhouse.warehouse.report.content import AnyFigure, ColouredFigure, Section, Table
from airrhouse.warehouse.report.points import strips, study_rows
from airrhouse.warehouse.report.stored import sample_metadata
from airrhouse.warehouse.report.words import listed, number, span
from airrhouse.warehouse.storage.statements import Connection, value

_COUNTING = (
    "A row was counted if it was productive, had a valid amino-acid junction and a positive abundance. A clone was a "
    "distinct V gene, J gene and amino-acid junction within a sample and locus, unless stated otherwise. Loci were "
    "never pooled."
)


def describe(db: Connection, analyses: Sequence[str]) -> Section:
    """Describe the samples that these analyses selected, or else all."""
    samples = sample_metadata(db)
    if analyses:
        query = "select distinct study_id, sample_id from analysis_samples where analysis in (select unnest(?))"
        samples = samples.merge(db.execute(query, [list(analyses)]).df(), on=IDS)
    methods = f"Repertoires were loaded and counted with airrhouse {version()}. {_COUNTING}"
    if samples.empty:
        return Section(["There are no samples."], methods, [])
    repertoires = db.execute("select * from clone_counts order by all").df().merge(samples[IDS], on=IDS)
    section = Section(_findings(samples, repertoires), methods, [], [_studies(samples, repertoires)])
    if len(repertoires):
        section.figures = _figures(repertoires, Colourings(repertoires, samples))
    quality.add_to(section, db, samples)
    if not analyses and (refused := value(db, "select count(*) from source_files where status = 'refused'")):
        section.cautions.append(f"{counted(refused, 'file')} could not be loaded; `airrhouse status` gives the cause.")
    return section


def _findings(samples: pd.DataFrame, repertoires: pd.DataFrame) -> list[str]:
    subjects = people_in(samples).max() + 1
    studies = counted(samples["study_id"].nunique(), "study", "studies")
    findings = [f"The cohort has {counted(len(samples), 'sample')} from {counted(subjects, 'subject')} in {studies}."]
    if len(repertoires):
        clones, loci = repertoires["clone_count"], listed(sorted(repertoires["locus"].unique()), 8)
        findings.append(
            f"A sample has {span(clones)} clones of a locus ({loci}), with a median of {number(clones.median())}."
        )
    if empty := len(samples) - len(repertoires[IDS].drop_duplicates()):
        findings.append(f"Nothing counts in {counted(empty, 'sample')}.")
    if len(units := sorted(repertoires["count_unit"].dropna().unique())) > 1:
        names = "; ".join(each.replace("_", " ") for each in units)
        findings.append(f"Counts are in {len(units)} units ({names}), so equal depths are not equal effort.")
    return findings


def _studies(samples: pd.DataFrame, repertoires: pd.DataFrame) -> Table:
    def distinct(values: "pd.Series[str]") -> str:
        return ", ".join(sorted(values.dropna().unique()))

    people = samples.groupby("study_id").agg(Samples=("sample_id", "size"), Subjects=("subject_id", "nunique"))
    measured = repertoires.groupby("study_id").agg(
        **{
            "Loci": ("locus", distinct),
            "Counted in": ("count_unit", distinct),
            "Fewest clones": ("clone_count", "min"),
            "Median clones": ("clone_count", "median"),
            "Most clones": ("clone_count", "max"),
        }
    )
    return Table("Studies", people.join(measured).rename_axis("Study").reset_index(), "studies")


def _figures(repertoires: pd.DataFrame, colourings: Colourings) -> list[AnyFigure]:
    return [
        ColouredFigure(
            "depth",
            "Clones in each sample",
            "Each point is a sample, on a logarithmic axis. Deeper samples show more clones and more genes whatever "
            "their biology, so compare samples only at a common depth. A point far to the left of its row may be a "
            "failed library.",
            partial(_depth, repertoires),
            colourings,
        )
    ]


def _depth(repertoires: pd.DataFrame, colouring: Colouring) -> Chart:
    clones = repertoires["clone_count"]
    x = alt.X("value:Q", title="Clones", **logarithmic(clones))
    return strips(repertoires, study_rows(repertoires), clones, x, ",d", colouring, WIDTH)
