"""Delimited text as people save it, parsed a block at a time so that memory does not follow file size."""

import codecs
import csv
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from airrhouse.errors import InputError
from airrhouse.loaders.limits import MAX_COLUMNS, MAX_LINE_BYTES, MAX_LINES_ABOVE_HEADER
from airrhouse.loaders.streams import Stream
from airrhouse.loaders.tables import BATCH_ROWS, BadRow, Cells
from airrhouse.loaders.values import as_mask

DELIMITERS = ("\t", ",", ";", "|")
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\n|\r|$)")
_ROWS_TO_INSPECT = 5
_BATCH_BYTES = 64 << 20


class NoHeaderError(InputError):
    def __init__(self, first_lines: list[str]) -> None:
        super().__init__("no line near its top is a header that airrhouse knows.")
        self.first_lines = first_lines


def encoding_error(encoding: str, where: str = "it") -> InputError:
    return InputError(
        f"{where} is not {encoding} text. Save the file as UTF-8, or name its encoding: "
        "Excel's are --encoding utf-16 and --encoding cp1252."
    )


def split_line(line: str, delimiter: str) -> list[str]:
    """Split one line into cells. A quote that is never closed is just text."""
    if '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, strict=True))
        except csv.Error:
            pass
    return line.split(delimiter)


def _whole_lines(stream: Stream, encoding: str) -> Iterator[bytes]:
    """Yield UTF-8 blocks that each end at the end of a line."""
    blocks: Iterator[bytes] = iter(stream.read, b"")
    if codecs.lookup(encoding).name != "utf-8":
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
    unfinished = b""
    try:
        for block in blocks:
            # A block that ends in \r may be in the middle of \r\n.
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if len(unfinished) + (len(_first_line(block)) if end else len(block)) > MAX_LINE_BYTES:
                raise InputError(f"it has a line of over {MAX_LINE_BYTES >> 20} MB, which is the limit.")
            if end:
                yield unfinished + memoryview(block)[:end] if unfinished or end < len(block) else block
                unfinished = block[end:]
            else:
                unfinished += block
    except UnicodeError as error:
        raise encoding_error(encoding) from error
    if unfinished:
        yield unfinished


def _first_line(block: bytes) -> bytes:
    return next(_LINE.finditer(block)).group(1)


