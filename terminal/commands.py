"""Declare a command once: the warehouse's options and an Options class are spread into its signature."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, get_args, get_origin

import typer

from airrhouse.errors import AirrhouseError
from airrhouse.terminal.interrupts import interruptible
from airrhouse.terminal.printing import say
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.base import Options, flag_of, option

app = typer.Typer(
    help="A warehouse for immune repertoires. Start with: airrhouse demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Plain help starts faster, and prints brackets as they are.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
Command = Callable[..., None]


@dataclasses.dataclass(frozen=True, kw_only=True)
class WarehouseOptions(Options):
    db: str | None = option(None, "The warehouse. By default $AIRRHOUSE_DB, else airrhouse.duckdb.", "FILE")
    wait: float | None = option(None, "How long to wait for a process that holds the warehouse.", "SECONDS", 0)
    threads: int | None = option(None, "The most cores to use. By default all that this job may use.", "N", 1)
    memory_limit: str | None = option(None, "Spill to disk beyond this much memory, such as 4GB.", "SIZE")
    always_copy: bool = option(False, "Never write in place, so that other clients can always open the file.")
    scheduler: str | None = option(None, "Read files and run permutations on this Dask scheduler's workers.", "ADDRESS")


def _parameters(options: type[Options]) -> list[inspect.Parameter]:
    parameters = []
    for field in dataclasses.fields(options):
        kind: Any = field.type
        default, flag = field.default, flag_of(field.name)
        if get_origin(kind) is Sequence:
            kind, default = list[get_args(kind)[0]] | None, default if default is dataclasses.MISSING else None  # type: ignore[misc]
        if field.type == bool | None or default is True:
            flag = f"{flag}/--no-{flag[2:]}"
        declared = typer.Option(flag, help=field.metadata["help"], metavar=field.metadata["metavar"])
        default = inspect.Parameter.empty if default is dataclasses.MISSING else default
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(field.name, keyword, default=default, annotation=Annotated[kind, declared]))
    return parameters


def _take(options: type[Options], given: dict[str, Any]) -> dict[str, Any]:
    taken = {field.name: given.pop(field.name) for field in dataclasses.fields(options)}
    return {name: value for name, value in taken.items() if value != []}


def command(
    example: str, options: type[Options] | None = None, name: str | None = None, help: str | None = None
) -> Callable[[Command], Command]:
    """Register a function as a command. It gets ``warehouse`` and ``options`` if it asks for them."""

    def register(function: Command) -> Command:
        asked = inspect.signature(function).parameters

        def run(context: typer.Context, **given: Any) -> None:
            try:
                if "warehouse" in asked:
                    stated = vars(WarehouseOptions.of(_take(WarehouseOptions, given))).copy()
                    given["warehouse"] = Warehouse(stated.pop("db") or context.obj, **stated, notify=say)
                if options:
                    given["options"] = options.of(_take(options, given))
                with interruptible():
                    function(**given, **({"context": context} if "context" in asked else {}))
            except AirrhouseError as error:
                say(str(error))
                raise typer.Exit(error.exit_code) from None

        own = [each for each in asked.values() if each.name not in ("warehouse", "options", "context")]
        spread = _parameters(options) if options else []
        spread += _parameters(WarehouseOptions) if "warehouse" in asked else []
        context = next(iter(inspect.signature(run).parameters.values()))
        run.__signature__ = inspect.Signature([context, *own, *spread])  # type: ignore[attr-defined]
        run.__annotations__ = {}
        # \b keeps the example on one line.
        app.command(name or function.__name__, help=help or function.__doc__, epilog=f"\b\nExample:\n  {example}")(run)
        return function

    return register
