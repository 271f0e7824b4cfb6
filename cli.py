"""The commands. Each parses its arguments, calls the Warehouse once, and prints."""

import itertools
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from airrhouse.terminal import query_commands, report_commands, study_commands  # noqa: F401  (importing declares them)
from airrhouse.terminal.commands import app, command
from airrhouse.terminal.ingest_summary import show_ingest
from airrhouse.terminal.interrupts import exiting_on_ctrl_c
from airrhouse.terminal.printing import progress_bar, show, show_analysis, show_records
from airrhouse.terminal.startup import prepare_process
from airrhouse.terminal.upkeep_commands import show_refresh
from airrhouse.terminal.watching import repeat_until_stopped
from airrhouse.version import version as installed_version
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.analyses import AnalysisOptions, analysis_kinds
from airrhouse.warehouse.options.ingest import IngestOptions


def _show_version(is_asked: bool) -> None:
    if is_asked:
        show([f"airrhouse {installed_version()}"])
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    db: Annotated[
        str | None, typer.Option(metavar="FILE", help="The warehouse. It may also follow the command.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    context.obj = db


@command("airrhouse ingest runs/ --study flu2026 --samples runs/sheet.xlsx", IngestOptions)
def ingest(
    warehouse: Warehouse,
    options: IngestOptions,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders and archives.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only problems.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep looking for new files. --settle defaults to 30.")
    ] = False,
    interval: Annotated[float, typer.Option(metavar="SECONDS", min=0.01, help="How often --watch looks.")] = 10,
) -> None:
    """Load repertoire files. A file is stored whole or not at all, and a second run changes nothing."""
    if watch and options.settle is None:
        options = replace(options, settle=30)
    polls, refreshed_version = itertools.count(), None

    def run_once() -> bool:
        nonlocal refreshed_version
        with progress_bar("Loading", not quiet) as progress:
            report = warehouse.run_ingest(paths, options, progress)
        is_news = not next(polls) or report.run_id is not None
        if is_news:
            show_ingest(report, as_json, quiet)
        is_fresh = True
        # Between polls another command, such as annotate, may have made an analysis stale.
        if options.refresh and not options.dry_run and refreshed_version != warehouse.path.stat().st_mtime_ns:
            is_fresh = show_refresh(warehouse, quiet or as_json or not is_news)
            refreshed_version = warehouse.path.stat().st_mtime_ns
        sys.stdout.flush()
        return is_fresh and not report.refused

    if watch:
        repeat_until_stopped(run_once, interval)
    elif not run_once():
        raise typer.Exit(1)


@command("airrhouse status")
def status(warehouse: Warehouse) -> None:
    """Show what the warehouse holds, and what needs attention."""
    found = warehouse.read_status()
    show([str(warehouse.path), *found.notes])
    for title, rows in found.tables.items():
        if rows:
            show(["", title.capitalize()])
            show_records(rows, "source_files" if "path" in rows[0] else None)


def _analyse(
    warehouse: Warehouse,
    options: AnalysisOptions,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name to store it under.")],
) -> None:
    with progress_bar(f"Running {options.kind}"):
        analysis = warehouse.run_analysis(name, options)
    show_analysis(analysis)


for _kind, _options in analysis_kinds().items():
    command(_options.example, _options, _kind, _options.__doc__)(_analyse)


def main() -> None:
    with exiting_on_ctrl_c():
        prepare_process(sys.argv[1:])
        app(prog_name="airrhouse")