class DelimitedTable:
    """A text table whose header is the first line, under some delimiter, that ``is_header`` accepts."""

    def __init__(self, stream: Stream, encoding: str, is_header: Callable[[list[str]], bool]) -> None:
        self._encoding = encoding
        self._blocks = _whole_lines(stream, encoding)
        head = next(self._blocks, b"").removeprefix(codecs.BOM_UTF8)
        self.preamble: list[str] = []
        for match in itertools.islice(_LINE.finditer(head), MAX_LINES_ABOVE_HEADER):
            line = self._decode(match.group(1), len(self.preamble) + 1)
            for delimiter in DELIMITERS:
                if delimiter in line and is_header(header := [cell.strip() for cell in split_line(line, delimiter)]):
                    self._start(header, delimiter, head[match.end() :])
                    self._quotes_everything = line.startswith('"')
                    return
            self.preamble.append(line)
        raise NoHeaderError(self.preamble)

    def _decode(self, line: bytes, number: int) -> str:
        try:
            return line.decode()
        except UnicodeError:
            raise encoding_error(self._encoding, f"line {number}") from None

    def _start(self, header: list[str], delimiter: str, body: bytes) -> None:
        if len(header) > MAX_COLUMNS:
            raise InputError(f"it has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
        self._delimiter = delimiter
        self._next_line = len(self.preamble) + 2
        self._blocks = itertools.chain([body], self._blocks)
        lines = (match.group(1) for match in itertools.islice(_LINE.finditer(body), _ROWS_TO_INSPECT))
        rows = [split_line(line.decode(errors="replace"), delimiter) for line in lines if line.strip()]
        # R's write.table puts row numbers under no heading at all.
        if rows and all(len(row) == len(header) + 1 and row[0].isdigit() for row in rows) and any(r[-1] for r in rows):
            header = ["", *header]
        while not header[-1]:
            header.pop()
        self.header = header
        # Lines often end in delimiters with nothing after them, and the header need not agree.
        self._width = min(max([len(header), *map(len, rows)]), MAX_COLUMNS)

    def batches(self, positions: Sequence[int], nulls: frozenset[str], pad_short_rows: bool) -> Iterator[Cells]:
        parser = _BlockParser(self, positions, nulls, pad_short_rows)
        tables: list[pa.Table] = []
        lines: list[NDArray[np.int64]] = []
        for block in itertools.chain(filter(None, self._blocks), [None]):
            if block is not None:
                table, numbers = parser.parse(block)
                tables.append(table)
                lines.append(numbers)
            is_full = sum(map(len, lines)) >= BATCH_ROWS or sum(table.nbytes for table in tables) >= _BATCH_BYTES
            if tables and (is_full or parser.bad_rows or block is None):
                joined = pa.concat_tables(tables)
                columns = {position: joined[str(position)].combine_chunks() for position in positions}
                yield Cells(columns, np.concatenate(lines), parser.bad_rows)
                tables, lines, parser.bad_rows = [], [], []


class _BlockParser:
    """Arrow parses the regular lines of a block; the few odd ones are mended or rejected one at a time."""

    def __init__(self, table: DelimitedTable, positions: Sequence[int], nulls: frozenset[str], pad: bool) -> None:
        self._table, self._nulls, self._pad = table, nulls, pad
        self._unnamed = range(len(table.header), table._width)
        self._schema = pa.schema([(str(position), pa.string()) for position in (*positions, *self._unnamed)])
        self._names = [str(position) for position in range(table._width)]
        self._convert = arrow_csv.ConvertOptions(
            column_types=self._schema,
            include_columns=self._schema.names,
            null_values=list(nulls),
            strings_can_be_null=True,
        )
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
            mended, mended_indices = self._mend(block.splitlines(), ragged)
            indices = np.concatenate([indices, np.array(mended_indices, np.int64)])
            order = np.argsort(indices)
            regular, indices = pa.concat_tables([regular, mended]).take(order), indices[order]
        indices += self._table._next_line
        self._table._next_line += line_count
        return regular, indices

    def _parse_regular(self, block: bytes) -> tuple[pa.Table, list[int]]:
        """Return the rows of the right width, and the indices of all other lines."""
        ragged: list[int] = []
        has_quotes = b'"' in block

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            ragged.append(row.number - 1)
            return "skip"

        def read(handler: Callable[[arrow_csv.InvalidRow], str] | None) -> pa.Table:
            return arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(use_threads=False, column_names=self._names, block_size=len(block) + 1),
                arrow_csv.ParseOptions(
                    delimiter=self._table._delimiter,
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

    def _check_encoding(self, block: bytes) -> None:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            line = self._table._next_line + len(block[: error.start + 1].splitlines()) - 1
            raise encoding_error(self._table._encoding, f"line {line}") from None

    def _blank_or_overflowing(self, table: pa.Table) -> NDArray[np.bool_] | None:
        masks = [as_mask(table[str(at)].is_valid()) for at in self._unnamed if table[str(at)].null_count < len(table)]
        if all(column.null_count for column in table.columns):
            masks.append(np.logical_and.reduce([as_mask(column.is_null()) for column in table.columns]))
        is_odd: NDArray[np.bool_] = np.logical_or.reduce(masks)
        return is_odd if is_odd.any() else None

    def _mend(self, lines: list[bytes], indices: list[int]) -> tuple[pa.Table, list[int]]:
        table, rows, kept = self._table, [], []
        named = len(table.header)
        for index in indices:
            number = table._next_line + index
            text = table._decode(lines[index], number)
            cells = split_line(text, table._delimiter)
            if not any(cell.strip() for cell in cells):
                continue
            if table._quotes_everything and text.count('"') % 2:
                self.bad_rows.append(BadRow(number, "has a quote that is never closed", text))
            elif any(cell.strip() for cell in cells[named:]) or (len(cells) < named and not self._pad):
                self.bad_rows.append(BadRow(number, f"has {len(cells)} fields where the header has {named}", text))
            else:
                rows.append(cells[:named] + [""] * (table._width - min(named, len(cells))))
                kept.append(index)
        columns = [[None if row[int(at)] in self._nulls else row[int(at)] for row in rows] for at in self._schema.names]
        return pa.table(columns, schema=self._schema), kept
