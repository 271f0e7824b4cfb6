"""Run tasks on the workers of a Dask scheduler. Dask runs a task again if its worker dies."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from airrhouse.errors import AirrhouseError, BusyError, UsageError
from airrhouse.version import version
from airrhouse.warehouse.storage.store import DEFAULT_WAIT_SECONDS, Store

try:
    import distributed
except ModuleNotFoundError:
    raise UsageError("--scheduler needs Dask. Install it with: pip install 'airrhouse[cluster]'") from None

Outcome = TypeVar("Outcome")
_CONNECT_SECONDS = 10


class Workers:
    def __init__(self, client: Any, store: Store) -> None:
        self._client, self._store = client, store
        self.is_stopped = False

    def slots(self) -> int:
        """Return how many tasks can run at once, waiting for a first worker if need be."""
        wait = DEFAULT_WAIT_SECONDS if self._store.wait is None else self._store.wait
        deadline = time.monotonic() + wait
        while not (slots := sum(self._client.nthreads().values())):
            if self.is_stopped or time.monotonic() > deadline:
                raise BusyError(
                    f"The scheduler at {self._store.scheduler} has had no worker for {wait:g} seconds. "
                    "Start workers, or allow longer with --wait."
                )
            time.sleep(0.2)
        return int(slots)

    def run(self, tasks: Sequence[Callable[[], Outcome]]) -> list[Outcome]:
        futures = [self._client.submit(partial(_attempt, task, version()), pure=False) for task in tasks]
        outcomes = []
        for future in futures:
            while not self._is_done(future):
                if self.is_stopped:
                    raise AirrhouseError("The run was stopped.")
                self.slots()
            outcomes.append(future.result())
            if isinstance(outcomes[-1], AirrhouseError):
                raise outcomes[-1]
        return outcomes

    def _is_done(self, future: Any) -> bool:
        try:
            future.exception(timeout=1)
        except TimeoutError:
            return False
        return True


def _attempt(task: Callable[[], Outcome], wanted_version: str) -> Outcome | AirrhouseError:
    """Return a refusal instead of raising it, which would put a traceback in the worker's log."""
    if version() != wanted_version:
        return AirrhouseError(f"A worker has airrhouse {version()}. Install {wanted_version} on every machine.")
    try:
        return task()
    except AirrhouseError as error:
        return error


@contextmanager
def connected(store: Store) -> Iterator[Workers]:
    try:
        client = distributed.Client(store.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AirrhouseError(
            f"Cannot reach a Dask scheduler at {store.scheduler} ({error}). Check --scheduler."
        ) from None
    try:
        with client:
            yield Workers(client, store)
    except distributed.KilledWorker as error:
        raise AirrhouseError(
            "One task killed several workers in turn, most likely by using too much memory. "
            "Give each worker more, and run the command again."
        ) from error
    except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
        raise AirrhouseError(f"The scheduler at {store.scheduler} went away. Run the command again.") from error
