"""Delimited text as people save it, parsed a block at a time so that memory does not follow file size."""

import codecs
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from airrhouse.errors import InputError
from airrhouse.loaders.blocks import BlockParser, Dialect, decode_line, encoding_error, split_line, whole_rows
from airrhouse.loaders.limits import MAX_COLUMNS, MAX_LINE_BYTES, MAX_LINES_ABOVE_HEADER
from airrhouse.loaders.streams import Stream
from airrhouse.loaders.tables import BATCH_ROWS, Cells

_DELIMITERS = ("\t", ",", ";", "|")
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\n|\r|$)")
_ROW_NAME = re.compile(r"\d+$|(TC?R[ABGD]|IG[HKL])[VJ]")
_ROWS_TO_INSPECT = 5
_BATCH_BYTES = 64 << 20


class NoHeaderError(InputError):
    def __init__(self, first_lines: list[str]) -> None:
        super().__init__("no line near its top is a header that airrhouse knows.")
        self.first_lines = first_lines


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


def delimiters_for(text: str) -> tuple[str, ...]:
    """A space separates cells only as R's write.table has it: between quoted headings."""
    return (*_DELIMITERS, " ") if '" "' in text else _DELIMITERS


def has_row_names(header: list[str], rows: list[list[str]], is_quoted: bool = False) -> bool:
    """R's write.table puts row names under no heading. Without its quotes, only numbers and genes pass for them."""
    is_named = all(len(row) == len(header) + 1 and (is_quoted or _ROW_NAME.match(row[0])) for row in rows)
    return is_named and any(row[-1] for row in rows)


class DelimitedTable:
    """A text table whose header is the first line, under some delimiter, that ``is_header`` accepts."""

    def __init__(self, stream: Stream, encoding: str, is_header: Callable[[list[str]], bool]) -> None:
        self._encoding = encoding
        self._blocks = _whole_lines(stream, encoding)
        head = next(self._blocks, b"").removeprefix(codecs.BOM_UTF8)
        self.preamble: list[str] = []
        for match in itertools.islice(_LINE.finditer(head), MAX_LINES_ABOVE_HEADER):
            line = decode_line(match.group(1), len(self.preamble) + 1, encoding)
            for delimiter in delimiters_for(line):
                if delimiter in line and is_header(header := [cell.strip() for cell in split_line(line, delimiter)]):
                    self._start(header, delimiter, head[match.end() :], line.startswith('"'))
                    return
            self.preamble.append(line)
        raise NoHeaderError(self.preamble)

    def _start(self, header: list[str], delimiter: str, body: bytes, quotes_everything: bool) -> None:
        if len(header) > MAX_COLUMNS:
            raise InputError(f"it has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
        self._blocks = itertools.chain([body], self._blocks)
        lines = (match.group(1) for match in itertools.islice(_LINE.finditer(body), _ROWS_TO_INSPECT))
        rows = [split_line(line.decode(errors="replace"), delimiter) for line in lines if line.strip()]
        if has_row_names(header, rows, quotes_everything):
            header = ["", *header]
        while not header[-1]:
            header.pop()
        self.header = header
        # Lines often end in delimiters with nothing after them, and the header need not agree.
        width = min(max([len(header), *map(len, rows)]), MAX_COLUMNS)
        self._dialect = Dialect(delimiter, self._encoding, len(header), width, quotes_everything)

    def batches(self, positions: Sequence[int], nulls: frozenset[str], pad_short_rows: bool) -> Iterator[Cells]:
        parser = BlockParser(self._dialect, len(self.preamble) + 2, positions, nulls, pad_short_rows)
        tables: list[pa.Table] = []
        lines: list[NDArray[np.int64]] = []
        size = 0
        for block in itertools.chain(filter(None, whole_rows(self._blocks)), [None]):
            if block is not None:
                table, numbers = parser.parse(block)
                tables.append(table)
                lines.append(numbers)
                size += table.get_total_buffer_size()
            is_full = sum(map(len, lines)) >= BATCH_ROWS or size >= _BATCH_BYTES
            if tables and (is_full or parser.bad_rows or block is None):
                joined = pa.concat_tables(tables)
                columns = {position: joined[str(position)].combine_chunks() for position in positions}
                yield Cells(columns, np.concatenate(lines), parser.bad_rows)
                tables, lines, parser.bad_rows, size = [], [], [], 0
