"""Open a file as a table, recognise its format, and work out which column feeds which field."""

import difflib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from airrhouse.errors import InputError, NotRepertoireError
from airrhouse.loaders.blocks import split_line
from airrhouse.loaders.delimited import DelimitedTable, NoHeaderError, delimiters_for
from airrhouse.loaders.format import COUNT_FIELDS, DEFAULT_UNITS, FIELDS, SAMPLE_FIELDS, STORED_FIELDS, Format, Header
from airrhouse.loaders.formats import FORMATS
from airrhouse.loaders.formats.vj_counts import Matrix, segment_across
from airrhouse.loaders.grids import SPREADSHEET_MAGIC, Grid, read_grid
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.streams import Stream, open_stream
from airrhouse.loaders.tables import ArrowTable, Table
from airrhouse.loaders.values import header_key

# Columns that --map leaves out are read if they have AIRR's names. No count may outrank a mapped one.
MAPPED = Format(
    name="mapped", signature=(), columns={name: name for name in FIELDS if name not in (*COUNT_FIELDS, "cell_id")}
)
# The field that holds the column named by --count-column.
CHOSEN_COUNT = "chosen_count"
# The field that holds a column which may tell samples apart, though it does not split the file.
POOLED = "pooled"
_POOLED_COLUMNS = "sample|origin|orig.ident|subject_id|subject|donor_id|donor|patient_id|patient"
# What people call a count. A table without its format's own count column would otherwise count each row once.
_PLAIN_COUNTS = {
    "cell_id": "cell_id",
    "umi_count": "umi_count|umi_counts|umis|templates",
    "duplicate_count": "duplicate_count|DUPCOUNT|read_count|reads|count|counts|copies|copy|copy_number",
    "consensus_count": "consensus_count|CONSCOUNT",
}

_TABLE_NAME = re.compile(r"\.(tsv|csv|txt|tab|parquet)(\.\w+)?$", re.IGNORECASE)
_JUNCTION_HEADING = re.compile(r"cdr3|junction|aminoacid|aaseq")
_V_HEADING = re.compile(r"^(best|all)?(tr[abgd]|ig[hkl])?v($|call|gene|name|hit|seg|resolved|allele)")


def recognise(names: list[str], options: ReadOptions) -> tuple[Format, Header] | None:
    candidates = [each for each in FORMATS if options.format in (None, each.name)]
    for candidate in candidates:
        if header := candidate.header_of(names):
            return candidate, header
    header = Header(names)
    junctions = [options.map[name] for name in ("junction", "junction_aa") if options.map.get(name)]
    if options.format:
        # A stated format need not have its whole signature, only something to count.
        stated = {**candidates[0].columns, **options.map}
        needed = ("duplicate_count",) if candidates[0].is_count_table else ("junction", "junction_aa")
        junctions += [stated[name] for name in needed if name in stated]
    if any(map(header.has, junctions)):
        return candidates[0] if options.format else MAPPED, header
    return None


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[tuple[Table, Stream]]:
    with open_stream(path) as stream:
        try:
            table = _table_in(path, stream, options)
        except NoHeaderError as error:
            raise _unrecognised(error.first_lines, path) from None
        except InputError as error:
            if _TABLE_NAME.search(path.name):
                raise
            raise NotRepertoireError(str(error)) from error
        is_matrix = segment_across(table.header) and not recognise(table.header, options)
        yield Matrix(table) if is_matrix else table, stream


def _table_in(path: Path, stream: Stream, options: ReadOptions) -> Table:
    def is_header(names: list[str]) -> bool:
        return bool(any(names) and (recognise(names, options) or segment_across(names)))

    if stream.magic.startswith(b"PAR1"):
        return _parquet_table(path)
    if stream.magic.startswith(SPREADSHEET_MAGIC):
        grid = read_grid(path, options.encoding, is_header)
        _refuse_further_worksheets(grid, options)
        columns = [pa.array([cells[at] for _, cells in grid.rows], pa.string()) for at in range(len(grid.header))]
        return ArrowTable(pa.table(columns, names=grid.header), [line for line, _ in grid.rows])
    return DelimitedTable(stream, options.encoding, is_header)


def _refuse_further_worksheets(grid: Grid, options: ReadOptions) -> None:
    """One worksheet is read, so another of its kind would be lost. IMGT's worksheets all describe the same rows."""
    found = [recognise(names, options) for names in (grid.header, *grid.other_headers)]
    first, *others = (each[0].name if each else "matrix" for each in found)
    if first in others and first != "imgt":
        raise InputError(
            f"it has {others.count(first) + 1} worksheets that each hold such a table. Save each as its own file, "
            "or stack them under a sample_id column."
        )


def _parquet_table(path: Path) -> ArrowTable:
    from pyarrow import parquet

    try:
        return ArrowTable(parquet.ParquetFile(path))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"it is damaged or cut short ({error}). Copy or download it again.") from error


def _unrecognised(lines: list[str], path: Path) -> InputError:
    if not any(line.strip() for line in lines):
        kind = InputError if _TABLE_NAME.search(path.name) else NotRepertoireError
        return kind("it is empty. Export it again, or leave it out with --exclude.")
    if any("\0" in line for line in lines) and _TABLE_NAME.search(path.name):
        return InputError("it is not plain text. If Excel saved it as Unicode text, pass --encoding utf-16.")
    return unknown_format([split_line(line, delimiter) for line in lines for delimiter in delimiters_for(line)])


