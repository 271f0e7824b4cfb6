"""What Python callers get back."""

from typing import Any, ClassVar

import pandas as pd


class Result(pd.DataFrame):
    """A command's main table. Anything derived from it is a plain DataFrame.

    ``notes`` has what the command would print, and ``tables`` has every table that it made, by name.
    """

    _metadata: ClassVar[list[str]] = ["notes", "tables"]
    notes: list[str]
    tables: dict[str, pd.DataFrame]


def result_of(tables: dict[str, Any], notes: list[str]) -> Result:
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    result = Result(next(iter(frames.values())))
    result.notes, result.tables = notes, frames
    return result
