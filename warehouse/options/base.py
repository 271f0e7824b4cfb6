"""How options are declared and checked."""

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Literal, Self, get_args, get_origin

from airrhouse.errors import UsageError


def option(default: Any, help: str, metavar: str | None = None, minimum: float | None = None) -> Any:
    """Declare an option. A default of ``...`` makes it required, and a Sequence type makes it repeatable."""
    metadata = {"help": help, "metavar": metavar, "minimum": minimum}
    return field(default=MISSING if default is ... else default, metadata=metadata)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Build options from keywords. None means that an option was not given."""
        known = {each.name: each for each in fields(cls)}
        for name in given.keys() - known.keys():
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise UsageError(f"There is no option {name}; the nearest is {nearest}.")
        stated = {name: value for name, value in given.items() if value is not None}
        for name in (name for name, each in known.items() if each.default is MISSING and name not in stated):
            raise UsageError(f"{flag_of(name)} is required.")
        return cls(**stated)

    def __post_init__(self) -> None:
        for each in fields(self):
            value = _plain(getattr(self, each.name))
            kind: Any = each.type
            is_repeatable = get_origin(kind) is Sequence
            if is_repeatable:
                kind = get_args(kind)[0]
                if isinstance(value, Mapping):
                    value = [f"{name}={item}" for name, item in value.items()]
                is_one = isinstance(value, str) or not isinstance(value, Iterable)
                value = tuple(map(_plain, [value] if is_one else value))
            for item in value if is_repeatable else [] if value is None else [value]:
                _check(each.name, item, kind, each.metadata["minimum"])
            object.__setattr__(self, each.name, value)
        self.check()

    def check(self) -> None:
        """Refuse a combination of options that makes no sense."""


def _plain(value: Any) -> Any:
    """Turn paths and numpy scalars into values that JSON can store."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _check(name: str, value: Any, kind: Any, minimum: float | None) -> None:
    kinds = (kind,) if get_origin(kind) is Literal else get_args(kind) or (kind,)
    choices = [choice for each in kinds if get_origin(each) is Literal for choice in get_args(each)]
    if choices and value not in choices:
        raise UsageError(f"{flag_of(name)} is one of {', '.join(choices)}, not {value!r}.")
    if int in kinds and not isinstance(value, int):
        raise UsageError(f"{flag_of(name)} is a whole number, not {value!r}.")
    if minimum is not None and not value >= minimum:
        raise UsageError(f"{flag_of(name)} is {minimum:g} or more, not {value!r}.")
