"""AIRR Rearrangement tables."""

from airrhouse.loaders.format import FIELDS, Format

AIRR = Format(
    name="airr",
    # A file with only a CDR3 is recognised so that it can be told what it lacks.
    signature=("v_call", "j_call", "junction|junction_aa|cdr3_aa"),
    columns={
        **{name: name for name in FIELDS},
        # Tables that began as Change-O's often keep some of its names.
        "productive": "productive|functional",
        "c_call": "c_call|isotype",
        "clone_id": "clone_id|clone",
    },
)

# Parse Biosciences calls its table AIRR, but names cells and counts its own way, and its CDR3 is the junction.
EVERCODE = Format(
    name="evercode",
    signature=("v_call", "j_call", "cell_barcode", "transcript_count", "cdr3|cdr3_aa"),
    columns={
        **AIRR.columns,
        "junction": "junction|cdr3",
        "junction_aa": "junction_aa|cdr3_aa",
        "cell_id": "cell_barcode",
        "umi_count": "transcript_count",
        "consensus_count": "read_count",
    },
)
