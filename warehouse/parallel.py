"""Run independent tasks on this machine's cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

Outcome = TypeVar("Outcome")


class Spread(Protocol):
    """Like ``map``, in order. Tasks may run on other machines, so each carries its own data and seed."""

    def __call__(self, function: Callable[[Any], Outcome], tasks: Iterable[Any], /) -> list[Outcome]: ...


def on_threads(threads: int) -> Spread:
    def spread(function: Callable[[Any], Outcome], tasks: Iterable[Any], /) -> list[Outcome]:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, tasks))

    return spread
