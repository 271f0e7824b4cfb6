"""Adaptive immunoSEQ exports, in both the snake_case layout and the camelCase one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from airrhouse.loaders.format import COUNT_FIELDS, Fields, Format
from airrhouse.loaders.values import Coded, null_unless, substrings, without_nulls

_FRAMES = {"in": True, "out": False, "stop": False}
# The earliest exports spell these out.
_FRAMES |= {"productive": True, "out of frame": False, "has stop": False}


def _verdict(frame: str) -> bool:
    if frame.lower() not in _FRAMES:
        raise ValueError("expected In, Out or Stop")
    return _FRAMES[frame.lower()]


def _positions(column: pa.StringArray) -> NDArray[np.int64]:
    """Read lengths and indices; anything else is -1, as Adaptive itself writes a missing one."""
    coded = Coded.of(column).map(lambda text: text.removesuffix(".0"))
    return np.array([int(text) if text and text.isdecimal() and len(text) < 9 else -1 for text in coded.values]).take(
        coded.codes
    )


def _call(fields: Fields, segment: str) -> pa.StringArray | None:
    """Take the gene, else its tied candidates, else the family. A fifth of rows can have only candidates."""
    parts = [fields.pop(f"{segment}_{part}", None) for part in ("gene", "ties", "resolved", "family")]
    gene, ties, resolved, family = parts
    if gene is not None:
        gene = null_unless(pc.invert(pc.ends_with(gene, "-X")), gene)
        if resolved is not None:
            # Only the resolved call has the allele.
            gene = pc.if_else(
                pc.greater(pc.binary_length(resolved), pc.binary_length(gene)).fill_null(False), resolved, gene
            )
    candidates = [each for each in (gene, ties, resolved, family) if each is not None]
    return pc.coalesce(*candidates) if candidates else None


def _derive(fields: Fields) -> Fields:
    for name in fields.keys() & COUNT_FIELDS:
        fields[name] = without_nulls(fields[name], frozenset({"-1"}))
    for segment in "vdj":
        if (call := _call(fields, segment)) is not None:
            fields.setdefault(f"{segment}_call", call)
    if (identity := fields.pop("identity", None)) is not None and not {"v_call", "j_call"} <= fields.keys():
        genes = pc.extract_regex(identity, r"\+(?P<v_call>[^+]+)\+(?P<j_call>[^+]+)$")
        fields = {name: pc.struct_field(genes, name) for name in ("v_call", "j_call")} | fields
    read, start, length = (fields.pop(name, None) for name in ("read", "start", "length"))
    if read is not None and start is not None and "junction" not in fields:
        if length is not None:
            fields["junction"] = substrings(read, _positions(start), _positions(length))
        elif "junction_aa" in fields:
            residues = pc.binary_length(fields["junction_aa"]).fill_null(0).to_numpy()
            fields["junction"] = substrings(read, _positions(start), 3 * residues)
    if (given := fields.pop("given_junction", None)) is not None:
        fields["junction"] = pc.coalesce(fields.get("junction", given), given)
    return fields


def _gene_columns(segment: str) -> dict[str, str]:
    return {
        f"{segment}_gene": f"{segment}_gene|{segment}GeneName",
        f"{segment}_ties": f"{segment}_gene_ties|{segment}GeneNameTies|{segment}Ties",
        f"{segment}_resolved": f"{segment}_resolved|{segment}MaxResolved",
        f"{segment}_family": f"{segment}_family|{segment}FamilyName",
    }


IMMUNOSEQ = Format(
    name="immunoseq",
    signature=(
        "amino_acid|cdr3_amino_acid",
        "rearrangement|nucleotide|frame_type|sequenceStatus|v_resolved|vMaxResolved|bio_identity",
    ),
    columns={
        "read": "rearrangement|nucleotide",
        "start": "v_index",
        "length": "cdr3_length",
        "given_junction": "cdr3_rearrangement",
        "junction_aa": "amino_acid|cdr3_amino_acid",
        "identity": "bio_identity",
        "productive": "frame_type|sequenceStatus",
        "umi_count": "templates|count (templates)",
        "duplicate_count": "reads|seq_reads|count (reads)|count (templates/reads)|count",
        "locus": "locus",
        "species": "species",
        **_gene_columns("v"),
        **_gene_columns("d"),
        **_gene_columns("j"),
    },
    units={
        **dict.fromkeys(("templates", "count (templates)"), "templates"),
        **dict.fromkeys(("count (templates/reads)", "count"), "templates_or_reads"),
    },
    null_values=frozenset({"no data", "unknown", "unresolved", "(undefined)"}),
    verdict=_verdict,
    derive=_derive,
)
