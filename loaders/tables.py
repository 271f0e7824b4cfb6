"""What every kind of table gives the loaders: a header, and batches of text cells with their line numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from airrhouse.errors import InputError
from airrhouse.loaders.values import without_nulls

BATCH_ROWS = 61_440


class BadRow(NamedTuple):
    line: int
    reason: str
    text: str


@dataclass
class Cells:
    """Some rows of a table. ``columns`` is keyed by position in the header."""

    columns: dict[int, pa.StringArray]
    lines: NDArray[np.int64]
    bad_rows: list[BadRow] = field(default_factory=list)


class Table(Protocol):
    header: list[str]
    # The lines above the header, where some producers put metadata.
    preamble: list[str]

    def batches(self, positions: Sequence[int], nulls: frozenset[str], pad_short_rows: bool) -> Iterator[Cells]: ...


class ArrowTable:
    """Typed columns, from Parquet or a DataFrame, as text: the same rules then apply as to a text file."""

    def __init__(self, source: "pa.Table | pa.parquet.ParquetFile", lines: Sequence[int] | None = None) -> None:
        """``lines`` says where each row was, if that is not its position from 1."""
        self._source = source
        self._lines = None if lines is None else np.array(lines, np.int64)
        self.header: list[str] = (source.schema if isinstance(source, pa.Table) else source.schema_arrow).names
        self.preamble: list[str] = []

    def batches(self, positions: Sequence[int], nulls: frozenset[str], pad_short_rows: bool) -> Iterator[Cells]:
        names, first = [self.header[position] for position in positions], 1
        try:
            if isinstance(self._source, pa.Table):
                batches = self._source.select(positions).to_batches(BATCH_ROWS)
            else:
                batches = self._source.iter_batches(BATCH_ROWS, columns=names, use_threads=False)
            for batch in batches:
                columns = {at: _as_text(batch[name], nulls) for at, name in zip(positions, names, strict=True)}
                rows = np.arange(first, first + len(batch))
                yield Cells(columns, rows if self._lines is None else self._lines[rows - 1])
                first += len(batch)
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise InputError(f"its columns cannot be read as text or numbers ({error}). Write it again.") from error


def _as_text(column: pa.Array, nulls: frozenset[str]) -> pa.StringArray:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ",")
    text = column.cast(pa.string())
    text.validate(full=True)
    return without_nulls(text, nulls)
