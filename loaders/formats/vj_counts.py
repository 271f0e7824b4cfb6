"""V x J count tables: how many clones have each pair of genes, as a matrix or in long form."""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.errors import InputError, NotRepertoireError
from airrhouse.loaders.format import Format, Header
from airrhouse.loaders.tables import Cells, Table
from airrhouse.loaders.values import NULL_SPELLINGS, as_mask, header_key

_COLUMNS = {
    "v_call": "v_gene|v_call|v",
    "j_call": "j_gene|j_call|j",
    "duplicate_count": "clone_count|count|counts|clones|number_of_clones|n_clones|n|freq",
    "locus": "locus|chain",
    "species": "species",
}
_READ = {header_key(name) for names in _COLUMNS.values() for name in names.split("|")}
# Row numbers, and figures that follow from the counts.
_NOT_LABELS = {"", "x", "unnamed0", "indexlevel0", "abundance", "clonefraction", "frequency", "fraction", "proportion"}
_SEQUENCE = re.compile(r"cdr|junc|seq|amino|nucl|pept|clonotype|rearr|^(aa|nt)|aa$")
_NUMBERED_LABEL = re.compile(r"sample|donor|subject|patient|cohort|group|batch|replicate|run|time|day|id$")
_GENE = re.compile(r"(?:[A-Z]{6}[ .])?(?:TC?R[ABGD]|IG[HKL])([VJ])[\d(]", re.IGNORECASE)
_MARGIN = re.compile(r"(?i)^\(?(grand |row |column )?(totals?|sum|all)\)?$")


def _long_form(names: list[str]) -> list[str] | None:
    """A table of clones read as this would give wrong tallies, so no column may look like a sequence."""
    has_counts = all(Header(names).has(_COLUMNS[field]) for field in ("v_call", "j_call", "duplicate_count"))
    return names if has_counts and not any(_SEQUENCE.search(header_key(name)) for name in names) else None


VJ_COUNTS = Format(
    name="vj_counts",
    signature=(),
    columns={**_COLUMNS, "sample_id": "sample_id|sample"},
    recognise=_long_form,
    is_count_table=True,
)


def labels_among(names: list[str]) -> list[str]:
    """Return the columns that may tell apart two rows of one gene pair."""
    return [name for name in names if header_key(name) not in _NOT_LABELS | _READ]


def _segment(name: str) -> str | None:
    match = _GENE.match(name)
    return match and match.group(1).upper()


def segment_across(names: list[str]) -> str | None:
    """Return V or J if a header is a matrix's: after its corner, it names genes of that segment and of no other."""
    found = [_segment(name) for name in names[1:] if name and not _MARGIN.match(name)]
    genes = list(filter(None, found))
    # One gene among other cells is more likely a row of some other table.
    return genes[0] if len(set(genes)) == 1 and (len(genes) > 1 or len(found) == 1) else None


class Matrix:
    """A matrix in long form, one row a cell. Totals are not cells, and a label goes with each cell of its row."""

    def __init__(self, table: Table) -> None:
        names = table.header
        across, down = ("J", "V") if segment_across(names) == "J" else ("V", "J")
        # R's read.table turns the dash of a heading into a dot.
        self._genes = {
            at: re.sub(r"(?<=[\dD])\.(?=\w)", "-", name) for at, name in enumerate(names) if _segment(name) == across
        }
        batches = table.batches(range(len(names)), NULL_SPELLINGS, pad_short_rows=False)
        first = list(itertools.islice(batches, 1))
        self._batches = itertools.chain(first, batches)
        others = {
            at: [value.strip() for cells in first for value in cells.columns[at].drop_null().to_pylist()]
            for at in range(len(names))
            if at not in self._genes
        }
        genes_in = {at: sum(_segment(value) == down for value in values) for at, values in others.items()}
        if not genes_in or (not any(genes_in.values()) and any(len(cells.lines) for cells in first)):
            kind = InputError if 0 in self._genes else NotRepertoireError
            raise kind(f"it has {across} genes across, but no column of {down} genes. Put each row's gene first.")
        self._down = max(genes_in, key=genes_in.__getitem__)
        labels = {*labels_among(names), *(name for name in names if header_key(name) in ("locus", "chain", "species"))}
        self._labels = [
            at for at in others if at != self._down and names[at] in labels and not _MARGIN.match(names[at])
        ]
        for at in self._labels:
            holds_counts = len(set(others[at])) > 1 and all(map(str.isdecimal, others[at]))
            if holds_counts and not _NUMBERED_LABEL.search(header_key(names[at])):
                raise InputError(
                    f'its column "{names[at]}" holds numbers but is no {across} gene. Give it the name of its gene, '
                    "or delete it."
                )
        self.header = [f"{down.lower()}_gene", f"{across.lower()}_gene", "count", *(names[at] for at in self._labels)]
        self.preamble = table.preamble

    def batches(self, positions: Sequence[int], nulls: frozenset[str], pad_short_rows: bool) -> Iterator[Cells]:
        genes = self._genes
        for cells in self._batches:
            # The word Total may stand under a label, beside an empty gene.
            titles = pc.coalesce(*(cells.columns[at] for at in (self._down, *self._labels)))
            rows = np.flatnonzero(~as_mask(pc.match_substring_regex(titles, _MARGIN.pattern)))
            row, column = np.repeat(rows, len(genes)), np.tile(np.arange(len(genes)), len(rows))
            counts = pa.concat_arrays([cells.columns[at] for at in genes]).take(column * len(cells.lines) + row)
            melted = [cells.columns[self._down].take(row), pa.array(genes.values(), pa.string()).take(column), counts]
            melted += [cells.columns[at].take(row) for at in self._labels]
            yield Cells({position: melted[position] for position in positions}, cells.lines[row], cells.bad_rows)
