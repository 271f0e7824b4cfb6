"""What an analysis hands back to be stored and shown."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Findings:
    # Result table -> its rows, less the `analysis` column. The first is the one that Python callers get.
    tables: dict[str, pd.DataFrame]
    # A short table for the terminal.
    summary: pd.DataFrame
    depth: int | None = None
