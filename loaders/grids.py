"""Small tables that people edit by hand, read whole as rows of text: delimited text or a spreadsheet."""

import csv
import datetime
import io
import itertools
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from airrhouse.errors import InputError
from airrhouse.loaders.blocks import encoding_error
from airrhouse.loaders.delimited import NoHeaderError, delimiters_for, has_row_names
from airrhouse.loaders.limits import MAX_COLUMNS, MAX_LINES_ABOVE_HEADER, MAX_SHEET_BYTES
from airrhouse.loaders.streams import open_stream

_ZIP_MAGIC = b"PK\x03\x04"
# The second is that of Excel's older .xls.
SPREADSHEET_MAGIC = (_ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
NumberedRows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Grid:
    header: list[str]
    # Each row that is not empty, with its line number, as wide as the header.
    rows: NumberedRows
    delimiter: str | None = None
    # The headers of such tables on a workbook's other worksheets, where they have rows.
    other_headers: tuple[list[str], ...] = ()


def read_bytes(path: Path) -> bytes:
    with open_stream(path) as stream:
        content = bytearray()
        while block := stream.read():
            content += block
            _check_size(len(content))
    return bytes(content)


def decode(content: bytes, encoding: str) -> str:
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise encoding_error(encoding) from None
    if "\0" in text:
        raise encoding_error(encoding)
    return text


def _check_size(size: int) -> None:
    if size > MAX_SHEET_BYTES:
        raise InputError(f"it holds over {MAX_SHEET_BYTES >> 20} MB, which is the limit for a sheet.")


def read_grid(path: Path, encoding: str, is_header: Callable[[list[str]], bool]) -> Grid:
    """Read the table under the first row that ``is_header`` accepts."""
    content = read_bytes(path)
    if content.startswith(SPREADSHEET_MAGIC):
        return _first_table([(None, rows) for rows in _worksheets(content)], is_header)
    text = decode(content, encoding)
    heads = [(delimiter, _text_rows(text, delimiter, MAX_LINES_ABOVE_HEADER)) for delimiter in delimiters_for(text)]
    delimiter, _, _ = _find_header(heads, is_header)
    return _first_table([(delimiter, _text_rows(text, delimiter or "", None))], is_header)


def _text_rows(text: str, delimiter: str, limit: int | None) -> NumberedRows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=not limit)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in itertools.islice(reader, limit)]
    except csv.Error as error:
        if limit:
            return []
        raise InputError(f"by line {reader.line_num} a quote is misplaced or never closed ({error}).") from None


def _worksheets(content: bytes) -> list[NumberedRows]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        is_excel = True
        if content.startswith(_ZIP_MAGIC):
            with zipfile.ZipFile(io.BytesIO(content)) as packed:
                _check_size(sum(member.file_size for member in packed.infolist()))
                is_excel = "xl/workbook.xml" in packed.namelist()
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = []
        for name in (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(name, load_merged_cells=is_excel)
            sheets.append(rows := sheet.to_python(skip_empty_area=False))
            # A cell that is merged down several rows speaks for each of them.
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if is_excel else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise InputError(f"it is not a readable spreadsheet ({error}). Save it again as .xlsx or .csv.") from error
    return [[(line, [_cell_text(cell) for cell in row]) for line, row in enumerate(rows, 1)] for rows in sheets]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits; the rest is rounding noise.
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell).strip()


def _find_header(
    readings: Sequence[tuple[str | None, NumberedRows]], is_header: Callable[[list[str]], bool]
) -> tuple[str | None, NumberedRows, int]:
    found = [
        (delimiter, rows, index)
        for delimiter, rows in readings
        for index, (_, cells) in enumerate(rows[:MAX_LINES_ABOVE_HEADER])
        if is_header(cells)
    ]
    if not found:
        raise NoHeaderError(
            ["\t".join(cells) for _, rows in readings[:1] for _, cells in rows[:MAX_LINES_ABOVE_HEADER]]
        )

    def rank(candidate: tuple[str | None, NumberedRows, int]) -> tuple[bool, bool, bool]:
        """A title such as "Sample" passes for a header, and so does a line of a legend that explains the columns."""
        _, rows, index = candidate
        filled = sum(map(bool, rows[index][1]))
        below = (rows[at][1] for _, others, at in found if others is rows and at > index)
        is_title = any(
            any(cells[_width(rows[index][1]) :]) and not any(cell[:1].isdigit() for cell in cells) for cells in below
        )
        return filled < 2, is_title, index > 0 and sum(map(bool, rows[index - 1][1])) >= filled

    return min(found, key=rank)


def _width(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def _first_table(readings: Sequence[tuple[str | None, NumberedRows]], is_header: Callable[[list[str]], bool]) -> Grid:
    delimiter, all_rows, index = _find_header(readings, is_header)
    header = all_rows[index][1]
    if len(header) > MAX_COLUMNS:
        raise InputError(f"it has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    rows = [(line, cells) for line, cells in all_rows[index + 1 :] if any(cells) and cells != header]
    if has_row_names(header, [cells for _, cells in rows]):
        header = ["", *header]
    header = header[: _width(header)]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"line {line} has more cells than the header has names. Name the column, or quote a cell that "
                "holds the separator."
            )
    rows = [(line, (cells + [""] * len(header))[: len(header)]) for line, cells in rows]
    tops = (other[:-1][:MAX_LINES_ABOVE_HEADER] for _, other in readings if other is not all_rows)
    return Grid(
        header, rows, delimiter, tuple(cells[: _width(cells)] for top in tops for _, cells in top if is_header(cells))
    )
