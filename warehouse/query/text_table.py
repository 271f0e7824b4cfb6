"""Aligned tables for a terminal. Rich lays out every row before it prints one, so it cannot stream."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

# Column widths come from this many rows. A wider cell further down is never cut.
_ROWS_MEASURED = 1000
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a file's text cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match.group())[1:-1], text)


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    return printable(str(value))


def table_lines(names: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    remaining = iter(rows)
    head = list(itertools.islice(remaining, _ROWS_MEASURED))
    headings = [printable(name) for name in names]
    widths = [max([len(heading), *(len(_cell(row[at])) for row in head)]) for at, heading in enumerate(headings)]
    is_number = [any(type(row[at]) in (int, float) for row in head) for at in range(len(names))]

    def line(cells: Iterable[str]) -> str:
        layout = zip(cells, widths, is_number, strict=True)
        return "  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in layout).rstrip()

    yield line(headings)
    yield line("-" * width for width in widths)
    for row in itertools.chain(head, remaining):
        yield line(map(_cell, row))
