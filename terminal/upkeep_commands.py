"""Commands that change or check what is stored."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from airrhouse.errors import AirrhouseError
from airrhouse.terminal.commands import command
from airrhouse.terminal.printing import say, show, show_frame
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.analyses import GroupGenesOptions
from airrhouse.warehouse.options.upkeep import AnnotateOptions, RemoveOptions, RenameOptions

_MOST_NAMES_SHOWN = 20


@command("airrhouse annotate outcomes.xlsx --study flu2026", AnnotateOptions)
def annotate(
    warehouse: Warehouse,
    options: AnnotateOptions,
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A table with a sample_id or file column.")],
) -> None:
    """Change samples' metadata. An empty cell changes nothing, and NA clears a value."""
    show(warehouse.annotate(sheet, **vars(options)).notes)


@command("airrhouse rename --study flu2026 --sample S1 --to P07_day0", RenameOptions)
def rename(warehouse: Warehouse, options: RenameOptions) -> None:
    """Change the id of a study or a sample."""
    show(warehouse.rename(**vars(options)).notes)


@command("airrhouse remove --study flu2026 --sample S1 --yes", RemoveOptions)
def remove(
    warehouse: Warehouse,
    options: RemoveOptions,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete samples or a study, with their rows and results, or delete analyses."""
    show(warehouse.remove(confirm=None if yes else _confirm, **vars(options)).notes)


def _confirm(samples: Sequence[object], analyses: Sequence[str]) -> None:
    doomed = samples or analyses
    names = ", ".join(map(str, doomed[:_MOST_NAMES_SHOWN])) + (", ..." if len(doomed) > _MOST_NAMES_SHOWN else "")
    say(f"{'Samples' if samples else 'Analyses'} to remove ({len(doomed):,}): {names}\nRemove them? [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise AirrhouseError("Nothing was removed. Answer y, or pass --yes.")


@command("airrhouse group-genes TRBV6-5 TRBV6-6", GroupGenesOptions, "group-genes")
def group_genes(
    warehouse: Warehouse,
    options: GroupGenesOptions,
    genes: Annotated[list[str] | None, typer.Argument(metavar="[GENE]...", help="Two or more, of one kind.")] = None,
) -> None:
    """Make analyses count genes as one, where a pipeline cannot tell them apart. Without genes, list the groups."""
    groups = warehouse.group_genes(genes or (), **vars(options))
    show(groups.notes)
    if not genes:
        show_frame(groups.drop(columns="gene").drop_duplicates())


@command("airrhouse refresh")
def refresh(warehouse: Warehouse) -> None:
    """Run stale analyses again, with their stored parameters."""
    raise typer.Exit(0 if show_refresh(warehouse) else 1)


def show_refresh(warehouse: Warehouse, quiet: bool = False) -> bool:
    """Refresh, and say whether every analysis is now current."""
    result = warehouse.refresh()
    show([] if quiet else result.notes)
    failed = result.dropna()
    for name, error in zip(failed["analysis"], failed["error"], strict=True):
        say(f"Cannot refresh {name}, so it stays stale: {error}")
    return failed.empty


@command("airrhouse check")
def check(
    warehouse: Warehouse,
    repair: Annotated[bool, typer.Option("--repair", help="First derive every summary again from the rows.")] = False,
) -> None:
    """Verify the row accounting and the summaries against the rows."""
    problems = warehouse.check(repair)
    show([*(f"{subject}: {problem}" for subject, problem in problems.itertuples(index=False)), *problems.notes])
    raise typer.Exit(0 if problems.empty else 1)


@command("airrhouse migrate")
def migrate(warehouse: Warehouse) -> None:
    """Upgrade a warehouse from an older airrhouse, on a copy that is swapped in once it is whole."""
    show(warehouse.migrate().notes)
