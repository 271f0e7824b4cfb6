"""Run independent tasks on this machine's cores, or on a scheduler's workers."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, TypeVar

from airrhouse.warehouse.storage.store import Store

Outcome = TypeVar("Outcome")


class Spread(Protocol):
    """Like ``map``, in order. Tasks may run on other machines, so each carries its own data and seed."""

    def __call__(self, function: Callable[[Any], Outcome], tasks: Iterable[Any], /) -> list[Outcome]: ...


def on_threads(threads: int) -> Spread:
    def spread(function: Callable[[Any], Outcome], tasks: Iterable[Any], /) -> list[Outcome]:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, tasks))

    return spread


def spreading(store: Store) -> Spread:
    def spread(function: Callable[[Any], Outcome], tasks: Iterable[Any], /) -> list[Outcome]:
        if not store.scheduler:
            return on_threads(store.thread_count())(function, tasks)
        from airrhouse.warehouse.workers import connected

        with connected(store) as workers:
            return workers.run([partial(function, task) for task in tasks])

    return spread
