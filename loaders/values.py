"""Cells as people and pipelines spell them, and how to convert a column once for each distinct value."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from airrhouse.loaders.limits import MAX_COUNT

Mask = NDArray[np.bool_]

NULL_SPELLINGS = frozenset({"", "NA", "N/A", "#N/A", "<NA>", "na", "n/a", "NaN", "nan", "null", "NULL", "None"})
# Excel saves booleans in its own language.
_BOOLEANS = dict.fromkeys(("t", "true", "1", "1.0", "y", "yes", "wahr", "vrai", "verdadero"), True)
_BOOLEANS |= dict.fromkeys(("f", "false", "0", "0.0", "n", "no", "falsch", "faux", "falso"), False)
_NUMBER = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,' \u00a0\u202f]\d{3})+(\.0+)?", re.ASCII)


@lru_cache(maxsize=1 << 12)
def header_key(name: str) -> str:
    """Return what two spellings of one column name have in common.

    >>> header_key(" V-GENE and allele") == header_key("v.gene.and.allele")
    True
    """
    return re.sub(r"[\W_]+", "", name.casefold())


def parse_boolean(text: str) -> bool:
    try:
        return _BOOLEANS[text.lower()]
    except KeyError:
        raise ValueError("expected T or F") from None


def parse_verdict(text: str) -> bool:
    """Read a boolean, or the words that tables made from IMGT's results keep in its place."""
    words = re.match(r"(un|non)?(productive|functional)", header_key(text))
    return not words.group(1) if words else parse_boolean(text)


@lru_cache(maxsize=1 << 16)
def parse_count(text: str) -> int:
    """Read a count exactly: never by rounding, and never by guessing what a separator means.

    >>> [parse_count(text) for text in ("14", "14.0", "1e+05", "1,234")]
    [14, 14, 100000, 1234]
    """
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise ValueError("the point may mark thousands or decimals, so write the count without it")
    if _GROUPED_THOUSANDS.fullmatch(text):
        text = re.sub(r"[^\d.]", "", text)
    count = Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
    if count is None or count != count.to_integral_value():
        raise ValueError("counts are whole numbers, zero or more")
    if count > MAX_COUNT:
        raise ValueError(f"counts go up to {MAX_COUNT:,}")
    return int(count)


@lru_cache(maxsize=1 << 16)
def parse_identity(text: str) -> float | None:
    """Read an identity as a fraction. No aligner reports 1% or less, so anything above 1 is a percentage."""
    if text in ("-", "."):
        return None
    number = text.removesuffix("%").strip()
    if not _NUMBER.fullmatch(number) or (value := float(number.replace(",", "."))) > 100:
        raise ValueError("an identity is a fraction or a percentage")
    return value / 100 if value > 1 else value


class Coded:
    """A column as its distinct values and, for each row, the index of its value. Null is one of the values."""

    def __init__(self, values: list[Any], codes: NDArray[np.int32]) -> None:
        self.values = values
        self.codes = codes

    @classmethod
    def of(cls, column: pa.Array) -> "Coded":
        return cls.from_dictionary(pc.dictionary_encode(column))

    @classmethod
    def from_dictionary(cls, encoded: pa.DictionaryArray) -> "Coded":
        values, codes = encoded.dictionary.to_pylist(), encoded.indices
        if codes.null_count:
            return cls([*values, None], codes.fill_null(len(values)).to_numpy())
        return cls(values, codes.to_numpy())

    @classmethod
    def constant(cls, value: Any, rows: int) -> "Coded":
        return cls([value], np.zeros(rows, np.int32))

    def map(self, convert: Callable[[Any], Any]) -> "Coded":
        """Convert each value that is not null."""
        return Coded([None if value is None else convert(value) for value in self.values], self.codes)

    def where(self, test: Callable[[Any], object]) -> Mask:
        passes = [bool(test(value)) for value in self.values]
        if all(passes) or not any(passes):
            return np.full(len(self.codes), any(passes))
        return np.array(passes).take(self.codes)

    def equals(self, wanted: Any) -> Mask:
        return self.where(lambda value: value == wanted)

    def otherwise(self, other: "Coded") -> "Coded":
        """Fill null rows from another column."""
        if None not in self.values:
            return self
        missing = self.equals(None)
        return Coded(self.values + other.values, np.where(missing, other.codes + len(self.values), self.codes))

    def paired_with(self, other: "Coded") -> "Coded":
        """Return a column of (this value, that value), whose values are only the pairs that occur."""
        width = len(other.values)
        pairs = Coded.of(pa.array(self.codes.astype(np.int64) * width + other.codes))
        return Coded([(self.values[pair // width], other.values[pair % width]) for pair in pairs.values], pairs.codes)

    def filter(self, keep: Mask) -> "Coded":
        used, codes = np.unique(self.codes[keep], return_inverse=True)
        return Coded([self.values[index] for index in used], codes.astype(np.int32))

    def to_arrow(self, kind: pa.DataType) -> pa.Array:
        return pa.array(self.values, kind).take(self.codes)

    def to_dictionary(self) -> pa.DictionaryArray:
        missing = self.equals(None) if None in self.values else None
        texts = pa.array([value or "" for value in self.values], pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(self.codes, mask=missing), texts, safe=False)


def text_bytes(column: pa.StringArray) -> NDArray[np.uint8]:
    """Return the bytes behind a text column, to check all of it in one pass."""
    return np.frombuffer(column.buffers()[2] or b"", np.uint8)


def null_unless(keep: pa.Array, column: pa.Array) -> pa.Array:
    return pc.if_else(keep, column, pa.scalar(None, column.type))


def without_nulls(column: pa.StringArray, spellings: frozenset[str]) -> pa.StringArray:
    """Make a real null of each cell that spells one."""
    is_null = pc.is_in(column, _as_array(spellings))
    return null_unless(pc.invert(is_null), column) if is_null.true_count else column


@cache
def _as_array(texts: frozenset[str]) -> pa.StringArray:
    return pa.array(sorted(texts))


def as_mask(flags: pa.Array) -> Mask:
    """Turn Arrow booleans into numpy's, with null as False."""
    mask: Mask = (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)
    return mask


def substrings(texts: pa.StringArray, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> pa.StringArray:
    """Cut each ASCII text at its own place. A piece that is empty, or does not lie inside its text, is null.

    >>> substrings(pa.array(["ACGT", "AC", None]), np.array([1, 1, 0]), np.array([2, 2, 1])).to_pylist()
    ['CG', None, None]
    """
    bounds = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset : texts.offset + len(texts) + 1]
    fits = (starts >= 0) & (lengths > 0) & (starts + lengths <= np.diff(bounds)) & as_mask(pc.string_is_ascii(texts))
    first = bounds[:-1] + starts * fits
    # Seen through these offsets, the bytes are a piece, a gap, a piece, a gap, and so on.
    offsets = np.append(np.column_stack([first, first + lengths * fits]), bounds[-1]).astype(np.int32)
    pieces = pa.StringArray.from_buffers(2 * len(texts), pa.py_buffer(offsets), pa.py_buffer(text_bytes(texts)))
    return pieces.take(pa.array(2 * np.arange(len(texts)), mask=~fits))


def trimmed(column: pa.StringArray, nulls: frozenset[str]) -> pa.StringArray:
    """Strip the spaces that hand-edited cells pick up."""
    content = text_bytes(column)
    if not len(content) or (content.min() > ord(" ") and content.max() < 0x80):
        return column
    return without_nulls(pc.utf8_trim_whitespace(column), nulls)
