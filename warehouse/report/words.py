"""Numbers and lists as a reader wants them."""

import datetime
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from airrhouse.warehouse.stats.permutations import SIGNIFICANCE

FEATURES = {
    "vj_usage": "V-J usage",
    "v_usage": "V gene usage",
    "j_usage": "J gene usage",
    "cdr3_length": "CDR3 length",
    "cdr3_charge": "CDR3 charge",
    "amino_acids": "amino-acid composition",
}


def features_in_words(name: str) -> str:
    return FEATURES.get(name, name.replace("_", " "))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[Any], most: int = 6) -> str:
    names = [str(each) for each in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def number(value: float) -> str:
    """Return three significant digits, or every digit of a larger whole part."""
    if pd.isna(value):
        return "undefined"
    if 0.9995 <= value < 1 - 1e-9:
        return "over 0.999"
    return f"{value:,.0f}" if math.isfinite(value) and abs(value) >= 100 else f"{value:.3g}"


def span(values: "pd.Series[Any]") -> str:
    low, high = number(values.min()), number(values.max())
    return low if low == high else f"{low} to {high}"


def percent(share: float) -> str:
    """Return a whole percentage, with a decimal where rounding would claim all or nothing."""
    if pd.isna(share):
        return "undefined"
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1 - 1e-9:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 0.9995 else f"{share:.0%}"


def p_value(value: float, name: str = "p") -> str:
    if pd.isna(value):
        return f"no {name}-value"
    # More digits where two would round to the threshold itself.
    digits = next((each for each in range(2, 6) if float(f"{value:.{each}g}") != SIGNIFICANCE), 2)
    return f"{name} = {value:.{digits}g}"


def exact(value: Any) -> str:
    """Return a metadata value as it would be typed."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)


def cell(value: Any) -> str:
    if isinstance(value, list | np.ndarray):
        return ", ".join(map(cell, value))
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    return number(float(value)) if isinstance(value, float | np.floating) else exact(value)


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort so that TRBV2 comes before TRBV10."""

    def key(name: str) -> list[Any]:
        return [int(part) if at % 2 else part.lower() for at, part in enumerate(re.split(r"([0-9]+)", name))]

    return sorted(set(names), key=lambda name: (key(name), name))
