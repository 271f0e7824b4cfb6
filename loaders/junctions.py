"""Junction sequences: letter case, and translation where a file gives nucleotides only."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from airrhouse.loaders.values import null_unless, text_bytes, without_nulls

_BASES = "TCAG"
_STANDARD_CODE = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
_UNCERTAIN, _INVALID = 4, 5
_NO_SEQUENCE = frozenset({"NONE", "NULL", "NAN", "MISSING", "UNKNOWN", "UNDEFINED", "UNRESOLVED"})


def _base_codes() -> NDArray[np.uint8]:
    codes = np.full(256, _INVALID, np.uint8)
    codes[list(b"NRYSWKMBDHV.-")] = _UNCERTAIN
    codes[list(_BASES.encode())] = range(4)
    codes[ord("U")] = codes[ord("T")]
    return codes


def _residues() -> NDArray[np.uint8]:
    residues = np.full((6, 6, 6), ord("?"), np.uint8)
    residues[:_INVALID, :_INVALID, :_INVALID] = ord("X")
    for codon, residue in zip(itertools.product(range(4), repeat=3), _STANDARD_CODE, strict=True):
        residues[codon] = ord(residue)
    return residues.ravel()


_BASE_CODES, _RESIDUES = _base_codes(), _residues()


def upper_case(sequences: pa.StringArray) -> pa.StringArray:
    """Put sequences in upper case, in which a word that stands for a missing one would pass for a peptide."""
    if text_bytes(sequences).max(initial=0) < ord("a"):
        return sequences
    return without_nulls(pc.ascii_upper(sequences), _NO_SEQUENCE)


def translate(junctions: pa.StringArray) -> pa.StringArray:
    """Translate upper-case junctions. Out of frame is null, an uncertain codon X, and a codon of non-bases ``?``.

    >>> translate(pa.array(["TGTGCNTGA", "TGTG", None])).to_pylist()
    ['CX*', None, None]
    """
    lengths = pc.binary_length(junctions).fill_null(0).to_numpy()
    in_frame = pa.array((lengths > 0) & (lengths % 3 == 0))
    whole_codons = pc.if_else(in_frame, junctions, "")
    offsets = np.frombuffer(whole_codons.buffers()[1], np.int32)[: len(junctions) + 1]
    bases = _BASE_CODES.take(text_bytes(whole_codons)[: offsets[-1]])
    residues = _RESIDUES.take(bases[0::3] * 36 + bases[1::3] * 6 + bases[2::3])
    translated = pa.StringArray.from_buffers(len(junctions), pa.py_buffer(offsets // 3), pa.py_buffer(residues))
    return null_unless(in_frame, translated)


def with_translations(amino_acids: pa.StringArray, nucleotides: pa.StringArray) -> pa.StringArray:
    """Fill each missing amino-acid junction from its nucleotides."""
    if amino_acids.null_count == 0 or nucleotides.null_count == len(nucleotides):
        return amino_acids
    missing = amino_acids.is_null()
    return pc.replace_with_mask(amino_acids, missing, translate(nucleotides.filter(missing)))
