"""How a format is declared, and how a declaration meets a file's header."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa

from airrhouse.errors import InputError
from airrhouse.loaders.values import header_key, parse_verdict

Fields = dict[str, pa.StringArray]

CALL_FIELDS = ("v_call", "d_call", "j_call", "c_call")
# In the order that abundance is chosen from them.
COUNT_FIELDS = ("umi_count", "duplicate_count", "consensus_count")
SAMPLE_FIELDS = ("repertoire_id", "sample_id", "sample_name")
PLAIN_FIELDS = ("sequence_id", "cell_id", "clone_id")
CELL_FLAGS = ("is_cell", "high_confidence", "is_contamination")
STORED_FIELDS = ("junction", "junction_aa", "productive", "v_identity", *PLAIN_FIELDS, *CALL_FIELDS, *COUNT_FIELDS)
FIELDS = (*STORED_FIELDS, "locus", "species", "data_processing_id", *CELL_FLAGS, *SAMPLE_FIELDS)
DEFAULT_UNITS = {"umi_count": "umis", "duplicate_count": "reads", "consensus_count": "reads"}


class Header:
    """A header whose columns are found whatever their letter case, spaces and punctuation."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._positions.setdefault(header_key(name), []).append(position)
        self._positions.pop("", None)

    def has(self, spellings: str) -> bool:
        """Say whether there is a column for any of the ``|``-separated spellings."""
        return any(header_key(spelling) in self._positions for spelling in spellings.split("|"))

    def find(self, spellings: Iterable[str]) -> int | None:
        """Return the position of the first spelling that the header has."""
        for spelling in spellings:
            positions = self._positions.get(header_key(spelling), [])
            exact = [position for position in positions if self.names[position] == spelling]
            if len(exact or positions) > 1:
                raise InputError(f'it has more than one column called "{spelling}". Rename or delete all but one.')
            if positions:
                return (exact or positions)[0]
        return None


@dataclass(frozen=True)
class Format:
    """One producer's table. Wherever a column is named, ``|`` separates its spellings, best first."""

    name: str
    # A header must have each of these, and none of ``unless``.
    signature: tuple[str, ...]
    # Field -> column. A field that is not in FIELDS is for ``derive`` alone.
    columns: Mapping[str, str]
    unless: str = ""
    # Count column -> its unit, where that is not the default of its field.
    units: Mapping[str, str] = field(default_factory=dict)
    null_values: frozenset[str] = frozenset()
    verdict: Callable[[str], bool | None] = parse_verdict
    derive: Callable[[Fields], Fields] | None = None
    pads_short_rows: bool = False
    # Endings that tell apart the column sets of several chains on one line.
    chains: tuple[str, ...] = ("",)
    # Gives the fields that a producer writes above the header, such as the species.
    read_preamble: Callable[[list[str]], Mapping[str, str]] | None = None
    # For formats that a list of columns cannot describe: replaces ``signature``, and renames the header.
    recognise: Callable[[list[str]], list[str] | None] | None = None
    # A V x J count table has tallies and no clones.
    is_count_table: bool = False

    def header_of(self, names: list[str]) -> Header | None:
        """Return the header if it is this format's."""
        if self.recognise and (renamed := self.recognise(names)):
            return Header(renamed)
        header = _parsed(tuple(names))
        is_match = self.signature and all(map(header.has, self.signature)) and not header.has(self.unless)
        return header if is_match else None


@lru_cache(maxsize=64)
def _parsed(names: tuple[str, ...]) -> Header:
    return Header(names)
