"""What only a process of our own may do, to start and stop quickly."""

import atexit
import gc
import io
import os
import platform
import signal
import sys
from importlib.machinery import ModuleSpec

# From malloc.h.
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


class _WithoutPandas:
    """Arrow imports pandas, if it can, the first time that it converts a list. That costs a quarter of a second."""

    def find_spec(self, name: str, *context: object) -> ModuleSpec | None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
        return None


def _keep_freed_memory() -> None:
    """glibc gives each freed block of a file back to the kernel, which then has to clear new pages for the next."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        for setting, size in ((_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 256 << 20), (_M_TOP_PAD, 64 << 20)):
            ctypes.CDLL(None).mallopt(setting, size)


def prepare_process(arguments: list[str]) -> None:
    # Ids and cells can hold any character, and cron's or a cluster's locale may not.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Stop quietly when the reader of a pipe does, as `head` will. A worker's closed socket must not do the same.
    if not any(each.startswith("--scheduler") for each in arguments):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Imports make many objects and no garbage. Collecting among them, as they load and at exit, costs 0.3 s.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    needs_no_pandas = arguments[:1] in (["ingest"], ["sql"], ["search"], ["export"])
    if needs_no_pandas and not any(each.startswith(("--refresh", "--scheduler")) for each in arguments):
        sys.meta_path.insert(0, _WithoutPandas())
        # These do no linear algebra, and each idle BLAS thread spins when numpy loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments[:1] == ["ingest"]:
        _keep_freed_memory()
    is_plain_run = len(arguments) > 1 and not any(each.startswith(("-h", "--help", "--sched")) for each in arguments)
    if arguments[:1] == ["fingerprint"] and is_plain_run:
        from airrhouse.terminal.deferred import import_ordination

        import_ordination()
