"""Commands that draw."""

from pathlib import Path
from typing import Annotated

import typer

from airrhouse.terminal.commands import command
from airrhouse.terminal.printing import progress_bar, say, show
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.api.reporting import DEFAULT_TITLE


@command('airrhouse report --output report.html --title "Flu cohort, spring"')
def report(
    warehouse: Warehouse,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    analysis: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show only this analysis and its samples. Repeatable.")
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The page's heading.")] = DEFAULT_TITLE,
) -> None:
    """Write the findings, figures and methods of the stored analyses as one page that works offline."""
    with progress_bar("Drawing") as progress:
        written, *cautions = warehouse.report(output, analysis=analysis or (), title=title, progress=progress).notes
    for caution in cautions:
        say(caution)
    show([written])


@command("airrhouse plot first --output first.svg --color tissue")
def plot(
    warehouse: Warehouse,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A stored analysis.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="The file to write: .svg, .pdf or .png.")],
    figure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of its figures. By default the first; it lists the rest.")
    ] = None,
    color: Annotated[
        str | None, typer.Option("--color", "--colour", metavar="COLUMN", help="Colour the samples by this column.")
    ] = None,
) -> None:
    """Save a figure of a stored analysis."""
    _, notes = warehouse.draw(name, output, figure, color)
    show([f"Wrote {output}."])
    for note in notes:
        say(note)
