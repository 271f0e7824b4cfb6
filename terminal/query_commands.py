"""Commands that query and export."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.terminal.commands import command
from airrhouse.terminal.printing import progress_bar, say, show
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.querying import ExportOptions, Format, SearchOptions, format_of

if TYPE_CHECKING:
    from airrhouse.warehouse.query.answers import Answer

FormatOption = Annotated[Format | None, typer.Option(help="By default the output's ending, else table.")]
OutputOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here instead of to stdout.")]


@command("airrhouse sql 'select * from top_clones where sample_id = $sample' --param sample=S1 --format csv")
def sql(
    warehouse: Warehouse,
    query: Annotated[
        str | None, typer.Argument(metavar="[QUERY]", help="One statement that only reads. Omit it for a prompt.")
    ] = None,
    file: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="Read the query from here.")] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of $NAME in the query. Repeatable.")
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Keep the query as a view instead.")] = None,
    forget: Annotated[str | None, typer.Option(metavar="NAME", help="Delete a view that --save made.")] = None,
) -> None:
    """Run a query. It can read the warehouse, and CSV or Parquet files, but cannot write."""
    if forget is not None:
        if query or file or save:
            raise UsageError("--forget takes no query.")
        warehouse.forget(forget)
        return say(f"Deleted the saved query {forget}.")
    params, query = _params(param or []), _query_text(query, file)
    if query is None:
        if save is not None or output:
            raise UsageError("--save and --output need a query.")
        from airrhouse.terminal.prompt import run_prompt

        def run(statement: str) -> None:
            _deliver(warehouse.asking(statement, params), format, None)

        return run_prompt(warehouse, run, partial(tables, warehouse))
    if save is None:
        return _deliver(warehouse.asking(query, params), format, output, file)
    if params or output:
        raise UsageError("--save goes with neither --param nor --output.")
    warehouse.save(save, query)
    return say(f"Saved the query as the view {save}.")


def _params(pairs: list[str]) -> dict[str, str]:
    for pair in (pair for pair in pairs if "=" not in pair[1:]):
        raise UsageError(f'--param is NAME=VALUE, not "{pair}".')
    return dict(pair.removeprefix("$").split("=", 1) for pair in pairs)


def _query_text(query: str | None, file: Path | None) -> str | None:
    """Return the query, or None if it is to be typed at a prompt."""
    if query is not None and file:
        raise UsageError("Give a query or --file, not both.")
    try:
        if file and str(file) != "-":
            query = file.read_text(encoding="utf-8-sig")
        elif query is None and (file or not sys.stdin.isatty()):
            query = sys.stdin.read()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise AirrhouseError(f"Cannot read {file or 'the query'}: {cause}.") from None
    if query is not None and not query.strip():
        raise UsageError("The query is empty.")
    return query


def _deliver(
    asking: "AbstractContextManager[Answer]",
    format: Format | None,
    output: Path | None,
    source: Path | None = None,
    work: str | None = None,
) -> None:
    """Print or write an answer. ``source`` is the file that asked for it, and ``work`` names a slow preparation."""
    format = format_of(output, format) or "table"
    if output and source and output.resolve() == source.resolve():
        raise AirrhouseError(f"Cannot write {output}: it is the file that was given with --file. Choose another name.")
    with ExitStack() as stack:
        with progress_bar(work or "", bool(work)):
            answer = stack.enter_context(asking)
        with progress_bar("Writing", bool(output)):
            answer.write(format, output or sys.stdout)
    sys.stdout.flush()
    for note in answer.notes:
        say(note)


@command("airrhouse tables clones")
def tables(
    warehouse: Warehouse,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A table or view, to list its columns.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the whole dictionary as Markdown.")] = False,
) -> None:
    """Say what each table and view holds, or what each column of one means."""
    from airrhouse.warehouse.query import dictionary

    with warehouse.store.read() as db:
        if markdown:
            show(dictionary.markdown(db).splitlines())
        elif name is None:
            _show_entries((each["name"], each["kind"], each["description"]) for each in dictionary.relations(db))
        else:
            relation, columns = dictionary.describe(db, name)
            _show_entries([(relation["name"], relation["kind"], relation["description"])])
            show([""])
            _show_entries((each["column"], each["type"], each["description"]) for each in columns)


def _show_entries(entries: Iterable[tuple[str, str, str | None]]) -> None:
    rows = list(entries)
    names = max((len(name) for name, _, _ in rows), default=0)
    kinds = max((len(kind) for _, kind, _ in rows), default=0)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for name, kind, description in rows:
        label = f"{name:{names}}  {kind:{kinds}}  "
        lines = textwrap.wrap(description or "", max(width - len(label), 30))
        show([(label + f"\n{' ' * len(label)}".join(lines)).rstrip()])


@command("airrhouse search --file vdjdb.tsv --hamming 1 --match-genes v --output hits.xlsx", SearchOptions)
def search(
    warehouse: Warehouse,
    options: SearchOptions,
    junctions: Annotated[
        list[str] | None, typer.Argument(metavar="[JUNCTION]...", help="Amino-acid junctions, from C to F or W.")
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Find the clones, in every study, that have a junction or one near it."""
    source = Path(options.file) if options.file else None
    _deliver(warehouse.searching(junctions or None, options), format, output, source, "Searching")


@command("airrhouse export clone_counts --output counts.xlsx", ExportOptions)
def export(
    warehouse: Warehouse,
    options: ExportOptions,
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="A table, a view or a query. Omit it to export samples.")
    ] = None,
) -> None:
    """Write a table or a query as a file, or samples as AIRR or VDJtools files."""
    with progress_bar("Exporting") as progress:
        _, notes = warehouse.run_export(source, options, progress)
    for note in notes:
        say(note)
