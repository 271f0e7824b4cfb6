"""Repeat a job until the process is told to stop."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.terminal.interrupts import interrupt_on, interruptible
from airrhouse.terminal.printing import say


def repeat_until_stopped(job: Callable[[], object], interval: float) -> None:
    """SIGTERM acts as Ctrl-C does: the step under way is abandoned whole, and the next start finishes it."""
    last_problem = None
    with suppress(KeyboardInterrupt), interruptible():
        interrupt_on(signal.SIGTERM)
        say(f"Watching every {interval:g} seconds, as process {os.getpid()}. Stop it with Ctrl-C or SIGTERM.")
        while True:
            try:
                with interruptible():
                    job()
                last_problem = None
            except UsageError:
                raise
            except AirrhouseError as error:
                # A busy warehouse, a full disk or an unmounted folder may pass.
                if str(error) != last_problem:
                    say(last_problem := str(error))
            time.sleep(interval)
    say("Stopped.")
