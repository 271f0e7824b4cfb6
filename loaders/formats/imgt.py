"""IMGT/HighV-QUEST result tables. The summary lacks the nucleotide junction, which a companion table supplies."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.loaders.format import Fields, Format
from airrhouse.loaders.values import null_unless

_TABLE_NAME = re.compile(
    r"(?:^|[\W_])(\d{1,2})_(?:Summary|IMGT.gapped|Nt.sequences|AA.sequences|Junction|V.REGION|Parameters|scFv)", re.I
)
# By number: 1_Summary, 3_Nt-sequences, 6_Junction, 2_IMGT-gapped-nt-sequences, and the two amino-acid tables.
MAIN_TABLES = (1, 3, 6, 2, 5, 4)
JUNCTION_TABLES = (3, 6, 2)


def table_number(name: str) -> int | None:
    match = _TABLE_NAME.search(name)
    return int(match.group(1)) if match else None


def result_name(name: str) -> str:
    """Return what a table's file name adds to IMGT's own, which tells results in one folder apart.

    >>> [result_name(name) for name in ("1_Summary.txt", "1_Summary_p7_0915.txt", "p7_3_Nt-sequences.txt.gz")]
    ['', 'p7_0915', 'p7']
    """
    own = r"\d{1,2}_(Summary|Junction|Parameters|scFv|(IMGT.gapped.)?(nt|AA).sequences|V.REGION(-[a-z]+)+)"
    return re.sub(rf"{own}|\.(txt|tsv|csv)(\.\w+)?$", "", name, flags=re.I).strip("_-. ")


def _verdict(functionality: str) -> bool:
    # A prefix test: most rows can be "productive (see comment)", and "unproductive" contains the word too.
    return functionality.lower().startswith("productive")


def _derive(fields: Fields) -> Fields:
    if "junction_aa" in fields:
        fields["junction_aa"] = pc.replace_substring_regex(fields["junction_aa"], r"\s.*", "")
    elif "junction" in fields:
        # The amino-acid tables also call their column JUNCTION.
        is_peptide = pc.match_substring_regex(fields["junction"], "[EFILPQ*#]")
        fields["junction_aa"] = null_unless(is_peptide, fields["junction"])
        fields["junction"] = null_unless(pc.invert(is_peptide), fields["junction"])
    if "frameshifted" in fields:
        # 6_Junction's plain translation of an out-of-frame row looks clean.
        fields["junction_aa"] = pc.coalesce(
            fields["frameshifted"], fields.get("junction_aa", pa.scalar(None, "string"))
        )
    return fields


IMGT = Format(
    name="imgt",
    signature=("Sequence ID", "V-GENE and allele"),
    columns={
        "sequence_number": "Sequence number",
        "sequence_id": "Sequence ID",
        "productive": "V-DOMAIN Functionality|Functionality",
        "v_call": "V-GENE and allele",
        "d_call": "D-GENE and allele",
        "j_call": "J-GENE and allele",
        "junction": "JUNCTION",
        "junction_aa": "AA JUNCTION|JUNCTION (AA)",
        "frameshifted": "JUNCTION (AA) (with frameshift)",
        "v_identity": "V-REGION identity %",
    },
    verdict=_verdict,
    derive=_derive,
    # A "No results" row stops after its verdict.
    pads_short_rows=True,
)
