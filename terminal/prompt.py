"""The SQL prompt. It holds no connection between statements, so it never keeps a writer waiting."""

import os
import readline
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb

from airrhouse.errors import AirrhouseError
from airrhouse.terminal.interrupts import interruptible
from airrhouse.terminal.printing import say
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.query.dictionary import columns
from airrhouse.warehouse.storage.statements import identifier

_GREETING = "End a query with a semicolon. Tab completes names; `.tables [NAME]` describes them; Ctrl-D leaves."
_KEYWORDS = "select from where group order by having limit join using distinct describe summarize count desc"
_HISTORY_LINES = 1000


def run_prompt(warehouse: Warehouse, run: Callable[[str], None], describe: Callable[[str | None], None]) -> None:
    _complete_names(warehouse)
    history = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "airrhouse" / "history"
    readline.set_history_length(_HISTORY_LINES)
    with suppress(OSError):
        # Queries can name patients, so the folder is private.
        history.parent.mkdir(0o700, parents=True, exist_ok=True)
        readline.read_history_file(history)
    say(_GREETING)
    while True:
        try:
            with interruptible():
                statement = _read_statement()
                with suppress(OSError):
                    readline.write_history_file(history)
                word, *rest = statement.rstrip("; ").split() or [""]
                if word in (".quit", ".exit"):
                    return None
                if word == ".tables":
                    describe(rest[0] if rest else None)
                elif word.startswith("."):
                    say(_GREETING)
                elif word:
                    run(statement)
                sys.stdout.flush()
        except AirrhouseError as error:
            say(str(error))
        except KeyboardInterrupt:
            say("")
        except EOFError:
            return say("")


def _read_statement() -> str:
    text = input("airrhouse> ").strip()
    while text and not text.startswith(".") and not is_complete(text):
        text += "\n" + input("        -> ")
    return text


def is_complete(text: str) -> bool:
    """Say whether the text ends with a semicolon that is outside any string or comment."""
    starts = [start for start, kind in duckdb.tokenize(text) if kind != duckdb.token_type.comment]
    # The offsets count bytes.
    return bool(starts) and text.encode().startswith(b";", starts[-1])


def _complete_names(warehouse: Warehouse) -> None:
    with warehouse.store.read() as db:
        described = columns(db)
    names = {*_KEYWORDS.split(), *described, *(column["column"] for each in described.values() for column in each)}

    def complete(start: str, number: int) -> str | None:
        matches = sorted(name for name in names if name.lower().startswith(start.lower()))
        return next((name if name.isidentifier() else identifier(name) for name in matches[number:]), None)

    readline.set_completer(complete)
    readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")
