"""Tables that immunarch's repSave writes."""

import pyarrow.compute as pc

from airrhouse.errors import InputError
from airrhouse.loaders.format import Fields, Format
from airrhouse.loaders.formats.trust4 import words_to_verdict


def _derive(fields: Fields) -> Fields:
    if "junction_aa" in fields and pc.match_substring(fields["junction_aa"], ";").true_count:
        raise InputError(
            "its CDR3.aa joins several chains with semicolons, and loci are never pooled. "
            "Load the contig annotations that it was made from."
        )
    return words_to_verdict(fields)


IMMUNARCH = Format(
    name="immunarch",
    signature=("Clones", "CDR3.nt|CDR3.aa", "V.name"),
    columns={
        "junction": "CDR3.nt",
        "junction_aa": "CDR3.aa",
        **{f"{segment}_call": f"{segment.upper()}.name" for segment in "vdjc"},
        "duplicate_count": "Clones",
    },
    null_values=frozenset({"."}),
    derive=_derive,
)
