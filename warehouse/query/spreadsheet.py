"""Write a query's result as an Excel workbook, in which text is always text and nothing is cut short."""

import datetime
import itertools
import math
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.query.streaming import FLOATS, INTEGERS, batches, columns_of
from airrhouse.warehouse.storage.statements import Connection, identifier

# Excel's limits. The first leaves a row for the heading.
ROWS_PER_SHEET = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15
_FIRST_DAY = datetime.date(1900, 3, 1)
_TYPED = {*INTEGERS, *FLOATS, "decimal", "boolean", "date", "timestamp"}


def write_spreadsheet(db: Connection, relation: str, path: Path, notes: list[str]) -> int:
    columns = columns_of(db, relation)
    if len(columns) > _MOST_COLUMNS:
        raise _too_big(f"The result has {len(columns):,} columns, and a sheet holds {_MOST_COLUMNS:,}")
    cells = (identifier(name) + ("" if kind in _TYPED else "::varchar") for name, kind in columns.items())
    rows = itertools.chain.from_iterable(batches(db, cells, relation))
    count = 0
    with (
        path.open("wb") as file,
        tempfile.TemporaryDirectory() as scratch,
        Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
    ):
        styles = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}
        formats = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
        sheet = _new_sheet(book, list(columns))
        for count, row in enumerate(rows, 1):
            line = (count - 1) % ROWS_PER_SHEET + 1
            if line == 1 and count > 1:
                sheet = _new_sheet(book, list(columns))
            for at, cell in enumerate(row):
                _write_cell(sheet, line, at, cell, formats)
    if count > ROWS_PER_SHEET:
        notes.append(f"A sheet holds {ROWS_PER_SHEET:,} rows, so these run over {len(book.worksheets())} sheets.")
    return count


def _new_sheet(book: Workbook, names: list[str]) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    for at, name in enumerate(names):
        sheet.set_column(at, at, min(max(len(name) + 2, 18), 40))
        _write_text(sheet, 0, at, name)
    return sheet


def _write_cell(sheet: Any, line: int, at: int, cell: Any, formats: dict[Any, Any]) -> None:
    kind = type(cell)
    if cell is None or cell != cell:
        return
    if kind is bool:
        sheet.write_boolean(line, at, cell)
    elif (kind is float and math.isfinite(cell)) or (kind in (int, Decimal) and _digits(cell) <= _MOST_DIGITS):
        sheet.write_number(line, at, cell)
    elif kind in formats and cell.toordinal() >= _FIRST_DAY.toordinal():
        sheet.write_datetime(line, at, cell, formats[kind])
    else:
        _write_text(sheet, line, at, str(cell))


def _digits(number: int | Decimal) -> int:
    return len(str(abs(number)).replace(".", "").strip("0"))


def _write_text(sheet: Any, line: int, at: int, text: str) -> None:
    if len(text) > _MOST_CHARACTERS:
        raise _too_big(f"Row {line:,} has a text of {len(text):,} characters, and a cell holds {_MOST_CHARACTERS:,}")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for markup of its own, unless it comes in pieces.
        sheet.write_rich_string(line, at, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(line, at, text)


def _too_big(problem: str) -> AirrhouseError:
    return AirrhouseError(f"{problem}. Nothing was written. Write .csv or .parquet instead.")
