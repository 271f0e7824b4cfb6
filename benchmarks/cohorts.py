"""Seeded AIRR cohorts for the benchmarks."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from airrhouse.warehouse.simulation.files import TSV, with_sequence_ids
from airrhouse.warehouse.simulation.repertoires import new_subject, rearrangements

_ROWS_AT_ONCE = 200_000
_READ_LENGTH = 320


@dataclass(frozen=True)
class Shape:
    files: int
    rows: int
    has_sequences: bool = False


SHAPES = {
    "narrow": Shape(24, 200_000),
    "wide": Shape(24, 100_000, has_sequences=True),
    "many": Shape(1_000, 2_000),
}


def cohort(work: Path, shape: Shape, seed: int = 0) -> Path:
    def write(folder: Path) -> None:
        for number in range(shape.files):
            _write_sample(folder / f"S{number:05}.tsv", shape, np.random.default_rng([seed, number]))

    return written_once(work / f"{shape.files}x{shape.rows}{'-wide' * shape.has_sequences}-seed{seed}", write)


def written_once(folder: Path, write: Callable[[Path], None]) -> Path:
    """Return a folder of inputs, filling it if an earlier run has not."""
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        write(draft)
        draft.rename(folder)
    return folder


def _write_sample(path: Path, shape: Shape, generator: np.random.Generator) -> None:
    subject = new_subject(generator)
    with path.open("wb") as file:
        for first in range(0, shape.rows, _ROWS_AT_ONCE):
            size = min(_ROWS_AT_ONCE, shape.rows - first)
            # Ranks repeat, so that rows have to be grouped into clones.
            ranks = generator.integers(4 * shape.rows, size=size).astype(float)
            rows = rearrangements(subject, ranks, np.minimum(generator.zipf(2.2, size), 10**6), unproductive_share=0.08)
            rows = with_sequence_ids(rows, f"{path.stem}_{first // _ROWS_AT_ONCE}")
            if shape.has_sequences:
                rows = _with_sequences(rows, generator)
            csv.write_csv(rows, file, TSV if first == 0 else _without_header())


def _without_header() -> csv.WriteOptions:
    return csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")


def _with_sequences(rows: pa.Table, generator: np.random.Generator) -> pa.Table:
    """Add reads that, like real ones, are a few germline sequences with scattered mutations."""
    bases = np.frombuffer(b"ACGT", np.uint8)
    germlines = generator.choice(bases, (50, _READ_LENGTH))[generator.integers(50, size=len(rows))]
    reads = germlines.copy()
    mutated = generator.integers(reads.size, size=reads.size // 30)
    reads.ravel()[mutated] = generator.choice(bases, len(mutated))
    offsets = pa.py_buffer(np.arange(len(rows) + 1, dtype=np.int32) * _READ_LENGTH)
    for name, letters in (("sequence", reads), ("sequence_alignment", reads), ("germline_alignment", germlines)):
        rows = rows.append_column(name, pa.StringArray.from_buffers(len(rows), offsets, pa.py_buffer(letters)))
    for name, cigar in (("v_cigar", "281M39S"), ("d_cigar", "285S12M23S"), ("j_cigar", "299S21M")):
        rows = rows.append_column(name, pa.repeat(cigar, len(rows)))
    return rows
