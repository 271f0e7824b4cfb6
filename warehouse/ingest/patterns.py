"""Ids and metadata from paths: ``--path-pattern`` and ``--sample-template``."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from airrhouse.errors import InputError, UsageError
from airrhouse.loaders.sheets import field_key

_FIELD = re.compile(r"\{([^\W\d]\w*)\}")


def check_braces(flag: str, text: str) -> None:
    if re.search("[{}]", _FIELD.sub("", text)):
        raise UsageError(f"{flag} {text} has a brace that does not enclose a name such as {{run_id}}.")


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that matches the end of a path. ``*`` matches within one name, and ``**/`` any folders."""
    check_braces("--path-pattern", pattern)
    parts: list[str] = []
    for index, piece in enumerate(_FIELD.split(pattern.strip("/"))):
        if index % 2:
            group = f"(?P<{piece}>[^/]+?)"
            parts.append(f"(?P={piece})" if group in parts else group)
        else:
            parts.append(re.escape(piece).replace(r"\*\*/", "(?:[^/]+/)*?").replace(r"\*", "[^/]*"))
    return re.compile(f"(?s:.*)/{''.join(parts)}(?:\\.(?:gz|bz2|xz|zst))?")


def fields_in_path(pattern: str, path: Path) -> dict[str, str] | None:
    """Return the fields of a path, or None if the pattern does not fit it.

    >>> fields_in_path("{run_id}/{sample_id}.tsv", Path("/runs/r1/S1.tsv.gz"))
    {'run_id': 'r1', 'sample_id': 'S1'}
    """
    match = compile_pattern(pattern).fullmatch(str(path))
    return match.groupdict() if match else None


def fill_template(template: str, fields: Mapping[str, str | None]) -> str:
    values = {field_key(name): value for name, value in fields.items() if value}

    def fill(match: re.Match[str]) -> str:
        if field_key(match.group(1)) not in values:
            raise InputError(
                f"--sample-template needs {match.group()}, which neither its path nor its sheet row gives."
            )
        return values[field_key(match.group(1))]

    return _FIELD.sub(fill, template)
