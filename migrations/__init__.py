"""Alembic revisions: the only place that creates or alters a table, apart from --keep columns."""

from functools import cache
from pathlib import Path


@cache
def revisions() -> tuple[str, ...]:
    """Return the revision ids, oldest first. They are read from file names, so that no command has to load Alembic."""
    files = (Path(__file__).parent / "versions").glob("[0-9]*.py")
    return tuple(sorted(file.name.partition("_")[0] for file in files))
