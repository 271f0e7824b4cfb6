"""V x J count tables: how many clones have each pair of genes, as a matrix or in long form."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.errors import InputError
from airrhouse.loaders.format import Format, Header
from airrhouse.loaders.tables import Cells, Table
from airrhouse.loaders.values import as_mask, header_key

_COLUMNS = {
    "v_call": "v_gene|v_call|v",
    "j_call": "j_gene|j_call|j",
    "duplicate_count": "clone_count|count|counts|clones|n|freq",
    "locus": "locus|chain",
    "species": "species",
}
_OTHER_COLUMNS = "sample_id|sample|sample_name|repertoire_id|study_id|subject_id|abundance|clone_fraction|frequency|X"
_ALLOWED = {"", *(header_key(name) for names in (*_COLUMNS.values(), _OTHER_COLUMNS) for name in names.split("|"))}
_GENE = re.compile(r"(?:TC?R[ABGD]|IG[HKL])([VJ])[\d(]", re.IGNORECASE)
_MARGIN = r"(?i)^\(?(grand |row |column )?(totals?|sum|all)\)?$"


def _long_form(names: list[str]) -> list[str] | None:
    """Any unknown column could be a junction, and a table of clones read as this would give wrong tallies."""
    has_counts = all(Header(names).has(_COLUMNS[field]) for field in ("v_call", "j_call", "duplicate_count"))
    return names if has_counts and _ALLOWED.issuperset(map(header_key, names)) else None


VJ_COUNTS = Format(
    name="vj_counts",
    signature=(),
    columns={**_COLUMNS, "sample_id": "sample_id|sample"},
    recognise=_long_form,
    is_count_table=True,
)


def segment_across(names: list[str]) -> str | None:
    """Return V or J if a header is a matrix's: after its corner, it names only genes of that segment."""
    matches = [_GENE.match(name) for name in names[1:] if name and not re.match(_MARGIN, name)]
    segments = {match and match.group(1).upper() for match in matches}
    return segments.pop() if len(segments) == 1 else None


class Matrix:
    """A matrix in long form, one row a cell. Its totals are not cells."""

    def __init__(self, table: Table) -> None:
        if _GENE.match(table.header[0]):
            raise InputError(
                f"it looks like a V x J matrix, but its first column is {table.header[0]}. Put each row's gene first."
            )
        self._table = table
        down, across = ("v_gene", "j_gene") if segment_across(table.header) == "J" else ("j_gene", "v_gene")
        self.header = [down, across, "count"]
        self.preamble = table.preamble

    def batches(self, positions: Sequence[int], nulls: frozenset[str], pad_short_rows: bool) -> Iterator[Cells]:
        genes = {at: name for at, name in enumerate(self._table.header) if at and _GENE.match(name)}
        for cells in self._table.batches([0, *genes], nulls, pad_short_rows):
            rows = np.flatnonzero(~as_mask(pc.match_substring_regex(cells.columns[0], _MARGIN)))
            row, column = np.repeat(rows, len(genes)), np.tile(np.arange(len(genes)), len(rows))
            counts = pa.concat_arrays([cells.columns[at] for at in genes]).take(column * len(cells.lines) + row)
            melted = [cells.columns[0].take(row), pa.array(genes.values(), pa.string()).take(column), counts]
            yield Cells({position: melted[position] for position in positions}, cells.lines[row], cells.bad_rows)
