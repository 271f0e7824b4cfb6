"""The label of a meta-analysis, which studies may keep in different columns and word differently."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.analyses.factors import is_numeric, text_of
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.comparisons import MetaOptions
from airrhouse.warehouse.phrases import some_of


def read_labels(selection: Selection, options: MetaOptions) -> pd.DataFrame:
    """Return each sample's label, which is 1 for a case and 0 for a control, or the problem that it has instead."""
    columns = [selection.column(name) for name in options.label]
    named = " or ".join(str(column.name) for column in columns)
    table = pd.concat(_arms(selection, columns, options) if options.case else map(_numbers, columns), axis=1)
    problems = np.select(
        [
            pd.concat(columns, axis=1).isna().all(axis=1),
            table.isna().all(axis=1),
            table.max(axis=1) > table.min(axis=1),
        ],
        [f"it has no {named}", f"its {named} is neither a --case nor a --control", "its --label columns disagree"],
        "",
    )
    return pd.DataFrame({"label": table.max(axis=1), "problem": problems})


def _numbers(column: "pd.Series[Any]") -> "pd.Series[float]":
    if not is_numeric(column):
        raise UsageError(
            f"{column.name} does not hold numbers, so say which of its values are --case and --control. "
            f"It has {_values_in([column])}."
        )
    return column.astype(float)


def _arms(selection: Selection, columns: "list[pd.Series[Any]]", options: MetaOptions) -> "list[pd.Series[float]]":
    arms = []
    for column in columns:
        is_case, is_control = _matches(column, options.case), _matches(column, options.control)
        if (is_case & is_control).any():
            raise UsageError(f"{column[is_case & is_control].iloc[0]} is given as both --case and --control.")
        arms.append(is_case.astype(float).where(is_case | is_control))
    named = " or ".join(str(column.name) for column in columns)
    for flag, values in (("--case", options.case), ("--control", options.control)):
        unused = [str(each) for each in values if not any(_matches(column, [each]).any() for column in columns)]
        problem = f"No selected sample's {named} is {' or '.join(unused)}, which {flag} names."
        if len(unused) == len(values):
            raise AirrhouseError(f"{problem} The values are {_values_in(columns)}.")
        if unused:
            selection.notes.append(problem)
    return arms


def _matches(column: "pd.Series[Any]", values: Sequence[Any]) -> "pd.Series[bool]":
    """Compare as a person would: whatever the letter case, and with 1.0 equal to 1."""
    wanted = [text_of(each).strip().casefold() for each in values]
    if is_numeric(column):
        return column.astype(float).isin(pd.to_numeric(pd.Series(wanted), errors="coerce").dropna())
    return pd.Series([not pd.isna(each) and text_of(each).casefold() in wanted for each in column])


def _values_in(columns: "list[pd.Series[Any]]") -> str:
    return some_of(sorted({text_of(each) for column in columns for each in column.dropna()}), 20) or "all blank"
