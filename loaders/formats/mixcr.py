"""MiXCR exports of clones or alignments, from 1.x to 4.x. Users choose the columns."""

from airrhouse.loaders.format import Format


def _hits(segment: str) -> str:
    spellings = ("all{}HitsWithScore", "all{}Hits", "best{}Hit", "all{}Genes", "best{}Gene")
    return "|".join(spelling.format(segment) for spelling in spellings)


MIXCR = Format(
    name="mixcr",
    signature=(_hits("V"), _hits("J")),
    columns={
        # Its CDR3 keeps both anchor residues, which AIRR calls the junction.
        "junction": "nSeqCDR3|nSeqImputedCDR3",
        "junction_aa": "aaSeqCDR3|aaSeqImputedCDR3",
        **{f"{segment.lower()}_call": _hits(segment) for segment in "VDJC"},
        "productive": "isProductiveCDR3",
        "umi_count": "uniqueMoleculeCount|uniqueUMICount|uniqueTagCountMolecule|uniqueTagCountUMI",
        "duplicate_count": "readCount|cloneCount",
        "cell_id": "tagValueCELL|cellId|cellGroup",
        "clone_id": "cloneId",
        "sequence_id": "readId",
        "v_identity": "vBestIdentityPercent",
    },
    null_values=frozenset({"region_not_covered"}),
)
