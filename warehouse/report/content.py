"""What the report says about one subject."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from airrhouse.warehouse.report.charts import Chart
from airrhouse.warehouse.report.colouring import Colouring, Colourings


@dataclass(frozen=True)
class Figure:
    # What `plot --figure` calls it.
    name: str
    title: str
    # How to read it.
    reading: str
    draw: Callable[[], Chart]


@dataclass(frozen=True)
class ColouredFigure:
    """A figure of samples, which the reader can colour by any of their columns."""

    name: str
    title: str
    reading: str
    draw: Callable[[Colouring], Chart]
    colourings: Colourings


AnyFigure = Figure | ColouredFigure


@dataclass(frozen=True)
class Table:
    title: str
    rows: pd.DataFrame
    # The relation that has every row, for when the page shows only some.
    source: str

    @classmethod
    def of(cls, title: str, rows: pd.DataFrame, headings: dict[str, str], source: str) -> "Table":
        """Keep the columns that have a heading and a value."""
        return cls(title, rows[list(headings)].rename(columns=headings).dropna(axis="columns", how="all"), source)


@dataclass
class Section:
    findings: list[str]
    methods: str
    # The first is the one that `plot` saves by default.
    figures: list[AnyFigure]
    tables: list[Table] = field(default_factory=list)
    # Reasons not to take the findings at face value. They open the report.
    cautions: list[str] = field(default_factory=list)
