"""Make Ctrl-C end the work under way, whatever library is running when it comes.

DuckDB replaces a KeyboardInterrupt with RuntimeError, and Python discards one that is raised inside a finaliser.
So the signal is remembered, and counts for more than the exception that arrives.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from airrhouse.warehouse.storage.stopping import stop_queries

_EXIT_CODE = 128 + signal.SIGINT
_received: list[int] = []


def interrupt_on(number: signal.Signals) -> None:
    # A shell's background jobs are meant to ignore Ctrl-C.
    if signal.getsignal(number) is not signal.SIG_IGN:
        signal.signal(number, _interrupt)


def _interrupt(number: int, frame: object) -> None:
    _received.append(number)
    raise KeyboardInterrupt


@contextmanager
def interruptible() -> Iterator[None]:
    """End with KeyboardInterrupt if a signal came, however the block itself ends."""
    try:
        yield
    finally:
        if _received:
            _received.clear()
            raise KeyboardInterrupt from None


@contextmanager
def exiting_on_ctrl_c() -> Iterator[None]:
    """Wrap all the work of a process, so that Ctrl-C ends it without a traceback."""
    sys.unraisablehook = lambda lost: None if lost.exc_type is KeyboardInterrupt else sys.__unraisablehook__(lost)
    try:
        with interruptible(), _stopping_queries():
            interrupt_on(signal.SIGINT)
            yield
    except KeyboardInterrupt:
        sys.exit(_EXIT_CODE)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def _stopping_queries() -> Iterator[None]:
    """DuckDB 2 runs no signal handler while it waits for one of its own threads, so another thread must wake it."""
    signals, wakeup = os.pipe()

    def listen() -> None:
        while os.read(signals, 1):
            stop_queries()
        os.close(signals)

    threading.Thread(target=listen, daemon=True).start()
    os.set_blocking(wakeup, False)
    before = signal.set_wakeup_fd(wakeup)
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        os.close(wakeup)
