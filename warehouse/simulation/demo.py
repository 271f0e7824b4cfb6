"""The demo's cohort, on which the manual's examples run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from airrhouse.warehouse.options.simulate import SimulateOptions
from airrhouse.warehouse.simulation.cohorts import Repertoire, Sample, plan_study, write_study
from airrhouse.warehouse.simulation.files import write_airr
from airrhouse.warehouse.simulation.repertoires import V_GENES, light_chains, rearrangements, with_maturation

PLANTED_GENES = ("IGHV1-3", "IGHV2-5", "IGHV6-1")
STUDIES = ("north", "south", "west", "east", "coast", "valley")
_IMGT_STUDY = "west"
COHORT = SimulateOptions(
    studies=len(STUDIES),
    subjects=30,
    depth=3000,
    subject_spread=0.15,
    gene=PLANTED_GENES,
    expansion=8,
    batch_effect=0.4,
    depth_spread=0.15,
)
_VACCINATED = 4
_RESPONDING_GENE = "IGHV3-7"
# Day after vaccination -> the share of reads that responding clones have.
_RESPONSE = {7: 0.3, 28: 0.08}


def write_demo_cohort(folder: Path) -> None:
    """Write six studies, each with its own primer bias. Cases have larger clones and use three V genes more."""
    for number, study in enumerate(STUDIES):
        samples = _at_day_zero(plan_study(COHORT, number, study[0].upper()))
        if number == 0:
            samples += [_follow_up(sample, day) for sample in samples[:_VACCINATED] for day in _RESPONSE]
        write_study(folder / study, samples, "imgt" if study == _IMGT_STUDY else "airr")


def write_later_arrivals(folder: Path) -> None:
    """Write what the demo does not load: a seventh study, and two samples of single cells with paired chains."""
    samples = _at_day_zero(plan_study(replace(COHORT, subjects=8), len(STUDIES), "H"))
    write_study(folder / "harbour", samples[:6])
    (folder / "single_cell").mkdir()
    for number, sample in enumerate(samples[6:], 1):
        write_airr(_cells(sample, 400), folder / "single_cell" / f"SC{number}.tsv")


def _at_day_zero(samples: list[Sample]) -> list[Sample]:
    return [replace(sample, facts={**sample.facts, "day": 0}) for sample in samples]


def _follow_up(sample: Sample, day: int) -> Sample:
    """Return a later sample of the same subject, in which new clones have expanded."""
    (resting,) = sample.repertoires
    favoured = np.where(np.array(list(V_GENES)) == _RESPONDING_GENE, 30, 1)
    responders = replace(resting.subject, seed=sample.seed, v_weights=resting.subject.v_weights * favoured)
    response = Repertoire(responders, 0.6, 0.05, round(resting.reads * _RESPONSE[day]))
    facts = {**sample.facts, "sample_id": f"{sample.facts['sample_id']}_d{day}", "day": day}
    return Sample(facts, (replace(resting, reads=resting.reads - response.reads), response), sample.seed + day)


def _cells(sample: Sample, count: int) -> pa.Table:
    repertoire = replace(sample.repertoires[0], reads=count)
    ranks, subject = np.repeat(*repertoire.draw(np.random.default_rng(sample.seed))), repertoire.subject
    heavy = with_maturation(rearrangements(subject, ranks, np.ones(count, np.int64)), subject, ranks)
    cell_ids = pa.array([f"cell{number + 1}" for number in range(count)])
    chains = [each.append_column("cell_id", cell_ids) for each in (heavy, light_chains(subject, ranks))]
    return pa.concat_tables(chains, promote_options="default").drop_columns("duplicate_count")
