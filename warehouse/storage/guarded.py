"""Run SQL that a user wrote so that it can read but not write."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.storage.statements import Connection, literal


def lock_settings(db: Connection) -> None:
    """Call it before any user's SQL: some table functions, such as enable_logging, write files by a setting."""
    db.execute("set allowed_configs = ['disabled_optimizers']; set lock_configuration = true")


def guarded(query: str) -> str:
    """Wrap a query so that DuckDB accepts it only if it is one SELECT.

    A read-only attachment is not enough: DETACH then ATTACH writes to the warehouse, and COPY writes anywhere.
    """
    return f"query({literal(query)})"


def selected_samples(where: str | None) -> str:
    """Return a relation of the ``samples`` rows that a user's ``--where`` selects."""
    if not where:
        return "samples"
    # The line breaks keep a trailing comment from swallowing the bracket.
    ids = guarded(f"select study_id, sample_id from samples where (\n{where}\n)")
    return f"(select samples.* from samples semi join {ids} using (study_id, sample_id))"


@contextmanager
def users_sql(description: str) -> Iterator[None]:
    """Report a fault in a user's SQL as theirs, not as a bug."""
    try:
        yield
    except duckdb.Error as error:
        message = str(error).split("\n\nLINE ")[0]
        if "single SELECT statement" in message:
            message = "it must be one statement that only reads, such as SELECT, DESCRIBE or SUMMARIZE."
        elif "Not all parameters were bound" in message or "Values were not provided" in message:
            message = "each $name in it needs a value, as in --param name=value."
        elif "LATERAL reference" in message and description == "--where":
            message = "it selects samples, so it can use only the columns that `airrhouse tables samples` lists."
        elif re.search(r'at or near "group"', message, re.IGNORECASE):
            message += '. A column called group needs double quotes: "group".'
        raise AirrhouseError(f"Cannot run {description}: {message}") from None
