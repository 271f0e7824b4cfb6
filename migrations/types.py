"""Column types that revisions and the schema share."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles


class UniqueText(sa.String):
    """Text whose values rarely repeat. Naming its codec spares DuckDB from trying every other one on each insert."""


@compiles(UniqueText)
def _with_codec(kind: UniqueText, compiler: Any, **context: Any) -> str:
    # Only a column definition can name a codec; elsewhere, as in Alembic's comparison, it is plain text.
    return "VARCHAR USING COMPRESSION zstd" if "type_expression" in context else "VARCHAR"
