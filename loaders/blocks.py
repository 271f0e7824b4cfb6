"""Turn a block of delimited lines into columns, accounting for every line."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from airrhouse.errors import InputError
from airrhouse.loaders.short_rows import ShortRows
from airrhouse.loaders.tables import BadRow
from airrhouse.loaders.values import as_mask, without_nulls

# Above this mean length, slicing cells out is quicker than Arrow's reader.
_LONG_CELL_BYTES = 24
_NEIGHBOURS = 500
# The width of IMGT's "No results" row.
_CELLS_WITHOUT_RESULTS = 4
_MOST_LINES_IN_A_ROW = 50


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    encoding: str
    # The cells that the header names, and those that a line has, counting empty ones at its end.
    named: int
    width: int
    quotes_everything: bool


def encoding_error(encoding: str, where: str = "it") -> InputError:
    return InputError(
        f"{where} is not {encoding} text. Save the file as UTF-8, or name its encoding: "
        "Excel's are --encoding utf-16 and --encoding cp1252."
    )


def split_line(line: str, delimiter: str) -> list[str]:
    """Split one line into cells. A quote that is never closed is just text."""
    return ('"' in line and _quoted_cells(line, delimiter)) or line.split(delimiter)


def _quoted_cells(text: str, delimiter: str) -> list[str] | None:
    try:
        return next(csv.reader([text], delimiter=delimiter, strict=True))
    except csv.Error:
        return None


def decode_line(line: bytes, number: int, encoding: str) -> str:
    try:
        return line.decode()
    except UnicodeError:
        raise encoding_error(encoding, f"line {number}") from None


def whole_rows(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Hold back the last lines of a block that ends inside a quoted cell, so that no row is parsed in halves."""
    held = b""
    for lines in blocks:
        block = held + lines
        end = _start_of_open_row(block)
        held = block[end:]
        yield block[:end]
    yield held


def _start_of_open_row(block: bytes) -> int:
    if b'"' in block and block.count(b'"') % 2:
        start, mark = len(block), b"\n" if b"\n" in block else b"\r"
        for _ in range(_MOST_LINES_IN_A_ROW):
            start = block.rfind(mark, 0, max(start - 1, 0)) + 1
            if block.count(b'"', start) % 2:
                return start
    return len(block)


