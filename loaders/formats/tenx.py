"""Cell Ranger's contig annotations: one row per contig of a cell."""

from airrhouse.loaders.format import Format

TENX = Format(
    name="10x",
    signature=("barcode", "contig_id|raw_clonotype_id|v_gene", "cdr3_nt|cdr3"),
    columns={
        "sequence_id": "contig_id",
        # Its CDR3 keeps both anchor residues, which AIRR calls the junction.
        "junction": "cdr3_nt",
        "junction_aa": "cdr3",
        **{f"{segment}_call": f"{segment}_gene" for segment in "vdjc"},
        "locus": "chain",
        "productive": "productive",
        "is_cell": "is_cell",
        "high_confidence": "high_confidence",
        "cell_id": "barcode",
        "clone_id": "raw_clonotype_id",
        # These count transcripts within one cell, never the size of a clone.
        "umi_count": "umis",
        "consensus_count": "reads",
    },
)
