"""Read one source from end to end: the loaders' single entry point."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from airrhouse.errors import InputError
from airrhouse.loaders.barcodes import read_barcodes
from airrhouse.loaders.companion import Companion
from airrhouse.loaders.counting import Batch, count_rows
from airrhouse.loaders.facts import Evidence, Facts
from airrhouse.loaders.layout import Layout, lay_out, open_table
from airrhouse.loaders.limits import MAX_REJECTED_ROWS
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.rows import Rows, fields_of, nulls_of, reject, typed_rows
from airrhouse.loaders.sources import Source, combined_checksum
from airrhouse.loaders.tables import BadRow, Cells, Table


class Sink(Protocol):
    def add(self, batch: Batch) -> None: ...

    def restart(self) -> None:
        """Forget every batch so far: the file is about to be read again."""


@dataclass
class Reading:
    """What reading a source found."""

    format: str
    columns_left: list[str]
    checksum: str = ""
    count_column: str = ""
    count_unit: str = ""
    species: str | None = None
    species_basis: str = ""
    rows_read: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)
    unknown_genes: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    # For each sample as the file names it: the loci that have rows, and those that have rows that count.
    loci: dict[str | None, set[str]] = field(default_factory=lambda: defaultdict(set))
    counted_loci: dict[str | None, set[str]] = field(default_factory=lambda: defaultdict(set))


@dataclass(frozen=True)
class Opened:
    table: Table
    checksum: Callable[[], str]
    companion: Companion | None = None


def read_source(source: Source, options: ReadOptions, sink: Sink) -> Reading:
    companion = Companion(source.files[1], options.encoding) if source.files[1:] else None

    @contextmanager
    def open_source() -> Iterator[Opened]:
        with open_table(source.files[0], options) as (table, stream):
            others = [companion.checksum] if companion else []
            yield Opened(table, lambda: combined_checksum([stream.checksum(), *others]), companion)

    return read_table(open_source, options, sink)


def read_table(open_source: Callable[[], AbstractContextManager[Opened]], options: ReadOptions, sink: Sink) -> Reading:
    """Stream a table into a sink.

    The first batch nearly always shows the file's facts. When later rows overturn them, it is read a second time.
    """
    with open_source() as opened:
        reading, assumed, facts = _read_once(opened, options, None, sink)
    if assumed != facts:
        sink.restart()
        with open_source() as opened:
            reading, _, _ = _read_once(opened, options, facts, sink)
    return reading


def _read_once(opened: Opened, options: ReadOptions, assumed: Facts | None, sink: Sink) -> tuple[Reading, Facts, Facts]:
    layout = lay_out(opened.table, options)
    evidence = Evidence(layout, options)
    reading = Reading(layout.format.name, layout.columns_left)
    for rows, cells in _typed_batches(opened, layout, options):
        reading.rows_read += len(rows) + len(rows.bad_rows)
        evidence.see(rows)
        if len(rows):
            assumed = assumed or evidence.conclude()
            rows = rows if options.barcodes else _with_samples(rows, cells, layout, assumed)
        _note_bad_rows(rows.bad_rows, reading, options)
        if assumed and len(rows):
            counted = count_rows(
                rows, rows.get(assumed.sample_field or ""), assumed, options, layout.format.is_count_table
            )
            sink.add(counted.batch)
            reading.unknown_genes |= counted.unknown_genes
            for loci, pairs in zip((reading.loci, reading.counted_loci), counted.repertoires(), strict=True):
                for sample, locus in pairs:
                    loci[sample].add(locus)
    facts = evidence.conclude()
    evidence.check(facts)
    reading.warnings = list(evidence.warnings(facts))
    reading.checksum = opened.checksum()
    reading.count_column, reading.count_unit = facts.count_column(layout), facts.count_unit(layout, options)
    reading.species, reading.species_basis = facts.species, facts.species_basis
    return reading, assumed or facts, facts


def _typed_batches(opened: Opened, layout: Layout, options: ReadOptions) -> Iterator[tuple[Rows, Cells]]:
    barcodes = read_barcodes(Path(options.barcodes), options.encoding) if options.barcodes else None
    for cells in opened.table.batches(layout.positions, nulls_of(layout), layout.format.pads_short_rows):
        for index, fields in enumerate(fields_of(cells, layout)):
            if opened.companion:
                opened.companion.add_junctions(fields)
            if barcodes:
                barcodes.assign_samples(fields)
            rows = typed_rows(fields, cells, layout)
            if index == 0:
                rows.bad_rows = sorted(rows.bad_rows + cells.bad_rows)
            yield rows, cells


def _with_samples(rows: Rows, cells: Cells, layout: Layout, facts: Facts) -> Rows:
    if facts.sample_field is None or None not in rows.get(facts.sample_field).values:
        return rows
    reason = f"has no {layout.column_name(facts.sample_field)}, though other rows do"
    unnamed = np.flatnonzero(rows.get(facts.sample_field).equals(None)).tolist()
    return reject(rows, dict.fromkeys(unnamed, reason), cells)


def _note_bad_rows(bad_rows: list[BadRow], reading: Reading, options: ReadOptions) -> None:
    if bad_rows and not options.skip_bad_rows:
        raise InputError(f"line {bad_rows[0].line} {bad_rows[0].reason}. Correct the line, or pass --skip-bad-rows.")
    reading.bad_rows += [row._replace(text=row.text[:1000]) for row in bad_rows]
    if len(reading.bad_rows) > MAX_REJECTED_ROWS:
        first = reading.bad_rows[0]
        raise InputError(
            f"over {MAX_REJECTED_ROWS:,} rows are bad, which is the limit; line {first.line} {first.reason}."
        )