class BlockParser:
    """Arrow parses the regular lines of a block; the few odd ones are mended or rejected one at a time."""

    def __init__(
        self, dialect: Dialect, first_line: int, positions: Sequence[int], nulls: frozenset[str], pad: bool
    ) -> None:
        self._dialect, self._next_line, self._nulls, self._pad = dialect, first_line, nulls, pad
        self._unnamed = range(dialect.named, dialect.width)
        self._schema = pa.schema([(str(position), pa.string()) for position in (*positions, *self._unnamed)])
        self._names = [str(position) for position in range(dialect.width)]
        self._convert = arrow_csv.ConvertOptions(
            column_types=self._schema,
            include_columns=self._schema.names,
            null_values=list(nulls),
            strings_can_be_null=True,
        )
        # The first byte of an empty cell is the mark after it.
        self._null_initials = np.zeros(256, bool)
        self._null_initials[[text.encode()[0] for text in (*nulls, dialect.delimiter, "\n") if text]] = True
        self._positions = positions
        self._short_rows: ShortRows | None = None
        self.bad_rows: list[BadRow] = []

    def parse(self, block: bytes) -> tuple[pa.Table, NDArray[np.int64]]:
        regular, ragged = self._parse_regular(block)
        line_count = len(regular) + len(ragged)
        indices = np.delete(np.arange(line_count), ragged) if ragged else np.arange(line_count)
        is_odd = self._blank_or_overflowing(regular)
        if ragged or is_odd is not None:
            if is_odd is not None:
                ragged = sorted([*ragged, *indices[is_odd].tolist()])
                regular, indices = regular.filter(~is_odd), indices[~is_odd]
            mended, mended_indices = self._mend(block, ragged)
            indices = np.concatenate([indices, np.array(mended_indices, np.int64)])
            order = np.argsort(indices)
            regular, indices = pa.concat_tables([regular, mended]).take(order), indices[order]
        indices += self._next_line
        self._next_line += line_count
        return regular, indices

    def _parse_regular(self, block: bytes) -> tuple[pa.Table, list[int]]:
        """Return the rows of the right width, and the indices of all other lines."""
        ragged: list[int] = []
        has_quotes = b'"' in block
        has_long_cells = block.find(b"\n") > _LONG_CELL_BYTES * self._dialect.width
        if has_long_cells and not has_quotes and (plain := self._slice_plain(block)) is not None:
            return plain, ragged

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            ragged.append(row.number - 1)
            return "skip"

        def read(handler: Callable[[arrow_csv.InvalidRow], str] | None) -> pa.Table:
            return arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(use_threads=False, column_names=self._names, block_size=len(block) + 1),
                arrow_csv.ParseOptions(
                    delimiter=self._dialect.delimiter,
                    quote_char='"' if has_quotes else False,
                    ignore_empty_lines=False,
                    invalid_row_handler=handler,
                ),
                self._convert,
            )

        try:
            regular = read(None)
        except pa.ArrowInvalid:
            self._check_encoding(block)
            try:
                regular = read(set_aside)
            except pa.ArrowInvalid:
                return self._schema.empty_table(), list(range(len(block.splitlines())))
        # A stray quote makes the parser run lines together.
        if has_quotes and len(regular) + len(ragged) != (line_count := len(block.splitlines())):
            return self._schema.empty_table(), list(range(line_count))
        return regular, ragged

    def _slice_plain(self, block: bytes) -> pa.Table | None:
        """Cut the wanted cells out of ASCII lines that all have the right width, or return None.

        Arrow's reader copies every byte, and most bytes of a real file are sequences that nobody asked for.
        """
        width, delimiter = self._dialect.width, ord(self._dialect.delimiter)
        content = np.frombuffer(block, np.int8)
        # As signed bytes, this catches tabs, line ends and everything beyond ASCII.
        is_mark = content <= ord("\r")
        ends = np.flatnonzero(is_mark if delimiter == ord("\t") else is_mark | (content == delimiter))
        if len(ends) % width or not block.endswith(b"\n"):
            return None
        if (content.take(ends).reshape(-1, width) != np.array([delimiter] * (width - 1) + [ord("\n")], np.int8)).any():
            return None
        # Seen as an array, the block is a cell, a mark, a cell, a mark, and so on.
        offsets = np.zeros(2 * len(ends) + 1, np.int32)
        offsets[1::2], offsets[2::2] = ends, ends + 1
        pieces = pa.StringArray.from_buffers(2 * len(ends), pa.py_buffer(offsets), pa.py_buffer(block))
        columns = []
        for position in map(int, self._schema.names):
            cells = pieces.take(np.arange(2 * position, len(pieces), 2 * width, dtype=np.int32))
            initials = content.take(offsets[2 * position : -1 : 2 * width])
            may_be_null = self._null_initials.take(initials).any()
            columns.append(without_nulls(cells, self._nulls) if may_be_null else cells)
        return pa.table(columns, schema=self._schema)

    def _check_encoding(self, block: bytes) -> None:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            line = self._next_line + len(block[: error.start + 1].splitlines()) - 1
            raise encoding_error(self._dialect.encoding, f"line {line}") from None

    def _blank_or_overflowing(self, table: pa.Table) -> NDArray[np.bool_] | None:
        masks = [as_mask(table[str(at)].is_valid()) for at in self._unnamed if table[str(at)].null_count < len(table)]
        if all(column.null_count for column in table.columns):
            masks.append(np.logical_and.reduce([as_mask(column.is_null()) for column in table.columns]))
        is_odd: NDArray[np.bool_] = np.logical_or.reduce(masks)
        return is_odd if is_odd.any() else None

    def _may_pad(self, cells: list[str], lines: list[bytes], is_unfinished: bool) -> bool:
        if self._pad or is_unfinished:
            return self._pad and (not is_unfinished or len(cells) <= _CELLS_WITHOUT_RESULTS)
        if self._short_rows is None:
            texts = (line.decode(errors="replace") for line in lines[:_NEIGHBOURS])
            neighbours = [split_line(text, self._dialect.delimiter) for text in texts]
            self._short_rows = ShortRows(neighbours, self._positions, self._nulls)
        return self._short_rows.lacks_only_its_end(cells, self._dialect.named)

    def _row_texts(self, lines: list[bytes], indices: list[int]) -> Iterator[tuple[int, str]]:
        """Yield each row with the index of its first line. A quoted cell may hold line breaks."""
        texts = {at: decode_line(lines[at], self._next_line + at, self._dialect.encoding) for at in indices}
        for index in indices:
            if index in texts:
                yield index, "\n".join(texts.pop(index + step) for step in range(self._lines_in_row(texts, index)))

    def _lines_in_row(self, texts: dict[int, str], first: int) -> int:
        delimiter, named, parts = self._dialect.delimiter, self._dialect.named, [texts[first]]
        while sum(part.count('"') for part in parts) % 2:
            if first + len(parts) not in texts or len(parts) == _MOST_LINES_IN_A_ROW:
                return 1
            parts.append(texts[first + len(parts)])
            # Two lines that are each as wide as a row are two rows with stray quotes.
            if sum(part.count(delimiter) + 1 >= named for part in parts) > 1:
                return 1
        is_one_row = len(parts) > 1 and any("\n" in cell for cell in _quoted_cells("\n".join(parts), delimiter) or ())
        return len(parts) if is_one_row else 1

    def _mend(self, block: bytes, indices: list[int]) -> tuple[pa.Table, list[int]]:
        lines = block.splitlines()
        # A file that was cut short stops in the middle of a line.
        unfinished = None if block.endswith((b"\n", b"\r")) else len(lines) - 1
        dialect, named, rows, kept = self._dialect, self._dialect.named, [], []
        for index, text in self._row_texts(lines, indices):
            number, cells = self._next_line + index, split_line(text, dialect.delimiter)
            if not any(cell.strip() for cell in cells):
                continue
            is_short = len(cells) < named and not self._may_pad(cells, lines, index == unfinished)
            if dialect.quotes_everything and text.count('"') % 2:
                self.bad_rows.append(BadRow(number, "has a quote that is never closed", text))
            elif any(cell.strip() for cell in cells[named:]) or is_short:
                found = f"{len(cells)} field{'s' * (len(cells) > 1)}"
                self.bad_rows.append(BadRow(number, f"has {found} where the header has {named}", text))
            else:
                rows.append(cells[:named] + [""] * (dialect.width - min(named, len(cells))))
                kept.append(index)
        columns = [[None if row[int(at)] in self._nulls else row[int(at)] for row in rows] for at in self._schema.names]
        return pa.table(columns, schema=self._schema), kept
