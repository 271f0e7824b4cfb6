"""Wording that messages share."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 10) -> str:
    """List the first few names.

    >>> some_of(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
