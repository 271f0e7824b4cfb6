"""What only a process of our own may do, to start and stop quickly."""

import atexit
import gc
import io
import signal
import sys
from importlib.machinery import ModuleSpec


class _WithoutPandas:
    """Arrow imports pandas, if it can, the first time that it converts a list. That costs a quarter of a second."""

    def find_spec(self, name: str, *context: object) -> ModuleSpec | None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
        return None


def prepare_process(arguments: list[str]) -> None:
    # Ids and cells can hold any character, and cron's or a cluster's locale may not.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Stop quietly when the reader of a pipe does, as `head` will. A worker's closed socket must not do the same.
    if not any(each.startswith("--scheduler") for each in arguments):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Imports make many objects and no garbage. Collecting among them, as they load and at exit, costs 0.3 s.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    needs_no_pandas = arguments[:1] in (["ingest"], ["sql"], ["search"], ["export"])
    if needs_no_pandas and not any(each.startswith(("--refresh", "--scheduler")) for each in arguments):
        sys.meta_path.insert(0, _WithoutPandas())
    is_plain_run = len(arguments) > 1 and not any(each.startswith(("-h", "--help", "--sched")) for each in arguments)
    if arguments[:1] == ["fingerprint"] and is_plain_run:
        from airrhouse.terminal.deferred import import_ordination

        import_ordination()
