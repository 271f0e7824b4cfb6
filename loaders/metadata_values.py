"""Sample metadata is stored as text and typed by what a whole column holds."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Mapping

from airrhouse.errors import InputError

TEXT, INTEGER, NUMBER, BOOLEAN, DATE = "VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "DATE"
MISSING = frozenset({"", "NA", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
# Missing among numbers or dates, but real answers among words: a treatment can be "none".
_MISSING_UNLESS_TEXT = frozenset({"n/a", "na", "nan", "none", "null", "-", "\u2013", "\u2014", ".", "?"})

# A leading zero marks a code, and so do more digits than a number keeps.
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,17})", re.ASCII)
_NUMBER = re.compile(r"[-+]?(?=\.?\d)(0|[1-9]\d{0,17})?(\.\d*)?([eE][-+]?\d{1,2})?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_COMMA_DECIMAL = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([' \u00a0\u202f]\d{3})+([.,]\d+)?")
_MIDNIGHT = re.compile(r"[T ]0?0:00(:00(\.0+)?)?Z?$")
_UNAMBIGUOUS_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")


def is_id(field: str) -> bool:
    return bool(re.search(r"(^|[\W_])(id|Id|ID)$|[a-z](Id|ID)$", field))


def type_of(field: str, values: Collection[str]) -> str:
    """Return the narrowest SQL type that holds every value exactly.

    >>> [type_of("x", values) for values in (["9", "70"], ["9", "2.5"], ["007"], ["F"], ["true"], ["2020-03-01"])]
    ['BIGINT', 'DOUBLE', 'VARCHAR', 'VARCHAR', 'BOOLEAN', 'DATE']
    """
    if is_id(field) or not values:
        return TEXT
    if all(map(_NUMBER.fullmatch, values)):
        return INTEGER if all(map(_INTEGER.fullmatch, values)) else NUMBER
    if all(value.lower() in ("true", "false") for value in values):
        return BOOLEAN
    return DATE if all(_ISO_DATE.fullmatch(value) and _date(value, ("%Y %m %d",)) for value in values) else TEXT


def standard_spellings(field: str, lines: Mapping[str, int], delimiter: str | None) -> dict[str, str | None]:
    """Respell one column's numbers, dates and blanks. ``lines`` gives the first line of each distinct cell."""
    spelled: dict[str, str | None] = {cell: None if cell in MISSING else cell for cell in lines}
    cells = [cell for cell in lines if cell not in MISSING and cell.lower() not in _MISSING_UNLESS_TEXT]
    if is_id(field) or not cells:
        return spelled
    # A pasted label may hold a space that only looks like the others.
    spelled |= {cell: unicodedata.normalize("NFC", re.sub(r"[\u00a0\u202f]", " ", cell)) for cell in cells}
    standard = _numbers(field, cells, lines, delimiter) or _dates(field, cells, lines)
    if not standard and type_of(field, cells) == BOOLEAN:
        standard = {cell: cell.lower() for cell in cells}
    return {cell: standard.get(cell) for cell in lines} if standard else spelled


def is_blank_among_numbers(cell: str) -> bool:
    return cell.lower() in _MISSING_UNLESS_TEXT


def _numbers(field: str, cells: list[str], lines: Mapping[str, int], delimiter: str | None) -> dict[str, str] | None:
    bare = {cell: re.sub(r"[' \u00a0\u202f]", "", cell) if _SPACED.fullmatch(cell) else cell for cell in cells}
    bare = {cell: text.replace("\u2212", "-") for cell, text in bare.items()}
    with_points = {cell: text.replace(",", "") if _GROUPED.fullmatch(text) else text for cell, text in bare.items()}
    with_commas = {
        cell: text.replace(".", "").replace(",", ".") if _COMMA_DECIMAL.fullmatch(text) or "." in text else text
        for cell, text in bare.items()
    }
    points_fit = all(map(_NUMBER.fullmatch, with_points.values()))
    commas_fit = all(
        _NUMBER.fullmatch(with_commas[cell])
        and ("," in text or re.fullmatch(r"[^.]*|[-+]?[1-9]\d{0,2}(\.\d{3})+", text))
        for cell, text in bare.items()
    )
    # In a comma-separated or tab-separated file 1.234 is a plain decimal; 1,234 could be either anywhere.
    both_fit = points_fit and commas_fit and (delimiter == ";" or any("," in text for text in bare.values()))
    unclear = next((cell for cell in cells if with_points[cell] != with_commas[cell]), None)
    if both_fit and unclear and not (delimiter == "," and "," in unclear):
        raise InputError(
            f'line {lines[unclear]} has {field} "{unclear}", where the separator may mark thousands or decimals. '
            "Write the column without thousands separators, and with a decimal point."
        )
    return with_points if points_fit else with_commas if commas_fit else None


def _date(cell: str, patterns: tuple[str, ...]) -> str | None:
    words = re.sub(r"[-/.,\s]+", " ", _MIDNIGHT.sub("", cell))
    for pattern in patterns:
        try:
            return datetime.datetime.strptime(words, pattern).date().isoformat()
        except ValueError:
            continue
    return None


def _dates(field: str, cells: list[str], lines: Mapping[str, int]) -> dict[str, str] | None:
    readings = []
    # Dates with dots put the day first everywhere that they are written.
    has_dots = all(re.fullmatch(r"\d\d?\.\d\d?\.(\d\d){1,2}", cell) for cell in cells)
    if not _date(cells[0], _UNAMBIGUOUS_DATES + _DAY_FIRST + _MONTH_FIRST):
        return None
    # Short triples such as 1.2.10 or 3-1-12 are as often versions and codes.
    if not any(re.search(r"\d{4}|[A-Za-z/]|\d\d\.\d\d\.\d\d", cell) for cell in cells):
        return None
    for order in (_DAY_FIRST,) if has_dots else (_DAY_FIRST, _MONTH_FIRST):
        dates = {cell: date for cell in cells if (date := _date(cell, _UNAMBIGUOUS_DATES + order))}
        if len(dates) == len(cells):
            readings.append(dates)
    if unclear := next((cell for cell in cells if len({dates[cell] for dates in readings}) > 1), None):
        raise InputError(
            f'line {lines[unclear]} has {field} "{unclear}", which may put the day or the month first. '
            "Write dates as YYYY-MM-DD."
        )
    return readings[0] if readings else None
