"""The options that stay with a file from one run to the next."""

import codecs
import csv
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from airrhouse.errors import UsageError
from airrhouse.loaders.format import FIELDS
from airrhouse.loaders.formats import FORMATS
from airrhouse.loaders.options import ReadOptions, count_unit_of
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.ingest.patterns import check_braces, compile_pattern
from airrhouse.warehouse.options.ingest import IngestOptions

_FIELD_ALIASES = {"count": "duplicate_count", "abundance": "duplicate_count", "isotype": "c_call"}


@dataclass(frozen=True)
class Settings(ReadOptions):
    """How a file is read, and how its samples are named."""

    study: str | None = None
    path_pattern: str | None = None
    sample_template: str | None = None

    def to_json(self) -> str:
        stated = {name: value for name, value in vars(self).items() if value != getattr(_DEFAULTS, name)}
        return json.dumps(stated, sort_keys=True)

    def reads_like(self, other: "Settings") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _READ_OPTIONS)


_DEFAULTS = Settings()
_READ_OPTIONS = [each.name for each in fields(ReadOptions)]


@lru_cache(maxsize=1024)
def stored_settings(text: str) -> Settings:
    stated: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(text).items()
    }
    return replace(_DEFAULTS, **stated)


def stated_settings(options: IngestOptions) -> dict[str, Any]:
    """Check the options of a run, and return those that it sets for every file."""
    names = {each.name for each in fields(Settings)}
    stated = {name: value for name, value in asdict(options).items() if name in names and value not in (None, ())}
    formats = [each.name for each in FORMATS]
    if options.format:
        stated["format"] = None if options.format == "auto" else options.format.lower()
        if stated["format"] not in (None, *formats):
            raise UsageError(f"--format is one of {', '.join(dict.fromkeys(formats))} or auto, not {options.format}.")
    if options.encoding:
        stated["encoding"] = encoding_name(options.encoding)
    stated |= {name: None for name in ("species", "count_column", "count_unit") if stated.get(name) == "auto"}
    try:
        if options.count_unit and options.count_unit != "auto":
            stated["count_unit"] = count_unit_of(options.count_unit)
    except ValueError as error:
        raise UsageError(f"Cannot use the options: {error}") from None
    if options.map:
        stated["map"] = dict(_mapping(pair) for pair in _items(options.map))
    if options.keep:
        stated["keep"] = tuple(sorted(_items(options.keep)))
    if options.barcodes:
        stated["barcodes"] = str(Path(options.barcodes).resolve())
    if options.path_pattern:
        compile_pattern(options.path_pattern)
    check_braces("--sample-template", options.sample_template or "")
    if any(name is not None and not name.strip() for name in (options.study, options.sample)):
        raise UsageError("--study and --sample need a name.")
    return stated


def encoding_name(encoding: str) -> str:
    try:
        # Only this refuses codecs that are not for text, such as zip.
        "".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {encoding} is not a known encoding. Excel's are utf-16 and cp1252.") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _items(values: Sequence[str]) -> list[str]:
    """Split comma-separated values. ``none`` clears what an earlier run set."""
    return [item.strip() for row in csv.reader(values) for item in row if item.strip() not in ("", "none")]


def _mapping(pair: str) -> tuple[str, str]:
    name, equals, column = (part.strip() for part in pair.partition("="))
    name = _FIELD_ALIASES.get(name.lower(), name.lower())
    if not equals or name not in FIELDS:
        raise UsageError(
            f'--map takes FIELD=COLUMN, and "{name}" is not a field{nearest(name, FIELDS)}. '
            f"The fields are {', '.join(FIELDS)}."
        )
    return name, column
