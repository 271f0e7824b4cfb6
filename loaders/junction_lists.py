"""Junctions to search for: a plain list, or a table such as a VDJdb export."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from airrhouse.errors import InputError
from airrhouse.loaders.delimited import NoHeaderError
from airrhouse.loaders.format import Header
from airrhouse.loaders.grids import SPREADSHEET_MAGIC, Grid, decode, read_bytes, read_grid
from airrhouse.loaders.metadata_values import MISSING

# A table of paired chains has a set of columns for each. Every entry is the spellings of a junction, V and J column.
_ONE_CHAIN = (
    "junction_aa|cdr3_aa|aaSeqCDR3|amino_acid|cdr3_amino_acid|cdr3|junction",
    "v_call|v_gene|v|v_segm|v_name",
    "j_call|j_gene|j|j_segm|j_name",
)
_PAIRED_CHAINS = [
    (
        f"cdr3_{chain}|cdr3_{chain}_aa|cdr3{chain[0]}|cdr3{chain[0]}_aa",
        *(f"{segment}_{chain}|{locus}{segment}|{segment}{chain[0]}" for segment in "vj"),
    )
    for chain, locus in (("alpha", "TRA"), ("beta", "TRB"), ("heavy", "IGH"), ("light", "IGL"))
]
_AMINO_ACIDS = re.compile(r"[A-Z]+")
_NUCLEOTIDES = re.compile(r"[ACGTN]{15,}")


@dataclass(frozen=True)
class Query:
    # The position of its row in the list's ``rows``.
    row: int
    junction_aa: str
    v_call: str | None = None
    j_call: str | None = None


@dataclass(frozen=True)
class JunctionList:
    queries: list[Query]
    # The annotations: every column but the junction's.
    header: list[str]
    rows: list[list[str]]
    # The segments, of v and j, that have a column.
    segments: set[str]
    # The line and the text of each entry that is not a junction.
    unusable: list[tuple[int, str]]


def is_junction(text: str) -> bool:
    return bool(_AMINO_ACIDS.fullmatch(text)) and not _NUCLEOTIDES.fullmatch(text)


def listed(junctions: Sequence[str]) -> Grid:
    return Grid(["junction_aa"], [(line, [text.strip()]) for line, text in enumerate(junctions, 1) if text.strip()])


def read_junction_file(path: Path, encoding: str, column: str | None) -> Grid:
    spellings = column or "|".join(chain[0] for chain in (_ONE_CHAIN, *_PAIRED_CHAINS))
    try:
        return read_grid(path, encoding, lambda names: Header(names).has(spellings))
    except NoHeaderError:
        content = read_bytes(path)
    if not column and not content.startswith(SPREADSHEET_MAGIC):
        lines = [line.strip().strip('"') for line in decode(content, encoding).splitlines()]
        grid = listed(["" if line.startswith("#") else line for line in lines])
        if all(re.fullmatch(r"[\w*~-]+", text) for _, (text,) in grid.rows):
            return grid
    raise _no_junction_column(column)


def _no_junction_column(column: str | None) -> InputError:
    return InputError(f"it has no column called {column or 'junction_aa or cdr3'}. Name the right one with --column.")


def junction_list(grid: Grid, column: str | None) -> JunctionList:
    header = Header(grid.header)
    chains = [[header.find(names.split("|")) for names in chain] for chain in (_ONE_CHAIN, *_PAIRED_CHAINS)]
    if column:
        chosen = header.find([column])
        chains = [chain for chain in chains if chain[0] == chosen][:1] or [[chosen, *chains[0][1:]]]
    elif chains[0][0] is not None:
        chains = chains[:1]
    if not (chains := [chain for chain in chains if chain[0] is not None]):
        raise _no_junction_column(column)

    queries, unusable = [], []
    for row, (line, cells) in enumerate(grid.rows):
        entries = [[None if at is None or cells[at] in MISSING else cells[at] for at in each] for each in chains]
        if not any(text for text, _, _ in entries):
            unusable.append((line, ""))
        for text, v_call, j_call in entries:
            if text and is_junction(text.upper()):
                queries.append(Query(row, text.upper(), v_call, j_call))
            elif text:
                unusable.append((line, text))
    annotations = [at for at, name in enumerate(grid.header) if name and (len(chains) > 1 or at != chains[0][0])]
    return JunctionList(
        queries,
        [grid.header[at] for at in annotations],
        [[cells[at] for at in annotations] for _, cells in grid.rows],
        {segment for at, segment in enumerate("vj", 1) if any(chain[at] is not None for chain in chains)},
        unusable,
    )
