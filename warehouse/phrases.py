"""Wording that messages share."""

from collections.abc import Sequence

# Stored notes begin with this, so changing it would unmark them.
_CAUTION = "Warning: "


def some_of(names: Sequence[str], most: int = 10) -> str:
    """List the first few names.

    >>> some_of(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def caution(text: str) -> str:
    """Mark an analysis's note as a reason not to take its result at face value. The report opens with these.

    >>> [is_caution(note) for note in (caution("it is odd."), "It is odd.")]
    [True, False]
    """
    return _CAUTION + text


def is_caution(note: str) -> bool:
    return note.startswith(_CAUTION)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{int(count):,} {noun if count == 1 else plural or noun + 's'}"
