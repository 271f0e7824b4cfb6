"""Simulated cohorts, with planted group, batch and depth effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.options.simulate import FileFormat, SimulateOptions
from airrhouse.warehouse.simulation.files import TSV, write_airr, write_imgt
from airrhouse.warehouse.simulation.repertoires import V_GENES, Subject, new_subject, rearrangements, with_maturation
from airrhouse.warehouse.stats.zipf import draw_ranks

_UNPRODUCTIVE_SHARE = 0.08
_WRITERS = {"airr": (".tsv", write_airr), "imgt": (".txz", write_imgt)}


@dataclass(frozen=True)
class Repertoire:
    """A population of clones, and how many reads a sample takes from it."""

    subject: Subject
    zipf_alpha: float
    zipf_b: float
    reads: int

    def draw(self, generator: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Return the ranks of the clones that were read, and their counts."""
        return np.unique(draw_ranks(self.zipf_alpha, self.zipf_b, self.reads, generator), return_counts=True)


@dataclass(frozen=True)
class Sample:
    # Its row of the sample sheet.
    facts: dict[str, Any]
    repertoires: tuple[Repertoire, ...]
    seed: int

    def rows(self) -> pa.Table:
        generator, parts = np.random.default_rng(self.seed), []
        for repertoire in self.repertoires:
            ranks, counts = repertoire.draw(generator)
            rows = rearrangements(repertoire.subject, ranks, counts, _UNPRODUCTIVE_SHARE)
            parts.append(with_maturation(rows, repertoire.subject, ranks))
        return pa.concat_tables(parts)


def plan_study(options: SimulateOptions, number: int, prefix: str) -> list[Sample]:
    """Return the samples of a cohort's study, numbered from 0. No study depends on the others."""
    generator = np.random.default_rng([options.seed, number])
    planted = _planted_factors(options)
    primer_bias = generator.lognormal(0, options.batch_effect, len(V_GENES))
    usual_b = options.zipf_b * generator.lognormal(0, options.batch_effect)
    usual_depth = options.depth * generator.lognormal(0, options.depth_spread)
    cases = round(options.subjects * (1 - options.case_share if number % 2 else options.case_share))
    samples = []
    for at in range(options.subjects):
        # Cases are spaced evenly among the controls.
        is_case = (at + 1) * cases // options.subjects > at * cases // options.subjects
        subject = new_subject(generator, options.subject_spread)
        subject = replace(subject, v_weights=subject.v_weights * primer_bias * planted**is_case)
        zipf_b = min(1, usual_b * generator.lognormal(0, options.subject_spread) * options.expansion**is_case)
        name = f"{prefix}{at + 1:0{max(2, len(str(options.subjects)))}}"
        facts = {
            "subject_id": name,
            "group": "case" if is_case else "control",
            "age": int(generator.integers(20, 80)),
            "sex": "FM"[generator.integers(2)],
        }
        for repeat in range(options.repeats):
            reads = usual_depth * generator.lognormal(0, options.depth_spread) * options.depth_effect**is_case
            repertoire = Repertoire(subject, options.zipf_alpha, zipf_b, max(1, round(reads)))
            sample_id = f"{name}_{repeat + 1}" if options.repeats > 1 else name
            samples.append(Sample({"sample_id": sample_id, **facts}, (repertoire,), int(generator.integers(2**63))))
    return samples


def _planted_factors(options: SimulateOptions) -> NDArray[np.float64]:
    genes = [gene.upper() for gene in options.gene]
    for gene in (gene for gene in genes if gene not in V_GENES):
        raise UsageError(f"--gene {gene} is not simulated. Choose from {', '.join(V_GENES)}.")
    return np.where(np.isin(list(V_GENES), genes), float(options.fold), 1.0)


def write_study(folder: Path, samples: Sequence[Sample], format: FileFormat = "airr") -> list[dict[str, Any]]:
    """Write the samples' files and their sheet in a new folder. Return the sheet's rows."""
    folder.mkdir(parents=True)
    ending, write = _WRITERS[format]
    sheet = [{"file": sample.facts["sample_id"] + ending, **sample.facts} for sample in samples]
    for sample, row in zip(samples, sheet, strict=True):
        write(sample.rows(), folder / row["file"])
    csv.write_csv(pa.Table.from_pylist(sheet), folder / "samples.tsv", TSV)
    return [{"study_id": folder.name, **row} for row in sheet]


def simulate(folder: Path, options: SimulateOptions) -> list[dict[str, Any]]:
    """Write a folder for each study. Return a row for each sample."""
    width = len(str(options.studies))
    studies = {f"study{number + 1:0{width}}": plan_study(options, number, "S") for number in range(options.studies)}
    try:
        if folder.exists() and any(folder.iterdir()):
            raise AirrhouseError(f"{folder} is not empty, and simulate never overwrites. Name a new folder.")
        return [row for name, samples in studies.items() for row in write_study(folder / name, samples, options.format)]
    except OSError as error:
        raise AirrhouseError(f"Cannot write in {folder}: {error.strerror or error}. Name another folder.") from None


def planted_effects(options: SimulateOptions) -> list[str]:
    """Say what a right analysis of the cohort would find."""
    genes = ", ".join(gene.upper() for gene in options.gene)
    effects = {
        f"Cases use {genes} {options.fold:g} times as much.": options.gene and options.fold != 1,
        f"Cases' largest clones are {options.expansion:g} times as large.": options.expansion != 1,
        "Each study has its own V gene bias and clone sizes.": options.batch_effect and options.studies > 1,
        f"Cases are sequenced {options.depth_effect:g} times as deep.": options.depth_effect != 1,
        "Depth varies between studies and samples.": options.depth_spread,
    }
    return [effect for effect, is_planted in effects.items() if is_planted] or ["No effect is planted."]
