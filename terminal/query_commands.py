"""Commands that query and export."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from airrhouse.terminal.commands import command
from airrhouse.warehouse import Warehouse


@command('airrhouse sql "select * from clone_counts" --format csv')
def sql(
    warehouse: Warehouse,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One statement that only reads.")],
    format: Annotated[
        Literal["table", "csv", "tsv", "json"] | None, typer.Option(help="By default the output's ending, else table.")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here instead of to stdout.")] = None,
) -> None:
    """Run a query. It can read the warehouse, and CSV or Parquet files, but cannot write."""
    endings: dict[str, Literal["csv", "tsv", "json"]] = {".csv": "csv", ".tsv": "tsv", ".json": "json"}
    by_ending = endings.get(output.suffix.lower()) if output else None
    warehouse.write_sql(query, format or by_ending or "table", output or sys.stdout)
