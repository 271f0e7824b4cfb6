"""What every group of commands shares."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from airrhouse.warehouse.result import Result
    from airrhouse.warehouse.storage.store import Store

DEFAULT_PATH = "airrhouse.duckdb"
PathLike = str | os.PathLike[str]


class Base:
    def __init__(
        self,
        path: PathLike | None = None,
        *,
        wait: float | None = None,
        threads: int | None = None,
        memory_limit: str | None = None,
        always_copy: bool = False,
        scheduler: str | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        """Point at ``path``, else at ``AIRRHOUSE_DB``, else at airrhouse.duckdb. Only ``ingest`` creates the file."""
        # Resolving a link lets the write path replace the file that it points to.
        self.path = Path(path or os.environ.get("AIRRHOUSE_DB") or DEFAULT_PATH).expanduser().resolve()
        self._settings = wait, threads, memory_limit, always_copy, notify, scheduler

    @cached_property
    def store(self) -> Store:
        from airrhouse.warehouse.storage.store import Store

        return Store(self.path, *self._settings)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """There is nothing to close."""

    def _result(self, tables: dict[str, Any], notes: list[str]) -> Result:
        from airrhouse.warehouse.result import result_of

        return result_of(tables, notes)
