"""TRUST4's report."""

import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.loaders.format import Fields, Format
from airrhouse.loaders.values import null_unless


def words_to_verdict(fields: Fields) -> Fields:
    """Turn the words that stand in for a junction into a verdict: in upper case, PARTIAL would pass for a peptide."""
    if "junction_aa" in fields:
        is_word = pc.is_in(pc.ascii_lower(fields["junction_aa"]), pa.array(["partial", "out_of_frame"]))
        fields["productive"] = pc.if_else(is_word, "F", fields.get("productive", pa.scalar(None, pa.string())))
        fields["junction_aa"] = null_unless(pc.invert(is_word), fields["junction_aa"])
    return fields


TRUST4 = Format(
    name="trust4",
    signature=("#count", "CDR3nt", "CDR3aa", "cid"),
    columns={
        "sequence_id": "cid",
        "junction": "CDR3nt",
        "junction_aa": "CDR3aa",
        **{f"{segment}_call": segment.upper() for segment in "vdjc"},
        "duplicate_count": "#count",
    },
    null_values=frozenset({".", "*"}),
    derive=words_to_verdict,
)
