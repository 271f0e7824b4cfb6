"""One batch of rows with typed fields, before anything that depends on the rest of the file is decided."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from airrhouse.loaders.format import CALL_FIELDS, CELL_FLAGS, COUNT_FIELDS, SAMPLE_FIELDS, Fields
from airrhouse.loaders.junctions import upper_case, with_translations
from airrhouse.loaders.layout import CHOSEN_COUNT, POOLED, Layout
from airrhouse.loaders.tables import BadRow, Cells
from airrhouse.loaders.values import (
    NULL_SPELLINGS,
    Coded,
    Mask,
    as_mask,
    parse_boolean,
    parse_count,
    parse_identity,
    trimmed,
)

# The field that holds counts found in sequence ids.
ID_COUNT = "id_count"
_COUNT_IN_ID = r"(?i)(?:^|[|;_ ])(?:DUPCOUNT|size)=(?P<value>\d{1,12})(?:$|[|;_ ])"
_REPEATING_FIELDS = (*SAMPLE_FIELDS, POOLED, "locus", "species", "data_processing_id")


@dataclass
class Rows:
    lines: NDArray[np.int64]
    # Fields as written, and typed fields whose values repeat. A field with no values is absent.
    text: dict[str, pa.StringArray]
    coded: dict[str, Coded]
    kept: dict[str, pa.StringArray]
    bad_rows: list[BadRow] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def is_clean(self) -> Mask:
        """Whether each amino-acid junction is there and is letters only."""
        return as_mask(pc.ascii_is_alpha(self.text.get("junction_aa", pa.nulls(len(self), pa.string()))))

    def get(self, name: str) -> Coded:
        return self.coded.get(name) or Coded.constant(None, len(self))

    def without(self, is_bad: Mask, bad_rows: list[BadRow]) -> "Rows":
        keep = ~is_bad
        return replace(
            self,
            lines=self.lines[keep],
            text={name: column.filter(keep) for name, column in self.text.items()},
            coded={name: column.filter(keep) for name, column in self.coded.items()},
            kept={name: column.filter(keep) for name, column in self.kept.items()},
            bad_rows=sorted(self.bad_rows + bad_rows),
        )


def nulls_of(layout: Layout) -> frozenset[str]:
    return NULL_SPELLINGS | layout.format.null_values


def annotation(sequence_ids: pa.StringArray, key: str) -> pa.StringArray:
    """Return the values of ``KEY=value`` annotations, as pRESTO and USEARCH write them into sequence ids."""
    return _extract(sequence_ids, rf"(?i)(?:^|[|; ]){re.escape(key)}=(?P<value>[^|; ]+)")


def _extract(texts: pa.StringArray, pattern: str) -> pa.StringArray:
    return pc.struct_field(pc.extract_regex(texts, pattern), "value")


def fields_of(cells: Cells, layout: Layout) -> Iterator[Fields]:
    """Yield the text of each field, once for each chain that a line holds."""
    nulls = nulls_of(layout)
    for chain in layout.chains:
        fields = {name: trimmed(cells.columns[position], nulls) for name, position in chain.items()}
        fields |= {name: annotation(fields["sequence_id"], key) for name, key in layout.annotated.items()}
        fields |= {name: pa.repeat(value, len(cells.lines)) for name, value in layout.constants.items()}
        if len(layout.chains) > 1:
            fields.setdefault("cell_id", pa.array(cells.lines).cast(pa.string()))
        yield layout.format.derive(fields) if layout.format.derive else fields


def typed_rows(fields: Fields, cells: Cells, layout: Layout) -> Rows:
    """Type the fields. A row with a value that cannot be typed moves to ``bad_rows``."""
    kept = {name: trimmed(cells.columns[position], NULL_SPELLINGS) for name, position in layout.kept.items()}
    if (ids := fields.get("sequence_id")) is not None:
        kept |= {key: annotation(ids, key) for key in layout.kept_annotations}
        if len(ids) and re.search(_COUNT_IN_ID, ids[0].as_py() or ""):
            fields[ID_COUNT] = _extract(ids, _COUNT_IN_ID)
    absent = pa.nulls(len(cells.lines), pa.string())
    fields["junction"] = upper_case(fields.get("junction", absent))
    fields["junction_aa"] = with_translations(upper_case(fields.get("junction_aa", absent)), fields["junction"])
    fields = {name: column for name, column in fields.items() if column.null_count < len(column)}

    parsers: dict[str, Callable[[str], Any]] = {"productive": layout.format.verdict, "v_identity": parse_identity}
    parsers |= dict.fromkeys(CELL_FLAGS, parse_boolean)
    parsers |= dict.fromkeys((*COUNT_FIELDS, ID_COUNT, CHOSEN_COUNT), parse_count)
    if layout.counts_cells_by_choice:
        del parsers[CHOSEN_COUNT]
    coded = {name: Coded.of(fields.pop(name)) for name in (*_REPEATING_FIELDS, *parsers) if name in fields}
    for name in fields.keys() & CALL_FIELDS:
        fields[name] = pc.dictionary_encode(fields[name])
        coded[name] = _without_scores(fields[name])
    faults: dict[int, str] = {}
    for name in parsers.keys() & coded.keys():
        coded[name] = _parse(coded[name], parsers[name], layout.column_name(name), faults)
    if "v_call" in coded and (heading := layout.column_name("v_call")) in coded["v_call"].values:
        repeats = np.flatnonzero(coded["v_call"].equals(heading)).tolist()
        faults |= dict.fromkeys(repeats, "repeats the header, as when files are joined")
    rows = Rows(cells.lines, fields, coded, {name: each for name, each in kept.items() if each.null_count < len(each)})
    return reject(rows, faults, cells) if faults else rows


def _without_scores(calls: pa.DictionaryArray) -> Coded:
    """Drop MiXCR's alignment scores, which make nearly every call distinct."""
    if not calls.dictionary[0].as_py().endswith(")"):
        return Coded.from_dictionary(calls)
    bare = pc.dictionary_encode(pc.replace_substring_regex(calls.dictionary, r"\([\d.,E-]+\)", ""))
    return Coded.from_dictionary(bare.take(calls.indices))


def _parse(column: Coded, parser: Callable[[str], Any], name: str, faults: dict[int, str]) -> Coded:
    reasons: dict[str, str] = {}

    def attempt(text: str) -> Any:
        try:
            return parser(text)
        except ValueError as error:
            reasons[text] = f'has {name} "{text[:80]}"; {error}'
            return None

    parsed = column.map(attempt)
    if reasons:
        for row in np.flatnonzero(column.where(reasons.__contains__)).tolist():
            faults[row] = min(faults.get(row, "~"), reasons[column.values[column.codes[row]]])
    return parsed


def reject(rows: Rows, faults: dict[int, str], cells: Cells) -> Rows:
    """Move rows, given by position with the reason, to ``bad_rows``."""
    is_bad = np.zeros(len(rows), bool)
    is_bad[list(faults)] = True
    lines = rows.lines[list(faults)]
    in_cells = np.searchsorted(cells.lines, lines)
    texts = zip(*(column.take(in_cells).fill_null("").to_pylist() for column in cells.columns.values()), strict=True)
    details = zip(lines.tolist(), faults.values(), texts, strict=True)
    return rows.without(is_bad, [BadRow(line, reason, "\t".join(text)) for line, reason, text in details])
