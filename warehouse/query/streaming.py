"""Write a query's result as text, a batch at a time, so that memory does not follow its size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TextIO

from airrhouse.warehouse.query.text_table import table_lines
from airrhouse.warehouse.storage.statements import Connection, identifier, literal

INTEGERS = {"tinyint", "smallint", "integer", "bigint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint"}
FLOATS = {"float", "double"}
_BATCH_ROWS = 20_000
_FORMULA_STARTS = "('=', '+', '-', '@', '\t', '\r')"


@dataclass
class Written:
    rows: int = 0
    # The first text in a CSV or TSV table that a spreadsheet would take for a formula.
    formula: str | None = None


def columns_of(db: Connection, relation: str) -> dict[str, str]:
    """Return each column's name and the name of its type."""
    described = db.sql(f"select * from {relation}")
    return {name: kind.id for name, kind in zip(described.columns, described.types, strict=True)}


def batches(db: Connection, cells: Iterable[str], relation: str) -> Iterator[list[tuple[Any, ...]]]:
    # Only a connection streams: a relation's iter_rows holds the whole result.
    result = db.execute(f"select {', '.join(cells)} from {relation}")
    while batch := result.fetchmany(_BATCH_ROWS):
        yield batch


def write_text(
    db: Connection,
    relation: str,
    format: Literal["table", "csv", "tsv", "json"],
    stream: TextIO,
    escape_formulas: bool = False,
) -> Written:
    columns, written = columns_of(db, relation), Written()
    kinds = {identifier(name): kind for name, kind in columns.items()}

    def counted(cells: Iterable[str]) -> Iterator[list[tuple[Any, ...]]]:
        for batch in batches(db, cells, relation):
            written.rows += len(batch)
            yield batch

    if format == "table":
        cells = (name if kind in INTEGERS | FLOATS else f"{name}::varchar" for name, kind in kinds.items())
        rows = (row for batch in counted(cells) for row in batch)
        stream.writelines(f"{line}\n" for line in table_lines(list(columns), rows))
    elif format == "json":
        fields = ", ".join(f"{name} := {_json_float(name) if kind in FLOATS else name}" for name, kind in kinds.items())
        opening = "["
        for batch in counted([f"to_json(struct_pack({fields}))::varchar"]):
            stream.write(f"{opening}\n" + ",\n".join([text for (text,) in batch]))
            opening = ","
        stream.write("\n]\n" if written.rows else "[]\n")
    else:
        separator = "," if format == "csv" else "\t"
        headings = {literal(name): "varchar" for name in columns}
        [(heading, written.formula)] = db.sql(f"select {_line(headings, separator, escape_formulas)}").fetchall()
        # The heading waits for the first rows, so that a query that fails at once prints nothing.
        pending = f"{heading}\n"
        for batch in counted([_line(kinds, separator, escape_formulas)]):
            lines, formulas = zip(*batch, strict=True)
            stream.write(pending + "\n".join(lines) + "\n")
            pending, written.formula = "", written.formula or next(filter(None, formulas), None)
        stream.write(pending)
    return written


def _line(kinds: dict[str, str], separator: str, escape_formulas: bool) -> str:
    """Return SQL for a row's line, and for its first cell that looks like a formula."""
    cells, formulas = [], ["null::varchar"]
    # A lone empty cell would be a blank line, which readers skip.
    null = literal('""' if len(kinds) == 1 else "")
    for name, kind in kinds.items():
        text = f"{name}::varchar"
        if kind in ("varchar", "enum"):
            is_formula = f"left({text}, 1) in {_FORMULA_STARTS}"
            formulas.append(f"if({is_formula}, {text}, null)")
            text = f"if({is_formula}, '''' || {text}, {text})" if escape_formulas else text
        if kind not in INTEGERS | FLOATS:
            needs_quotes = " or ".join(f"contains({text}, {literal(mark)})" for mark in f'{separator}"\n\r')
            text = f"""if({needs_quotes}, '"' || replace({text}, '"', '""') || '"', {text})"""
        cells.append(f"coalesce({text}, {null})")
    return f"concat_ws({literal(separator)}, {', '.join(cells)}), coalesce({', '.join(formulas)})"


def _json_float(name: str) -> str:
    """JSON has no NaN or infinity: the first becomes null, and the second text."""
    return f"if(isfinite({name}), to_json({name}), to_json(if(isnan({name}), null, {name}::varchar)))"
