"""Columns of `samples` as the terms of a model."""

from typing import Any

import pandas as pd

from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import subject_codes

SUBJECT_COLUMNS = frozenset(map(field_key, ("subject_id", "donor_id")))
# Their values name things, even when they are numbers.
TECHNICAL_COLUMNS = frozenset(map(field_key, ("batch", "run_id", "lane")))
_MOST_CODES = 5


def text_of(value: Any) -> str:
    """Return a cell as a sheet would have it.

    >>> [text_of(each) for each in (3.0, 2.5, pd.Timestamp("2020-01-31"), "007")]
    ['3', '2.5', '2020-01-31', '007']
    """
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def is_numeric(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf"


def categories(selection: Selection, name: str) -> "pd.Series[Any]":
    """Return a column as text, with None for blanks. Subjects and batches of different studies are told apart."""
    column, studies = selection.column(name), selection.samples["study_id"]
    if column.name == "subject_id":
        names = column if studies.nunique() == 1 else studies + "/" + column
        column = names.groupby(subject_codes(selection)).transform("first").rename(column.name)
    texts = pd.Series([None if pd.isna(each) else text_of(each) for each in column], dtype=object, name=column.name)
    if field_key(name) in TECHNICAL_COLUMNS:
        # Every lab has a lane 1.
        is_reused = studies.groupby(texts).transform("nunique") > 1
        texts[is_reused] = studies[is_reused].astype(object) + "/" + texts[is_reused]
    return texts


def is_quantity(column: "pd.Series[Any]") -> bool:
    """Whether a column is fitted as a trend. A few distinct numbers may be codes for groups, and are fitted as such."""
    is_technical = field_key(str(column.name)) in TECHNICAL_COLUMNS
    return column.dtype.kind in "iufM" and column.nunique() > _MOST_CODES and not is_technical


def term(selection: Selection, name: str) -> "pd.Series[Any]":
    """Return floats for a column that is fitted as a trend, and otherwise text."""
    column = selection.column(name)
    if is_quantity(column):
        return pd.to_numeric(column).astype(float).where(column.notna())
    return categories(selection, name)


def groups_to_keep(terms: pd.DataFrame) -> pd.DataFrame:
    """Return the groups that the common depth must keep. A lone failed library, a subject or a trend is not a group."""
    names = [name for name in terms if terms[name].dtype.kind != "f" and field_key(str(name)) not in SUBJECT_COLUMNS]
    return pd.DataFrame({name: terms[name].where(terms[name].duplicated(keep=False)) for name in names}, terms.index)
