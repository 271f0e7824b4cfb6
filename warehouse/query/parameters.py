"""The values of a query's parameters. Text takes the type that its place needs, and is never rounded to fit it."""

import json
import re
from collections.abc import Mapping, Set
from typing import Any

from airrhouse.errors import UsageError
from airrhouse.warehouse.query.streaming import FLOATS, INTEGERS
from airrhouse.warehouse.storage.guarded import guarded
from airrhouse.warehouse.storage.statements import Connection, identifier, literal, value

_ROUNDING_TYPES = {*INTEGERS, "uhugeint", "decimal"}
_FRACTION = re.compile(r"\s*[-+]?(\d+\.\d*|\.\d+|\d+(?=e-))(e[-+]?\d+)?\s*", re.IGNORECASE | re.ASCII)


def bind(db: Connection, query: str, params: Mapping[str, Any]) -> None:
    """Beside a column of whole numbers DuckDB would make 9 of the text 8.6, so there it is given as a number."""
    for name, given in params.items():
        _set(db, name, given)
    fractions = [name for name, given in params.items() if isinstance(given, str) and _FRACTION.fullmatch(given)]
    for name in fractions:
        if not re.search(rf"\${re.escape(name)}\b(?!\s*::)", query, re.IGNORECASE):
            continue
        types = _types_needed(db, guarded(query), name)
        is_rounded = bool(types & _ROUNDING_TYPES)
        if is_rounded and types - _ROUNDING_TYPES - FLOATS:
            raise UsageError(f"The query uses ${name} both as a number and as text. Use two parameters.")
        _set(db, name, float(params[name]) if is_rounded else params[name])


def _set(db: Connection, name: str, given: Any) -> None:
    # A value or a column taken from a DataFrame is of a type that DuckDB does not bind.
    given = given.tolist() if hasattr(given, "tolist") else given
    given = list(given) if isinstance(given, Set | range) else given
    # Binding a value makes DuckDB import numpy and pandas, which the command line can do without.
    is_plain = isinstance(given, str) and "\0" not in given
    setting = f"set variable {identifier(name)} = {literal(given) if is_plain else '?'}"
    db.execute(setting, () if is_plain else [given]).fetchall()


def _types_needed(db: Connection, relation: str, name: str) -> set[str]:
    """Return the types that DuckDB's plan gives to a parameter's text, wherever it is used."""
    marker = "0.123456789098765"
    _set(db, name, marker)
    select = f"select * from {relation}"
    plan = json.loads(value(db, f"select json_serialize_plan({literal(select)}, optimize := false)"))
    if plan["error"]:
        # A fault in the query itself is raised here. Otherwise it reads a file or a DataFrame, which has no such plan.
        db.sql(select)
        raise UsageError(f"Cannot tell whether ${name} is a number or text. Write ${name}::double or ${name}::text.")

    def uses(node: Any, cast_to: str) -> set[str]:
        if isinstance(node, list):
            return {kind for child in node for kind in uses(child, cast_to)}
        if not isinstance(node, dict):
            return set()
        if node.get("type") == "VALUE_CONSTANT":
            return {cast_to} if node["value"].get("value") == marker else set()
        inner = node["return_type"]["id"].lower() if node.get("type") == "OPERATOR_CAST" else "varchar"
        return uses(list(node.values()), inner)

    return uses(plan, "varchar")
