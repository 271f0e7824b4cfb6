"""Initial schema."""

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
        "corrected_features",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("feature", sa.String()),
        sa.Column("raw_value", sa.Double()),
        sa.Column("corrected_value", sa.Double()),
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
        "fingerprint_components",
        sa.Column("analysis", sa.String()),
        sa.Column("component", sa.Integer()),
        sa.Column("explained_variance_ratio", sa.Double()),
        sa.Column("raw_explained_variance_ratio", sa.Double()),
    )
    op.create_table(
        "fingerprint_corrections",
        sa.Column("analysis", sa.String()),
        sa.Column("factor", sa.String()),
        sa.Column("role", sa.String()),
        sa.Column("r_squared_before", sa.Double()),
        sa.Column("r_squared_after", sa.Double()),
        sa.Column("adjusted_r_squared_before", sa.Double()),
        sa.Column("adjusted_r_squared_after", sa.Double()),
    )
    op.create_table(
        "fingerprint_distances",
        sa.Column("analysis", sa.String()),
        sa.Column("measure", sa.String()),
        sa.Column("first_study_id", sa.String()),
        sa.Column("first_sample_id", sa.String()),
        sa.Column("second_study_id", sa.String()),
        sa.Column("second_sample_id", sa.String()),
        sa.Column("distance", sa.Double()),
        sa.Column("depth", sa.BigInteger()),
        sa.Column("comparison", sa.String()),
        sa.Column("first_group", sa.String()),
        sa.Column("second_group", sa.String()),
    )
    op.create_table(
        "fingerprint_loadings",
        sa.Column("analysis", sa.String()),
        sa.Column("component", sa.Integer()),
        sa.Column("feature", sa.String()),
        sa.Column("v_gene", sa.String()),
        sa.Column("j_gene", sa.String()),
        sa.Column("value", sa.Integer()),
        sa.Column("loading", sa.Double()),
        sa.Column("feature_mean", sa.Double()),
    )
    op.create_table(
        "fingerprint_tests",
        sa.Column("analysis", sa.String()),
        sa.Column("measure", sa.String()),
        sa.Column("group_column", sa.String()),
        sa.Column("group_value", sa.String()),
        sa.Column("within_pairs", sa.BigInteger()),
        sa.Column("between_pairs", sa.BigInteger()),
        sa.Column("within_distance", sa.Double()),
        sa.Column("between_distance", sa.Double()),
        sa.Column("p_value", sa.Double()),
        sa.Column("mann_whitney_p", sa.Double()),
    )
    op.create_table(
        "fingerprints",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("replicate", sa.Integer()),
        sa.Column("pc1", sa.Double()),
        sa.Column("pc2", sa.Double()),
        sa.Column("pc3", sa.Double()),
        sa.Column("cluster", sa.Integer()),
        sa.Column("raw_pc1", sa.Double()),
        sa.Column("raw_pc2", sa.Double()),
        sa.Column("raw_pc3", sa.Double()),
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
        "projection_neighbours",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("rank", sa.Integer()),
        sa.Column("neighbour_study_id", sa.String()),
        sa.Column("neighbour_sample_id", sa.String()),
        sa.Column("distance", sa.Double()),
    )
    op.create_table(
        "projections",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("replicate", sa.Integer()),
        sa.Column("pc1", sa.Double()),
        sa.Column("pc2", sa.Double()),
        sa.Column("pc3", sa.Double()),
        sa.Column("cluster", sa.Integer()),
        sa.Column("is_new", sa.Boolean()),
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
        "sample_overlaps",
        sa.Column("analysis", sa.String()),
        sa.Column("first_study_id", sa.String()),
        sa.Column("first_sample_id", sa.String()),
        sa.Column("second_study_id", sa.String()),
        sa.Column("second_sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("first_clone_count", sa.BigInteger()),
        sa.Column("second_clone_count", sa.BigInteger()),
        sa.Column("shared_clones", sa.BigInteger()),
        sa.Column("jaccard", sa.Double()),
        sa.Column("overlap_coefficient", sa.Double()),
        sa.Column("morisita_horn", sa.Double()),
        sa.Column("first_shared_frequency", sa.Double()),
        sa.Column("second_shared_frequency", sa.Double()),
        sa.Column("f", sa.Double()),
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
        "trajectories",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("trajectory", sa.Integer()),
        sa.Column("subject_id", sa.String()),
        sa.Column("step", sa.Integer()),
        sa.Column("time", sa.String()),
        sa.Column("pc1", sa.Double()),
        sa.Column("pc2", sa.Double()),
        sa.Column("pc3", sa.Double()),
        sa.Column("distance_from_start", sa.Double()),
    )
    op.create_table(
        "trajectory_components",
        sa.Column("analysis", sa.String()),
        sa.Column("trajectory", sa.Integer()),
        sa.Column("component", sa.Integer()),
        sa.Column("explained_variance_ratio", sa.Double()),
    )
    op.create_table(
        "trajectory_loadings",
        sa.Column("analysis", sa.String()),
        sa.Column("trajectory", sa.Integer()),
        sa.Column("component", sa.Integer()),
        sa.Column("feature", sa.String()),
        sa.Column("v_gene", sa.String()),
        sa.Column("j_gene", sa.String()),
        sa.Column("value", sa.Integer()),
        sa.Column("loading", sa.Double()),
        sa.Column("feature_mean", sa.Double()),
    )
    op.create_table(
        "trajectory_points",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("trajectory", sa.Integer()),
        sa.Column("replicate", sa.Integer()),
        sa.Column("pc1", sa.Double()),
        sa.Column("pc2", sa.Double()),
        sa.Column("pc3", sa.Double()),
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
