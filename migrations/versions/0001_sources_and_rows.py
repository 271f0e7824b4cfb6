"""Sources, samples, rows, summaries and the list of analyses."""

import sqlalchemy as sa
from alembic import op

from airrhouse.migrations import types

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "added_gene_groups",
        sa.Column("species", sa.String()),
        sa.Column("genes", sa.ARRAY(sa.String())),
    )
    op.create_table(
        "analyses",
        sa.Column("analysis", sa.String()),
        sa.Column("kind", sa.String()),
        sa.Column("parameters", sa.String()),
        sa.Column("seed", sa.BigInteger()),
        sa.Column("version", sa.String()),
        sa.Column("created_at", sa.DateTime()),
        sa.Column("selection", sa.String()),
        sa.Column("selection_version", sa.String()),
        sa.Column("gene_groups_version", sa.String()),
        sa.Column("based_on", sa.String()),
        sa.Column("based_on_created_at", sa.DateTime()),
        sa.Column("analysed_locus", sa.String()),
        sa.Column("depth", sa.BigInteger()),
        sa.Column("sample_count", sa.BigInteger()),
        sa.Column("notes", sa.ARRAY(sa.String())),
        sa.Column("is_stale", sa.Boolean()),
    )
    op.create_table(
        "analysis_samples",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("is_included", sa.Boolean()),
        sa.Column("reason", sa.String()),
        sa.Column("pool_study_id", sa.String()),
        sa.Column("pool_sample_id", sa.String()),
    )
    op.create_table(
        "clone_spectra",
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("clone_size", sa.BigInteger()),
        sa.Column("clone_count", sa.BigInteger()),
    )
    op.create_table(
        "detailed_rows",
        sa.Column("load_id", sa.Integer()),
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("source_row", sa.BigInteger()),
        sa.Column("v_call", sa.String()),
        sa.Column("j_call", sa.String()),
        sa.Column("pair_key", sa.Integer()),
        sa.Column("is_ambiguous", sa.Boolean()),
        sa.Column("sequence_id", types.UniqueText()),
        sa.Column("d_call", sa.String()),
        sa.Column("junction", types.UniqueText()),
        sa.Column("junction_aa", types.UniqueText()),
        sa.Column("productive", sa.Boolean()),
        sa.Column("abundance", sa.BigInteger()),
        sa.Column("not_counted_reason", sa.String()),
        sa.Column("c_call", sa.String()),
        sa.Column("isotype", sa.String()),
        sa.Column("umi_count", sa.BigInteger()),
        sa.Column("duplicate_count", sa.BigInteger()),
        sa.Column("consensus_count", sa.BigInteger()),
        sa.Column("cell_id", sa.String()),
        sa.Column("clone_id", sa.String()),
        sa.Column("v_identity", sa.Double()),
    )
    op.create_table(
        "diversity_profiles",
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("alpha", sa.Double()),
        sa.Column("diversity", sa.Double()),
        sa.Column("evenness", sa.Double()),
    )
    op.create_table(
        "gene_pairs",
        sa.Column("pair_key", sa.Integer()),
        sa.Column("v_gene", sa.String()),
        sa.Column("j_gene", sa.String()),
    )
    op.create_table(
        "ingest_runs",
        sa.Column("run_id", sa.Integer()),
        sa.Column("started_at", sa.DateTime()),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("version", sa.String()),
        sa.Column("paths", sa.ARRAY(sa.String())),
        sa.Column("options", sa.String()),
        sa.Column("files_loaded", sa.BigInteger()),
        sa.Column("files_unchanged", sa.BigInteger()),
        sa.Column("files_skipped", sa.BigInteger()),
        sa.Column("files_refused", sa.BigInteger()),
    )
    op.create_table(
        "kept_columns",
        sa.Column("name", sa.String()),
        sa.Column("stored_as", sa.String()),
        sa.Column("sql_type", sa.String()),
        sa.Column("position", sa.Integer()),
    )
    op.create_table(
        "load_samples",
        sa.Column("load_id", sa.Integer()),
        sa.Column("source_sample", sa.String()),
        sa.Column("claimed_study", sa.String()),
        sa.Column("claimed_sample", sa.String()),
        sa.Column("sample_key", sa.Integer()),
        sa.Column("loci", sa.ARRAY(sa.String())),
        sa.Column("counted_loci", sa.ARRAY(sa.String())),
    )
    op.create_table(
        "loads",
        sa.Column("load_id", sa.Integer()),
        sa.Column("path", sa.String()),
        sa.Column("stamp", sa.String()),
        sa.Column("checksum", sa.String()),
        sa.Column("format", sa.String()),
        sa.Column("options", sa.String()),
        sa.Column("count_column", sa.String()),
        sa.Column("count_unit", sa.String()),
        sa.Column("species", sa.String()),
        sa.Column("species_basis", sa.String()),
        sa.Column("rows_read", sa.BigInteger()),
        sa.Column("rows_rejected", sa.BigInteger()),
        sa.Column("rows_removed", sa.BigInteger()),
        sa.Column("columns_left", sa.ARRAY(sa.String())),
        sa.Column("unknown_genes", sa.ARRAY(sa.String())),
        sa.Column("rules_version", sa.Integer()),
        sa.Column("run_id", sa.Integer()),
    )
    op.create_table(
        "metadata_fields",
        sa.Column("field", sa.String()),
        sa.Column("sql_type", sa.String()),
        sa.Column("position", sa.Integer()),
    )
    op.create_table(
        "owned_objects",
        sa.Column("name", sa.String()),
        sa.Column("kind", sa.String()),
    )
    op.create_table(
        "plain_rows",
        sa.Column("load_id", sa.Integer()),
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("source_row", sa.BigInteger()),
        sa.Column("v_call", sa.String()),
        sa.Column("j_call", sa.String()),
        sa.Column("pair_key", sa.Integer()),
        sa.Column("is_ambiguous", sa.Boolean()),
        sa.Column("sequence_id", types.UniqueText()),
        sa.Column("d_call", sa.String()),
        sa.Column("junction", types.UniqueText()),
        sa.Column("junction_aa", types.UniqueText()),
        sa.Column("productive", sa.Boolean()),
        sa.Column("abundance", sa.BigInteger()),
        sa.Column("not_counted_reason", sa.String()),
    )
    op.create_table(
        "rejected_rows",
        sa.Column("load_id", sa.Integer()),
        sa.Column("path", sa.String()),
        sa.Column("line", sa.BigInteger()),
        sa.Column("reason", sa.String()),
        sa.Column("text", sa.String()),
    )
    op.create_table(
        "repertoires",
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("sample_key", sa.Integer()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("count_unit", sa.String()),
        sa.Column("clone_count", sa.BigInteger()),
        sa.Column("vj_clone_count", sa.BigInteger()),
        sa.Column("abundance", sa.BigInteger()),
    )
    op.create_table(
        "row_tallies",
        sa.Column("load_id", sa.Integer()),
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("not_counted_reason", sa.String()),
        sa.Column("is_ambiguous", sa.Boolean()),
        sa.Column("row_count", sa.BigInteger()),
    )
    op.create_table(
        "sample_metadata",
        sa.Column("sample_key", sa.Integer()),
        sa.Column("field", sa.String()),
        sa.Column("value", sa.String()),
        sa.Column("sheet", sa.String()),
        sa.Column("sheet_value", sa.String()),
    )
    op.create_table(
        "sample_records",
        sa.Column("sample_key", sa.Integer()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("species", sa.String()),
    )
    op.create_table(
        "seen_files",
        sa.Column("path", sa.String()),
        sa.Column("status", sa.String()),
        sa.Column("reason", sa.String()),
        sa.Column("stamp", sa.String()),
        sa.Column("run_id", sa.Integer()),
    )
    op.create_table(
        "study_renames",
        sa.Column("old_study_id", sa.String()),
        sa.Column("new_study_id", sa.String()),
    )
    op.create_table(
        "vj_source_counts",
        sa.Column("load_id", sa.Integer()),
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("source_row", sa.BigInteger()),
        sa.Column("v_call", sa.String()),
        sa.Column("j_call", sa.String()),
        sa.Column("pair_key", sa.Integer()),
        sa.Column("is_ambiguous", sa.Boolean()),
        sa.Column("abundance", sa.BigInteger()),
    )
    op.create_table(
        "vj_summaries",
        sa.Column("repertoire_key", sa.Integer()),
        sa.Column("v_gene", sa.String()),
        sa.Column("j_gene", sa.String()),
        sa.Column("clone_count", sa.BigInteger()),
        sa.Column("abundance", sa.BigInteger()),
    )