def unknown_format(headers: list[list[str]]) -> InputError:
    """Explain that no format fits. Only a table with nothing like a junction or a V gene may be skipped."""
    for names in headers:
        keys = [header_key(name) for name in names]
        if len(keys) > 1 and any(map(_JUNCTION_HEADING.search, keys)) and any(map(_V_HEADING.search, keys)):
            return InputError(
                f"its columns ({', '.join(names[:12])}) are not those of a known format. "
                "Name them, as in --map junction_aa=CDR3,v_call=V,j_call=J."
            )
    return NotRepertoireError(
        "it has no header of a known format. If it is a repertoire, use --map; if a sample sheet, --samples."
    )


@dataclass(frozen=True)
class Layout:
    """Where one file keeps each field."""

    format: Format
    header: Header
    # For each chain on a line (nearly always one): field -> position.
    chains: tuple[dict[str, int], ...]
    # Kept column -> position.
    kept: dict[str, int]
    # Field, or kept column -> its key in sequence ids such as ``read7|PRCONS=IGHM``.
    annotated: dict[str, str]
    kept_annotations: tuple[str, ...]
    constants: Mapping[str, str]

    @property
    def positions(self) -> list[int]:
        return sorted({position for chain in self.chains for position in chain.values()} | set(self.kept.values()))

    @property
    def columns_left(self) -> list[str]:
        used = {at for chain in self.chains for name, at in chain.items() if name != POOLED} | {*self.kept.values()}
        return [name for position, name in enumerate(self.header.names) if name and position not in used]

    @property
    def counts_cells_by_choice(self) -> bool:
        return CHOSEN_COUNT in self.chains[0] and self.chains[0][CHOSEN_COUNT] == self.chains[0].get("cell_id")

    def column_name(self, field: str) -> str:
        position = self.chains[0].get(field)
        return self.annotated.get(field, field) if position is None else self.header.names[position]

    def unit_of(self, field: str) -> str:
        stated = {header_key(name): unit for name, unit in self.format.units.items()}
        if field == CHOSEN_COUNT:
            twins = (each for each in COUNT_FIELDS if self.column_name(each) == self.column_name(field))
            field = next(twins, field)
        name = header_key(self.column_name(field))
        named = "umis" if "umi" in name or "molecule" in name else "templates" if "template" in name else None
        return stated.get(name) or named or DEFAULT_UNITS.get(field, "reads")


def lay_out(table: Table, options: ReadOptions) -> Layout:
    recognised = recognise(table.header, options)
    if recognised is None:
        raise unknown_format([table.header])
    producer, header = recognised
    stated = dict(options.map) | ({CHOSEN_COUNT: options.count_column} if options.count_column else {})
    chains = tuple(
        _positions(producer, header, stated, ending, options.count_unit != "rows") for ending in producer.chains
    )
    annotated = {name: column for name, column in stated.items() if column and name not in chains[0]}
    if annotated and "sequence_id" not in chains[0]:
        raise missing_column(next(iter(annotated.values())), header)
    if not producer.is_count_table and not {"junction", "junction_aa", "read"} & {*chains[0], *annotated}:
        raise InputError(
            f"it looks like {producer.name} output but has no junction column, so no clone can be formed. "
            "Export it again with the junction, or name the column with --map junction_aa=COLUMN."
        )
    kept, kept_annotations = _kept(header, chains[0], options.keep)
    constants = producer.read_preamble(table.preamble) if producer.read_preamble else {}
    return Layout(producer, header, chains, kept, annotated, kept_annotations, constants)


def _positions(
    producer: Format, header: Header, stated: Mapping[str, str], ending: str, may_add_counts: bool
) -> dict[str, int]:
    spellings = {name: [name] for name in SAMPLE_FIELDS}
    if not (producer.is_count_table or header.has("|".join(SAMPLE_FIELDS)) or stated.keys() & SAMPLE_FIELDS):
        spellings[POOLED] = _POOLED_COLUMNS.split("|")
    spellings |= {name: column.split("|") for name, column in producer.columns.items()}
    spellings |= {name: [column] for name, column in stated.items()}
    if any(name in stated for name in SAMPLE_FIELDS):
        spellings = {name: each for name, each in spellings.items() if name in stated or name not in SAMPLE_FIELDS}
    found = {name: header.find(spelling + ending for spelling in each) for name, each in spellings.items()}
    positions = {name: position for name, position in found.items() if position is not None}
    if not {*COUNT_FIELDS, "cell_id", CHOSEN_COUNT} & {*positions, *stated} and may_add_counts:
        for name, columns in _PLAIN_COUNTS.items():
            if (position := header.find(column + ending for column in columns.split("|"))) is not None:
                positions[name] = position
    return positions


def _kept(header: Header, read: dict[str, int], keep: tuple[str, ...]) -> tuple[dict[str, int], tuple[str, ...]]:
    stored = {position for name, position in read.items() if header.names[position] == name and name in STORED_FIELDS}
    wanted = [name for name in keep if name != "all"] + (header.names if "all" in keep else [])
    found = {name: header.find([name]) for name in wanted if name}
    kept = {header.names[at]: at for at in found.values() if at is not None and at not in stored}
    return kept, tuple(name for name, at in found.items() if at is None and name in keep)


def missing_column(name: str, header: Header) -> InputError:
    nearest = difflib.get_close_matches(name, header.names, n=1, cutoff=0)
    return InputError(
        f'it has no column or sequence-id annotation called "{name}"; the nearest column is "{nearest[0]}". '
        "Correct --map or --count-column."
    )
