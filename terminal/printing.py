"""Results go to stdout; progress and messages go to stderr."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from airrhouse.warehouse.query.text_table import printable, table_lines

if TYPE_CHECKING:
    import pandas as pd

    from airrhouse.warehouse.analyses.runner import Analysis

MOST_ROWS_SHOWN = 60


def _safe(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def say(message: str) -> None:
    print(_safe(message), file=sys.stderr)


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(_safe(line))


def show_records(records: Sequence[Mapping[str, Any]], rest_is_in: str | None = None) -> None:
    """Print a table. If the reader can find the rest somewhere, print only its top."""
    shown = records[:MOST_ROWS_SHOWN] if rest_is_in else records
    if shown:
        show(table_lines(list(shown[0]), (list(record.values()) for record in shown)))
    if len(records) > len(shown):
        show([f"... and {len(records) - len(shown):,} more, in {rest_is_in}."])


def show_frame(frame: pd.DataFrame, rest_is_in: str | None = None) -> None:
    show_records([{str(name): cell for name, cell in row.items()} for row in frame.to_dict("records")], rest_is_in)


def show_analysis(analysis: Analysis) -> None:
    show([*analysis.notes, ""])
    show_frame(analysis.findings.summary, next(iter(analysis.findings.tables)))


@contextmanager
def progress_bar(description: str, is_wanted: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the work done and the work in all. Off a terminal it does nothing."""
    if not (is_wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
