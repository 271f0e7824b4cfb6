"""Commands that simulate studies, or check them."""

from pathlib import Path
from typing import Annotated

import typer

from airrhouse.terminal.commands import command


@command("airrhouse demo")
def demo(
    context: typer.Context,
    db: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file to make the demo's warehouse in.")] = None,
) -> None:
    """Simulate a cohort in a new folder, and run the main job on it."""
    from airrhouse.terminal.demo import run_demo

    run_demo(db or (Path(context.obj) if context.obj else None))
