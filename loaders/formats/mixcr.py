"""MiXCR exports of clones or alignments, from 1.x to 4.x. Users choose the columns."""

import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.loaders.format import Fields, Format
from airrhouse.loaders.values import null_unless

# Split-pool kits and plates name a cell by several tags.
_CELL_TAGS = ("1", "2", "3", "4", "0ROW", "0COL", "1ROW", "2COLUMN", "3PLATE")


def _hits(segment: str) -> str:
    spellings = (
        "all{}HitsWithScore",
        "all{}Hits",
        "best{}Hit",
        "all{}Genes",
        "best{}Gene",
        "all{}Families",
        "best{}Family",
    )
    return "|".join(spelling.format(segment) for spelling in spellings)


def _derive(fields: Fields) -> Fields:
    if (group := fields.pop("cell_group", None)) is not None:
        fields.setdefault("is_contamination", pc.equal(group, "contamination").cast(pa.string()))
    tags = [fields.pop(name) for name in sorted(fields) if name.startswith("cell_tag")]
    if "cell_id" not in fields or (group is not None and fields["cell_id"].equals(group)):
        # A group can hold many cells, so tags go first.
        if tags:
            fields["cell_id"] = pc.binary_join_element_wise(*tags, "-")
        elif group is not None:
            fields["cell_id"] = null_unless(pc.not_equal(group, "undefined"), group)
    if "duplicate_count" in fields and (
        better := [fields[name] for name in ("cell_id", "umi_count") if name in fields]
    ):
        # Reads that several contigs share are split between them. That matters only where reads are the abundance.
        is_split = pc.match_substring_regex(fields["duplicate_count"], r"^\d+\.\d*[1-9]\d*$")
        is_unused = pc.and_(is_split, pc.coalesce(*better).is_valid())
        fields["duplicate_count"] = null_unless(pc.invert(is_unused), fields["duplicate_count"])
    return fields


MIXCR = Format(
    name="mixcr",
    signature=(_hits("V"), _hits("J")),
    columns={
        # Its CDR3 keeps both anchor residues, which AIRR calls the junction.
        "junction": "nSeqCDR3|nSeqImputedCDR3|nSeqCDR3Imputed",
        "junction_aa": "aaSeqCDR3|aaSeqImputedCDR3|aaSeqCDR3Imputed",
        **{f"{segment.lower()}_call": _hits(segment) for segment in "VDJC"},
        "productive": "isProductiveCDR3",
        "umi_count": "uniqueMoleculeCount|uniqueUMICount|uniqueTagCountMolecule|uniqueTagCountUMI",
        "duplicate_count": "readCount|cloneCount",
        "cell_id": "tagValueCELL|cellId|cellGroup",
        **{f"cell_tag{tag}": f"tagValueCELL{tag}" for tag in _CELL_TAGS},
        "cell_group": "cellGroup",
        "clone_id": "cloneId",
        "sequence_id": "readId",
        "v_identity": "vBestIdentityPercent",
    },
    null_values=frozenset({"region_not_covered"}),
    derive=_derive,
)
