"""Commands that simulate studies, or check them."""

from pathlib import Path
from typing import Annotated

import typer

from airrhouse.terminal.commands import command
from airrhouse.terminal.printing import progress_bar, show, show_frame
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.simulate import SimulateOptions


@command("airrhouse demo")
def demo(
    context: typer.Context,
    db: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file to make the demo's warehouse in.")] = None,
) -> None:
    """Simulate a cohort in a new folder, and run the main job on it."""
    from airrhouse.terminal.demo import run_demo

    run_demo(db or (Path(context.obj) if context.obj else None))


@command("airrhouse duplicates --locus TRB")
def duplicates(
    warehouse: Warehouse,
    where: Annotated[str | None, typer.Option(metavar="SQL", help="Check the samples that pass this filter.")] = None,
    locus: Annotated[str | None, typer.Option("--locus", metavar="LOCUS", help="By default, each in turn.")] = None,
) -> None:
    """Find identical samples, and subjects who share far more nucleotide junctions than the rest."""
    with progress_bar("Comparing"):
        pairs = warehouse.duplicates(where, locus)
    show([*pairs.notes, *[""] * bool(len(pairs))])
    show_frame(pairs.drop(columns=["first_subject_id", "second_subject_id"]))


@command("airrhouse simulate trial --studies 4 --batch-effect 0.4 --gene IGHV1-3", SimulateOptions)
def simulate(
    options: SimulateOptions,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder to write in.")],
) -> None:
    """Write Zipf-Mandelbrot repertoires as files, with sample sheets and any planted effects. Nothing is loaded."""
    show(Warehouse().simulate(folder, **vars(options)).notes)
