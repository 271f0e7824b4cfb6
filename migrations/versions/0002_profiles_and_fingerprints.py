"""The results of profiles, classifiers and fingerprints."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "analysis_profiles",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("alpha", sa.Double()),
        sa.Column("diversity", sa.Double()),
        sa.Column("evenness", sa.Double()),
        sa.Column("diversity_low", sa.Double()),
        sa.Column("diversity_high", sa.Double()),
    )
    op.create_table(
        "classification_baselines",
        sa.Column("analysis", sa.String()),
        sa.Column("index_name", sa.String()),
        sa.Column("alpha", sa.Double()),
        sa.Column("balanced_accuracy", sa.Double()),
        sa.Column("sensitivity", sa.Double()),
        sa.Column("specificity", sa.Double()),
    )
    op.create_table(
        "classification_features",
        sa.Column("analysis", sa.String()),
        sa.Column("feature", sa.String()),
        sa.Column("alpha", sa.Double()),
        sa.Column("weight", sa.Double()),
        sa.Column("selected_share", sa.Double()),
        sa.Column("feature_mean", sa.Double()),
        sa.Column("feature_scale", sa.Double()),
    )
    op.create_table(
        "classification_permutations",
        sa.Column("analysis", sa.String()),
        sa.Column("permutation", sa.Integer()),
        sa.Column("balanced_accuracy", sa.Double()),
    )
    op.create_table(
        "classification_predictions",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("fold", sa.Integer()),
        sa.Column("actual", sa.String()),
        sa.Column("predicted", sa.String()),
        sa.Column("score", sa.Double()),
        sa.Column("is_correct", sa.Boolean()),
    )
    op.create_table(
        "classifications",
        sa.Column("analysis", sa.String()),
        sa.Column("label", sa.String()),
        sa.Column("case_label", sa.String()),
        sa.Column("control_label", sa.String()),
        sa.Column("model", sa.String()),
        sa.Column("feature_set", sa.String()),
        sa.Column("balanced_accuracy", sa.Double()),
        sa.Column("sensitivity", sa.Double()),
        sa.Column("specificity", sa.Double()),
        sa.Column("p_value", sa.Double()),
        sa.Column("permutations", sa.BigInteger()),
        sa.Column("shuffled_accuracy", sa.Double()),
        sa.Column("case_count", sa.BigInteger()),
        sa.Column("control_count", sa.BigInteger()),
        sa.Column("subject_count", sa.BigInteger()),
        sa.Column("fold_count", sa.BigInteger()),
        sa.Column("cost", sa.Double()),
        sa.Column("epsilon", sa.Double()),
        sa.Column("intercept", sa.Double()),
        sa.Column("count_unit", sa.String()),
        sa.Column("coverage", sa.Double()),
    )
    op.create_table(
        "cluster_cophenetics",
        sa.Column("analysis", sa.String()),
        sa.Column("alpha_count", sa.Integer()),
        sa.Column("highest_alpha", sa.Double()),
        sa.Column("cophenetic_correlation", sa.Double()),
    )
    op.create_table(
        "cluster_merges",
        sa.Column("analysis", sa.String()),
        sa.Column("node", sa.Integer()),
        sa.Column("left_node", sa.Integer()),
        sa.Column("right_node", sa.Integer()),
        sa.Column("height", sa.Double()),
        sa.Column("sample_count", sa.Integer()),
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
        "fingerprint_positions",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("component", sa.Integer()),
        sa.Column("score", sa.Double()),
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
        "predictions",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("predicted", sa.String()),
        sa.Column("score", sa.Double()),
        sa.Column("is_new", sa.Boolean()),
    )
    op.create_table(
        "profile_clusters",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("cluster", sa.Integer()),
        sa.Column("node", sa.Integer()),
    )
    op.create_table(
        "profile_crossings",
        sa.Column("analysis", sa.String()),
        sa.Column("first_study_id", sa.String()),
        sa.Column("first_sample_id", sa.String()),
        sa.Column("second_study_id", sa.String()),
        sa.Column("second_sample_id", sa.String()),
        sa.Column("profile_crossing_count", sa.Integer()),
        sa.Column("crossing_alpha", sa.Double()),
        sa.Column("is_first_higher_before", sa.Boolean()),
        sa.Column("cumulative_crossing_count", sa.Integer()),
        sa.Column("crossing_rank", sa.Double()),
    )
    op.create_table(
        "profile_depths",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("depth_share", sa.Double()),
        sa.Column("alpha", sa.Double()),
        sa.Column("diversity", sa.Double()),
        sa.Column("evenness", sa.Double()),
    )
    op.create_table(
        "profile_robustness",
        sa.Column("analysis", sa.String()),
        sa.Column("feature_set", sa.String()),
        sa.Column("depth_share", sa.Double()),
        sa.Column("relative_change", sa.Double()),
        sa.Column("mean_distance", sa.Double()),
        sa.Column("crossing_share", sa.Double()),
        sa.Column("crossing_agreement", sa.Double()),
        sa.Column("cophenetic_correlation", sa.Double()),
        sa.Column("adjusted_rand_index", sa.Double()),
    )
    op.create_table(
        "profile_samples",
        sa.Column("analysis", sa.String()),
        sa.Column("study_id", sa.String()),
        sa.Column("sample_id", sa.String()),
        sa.Column("locus", sa.String()),
        sa.Column("count_unit", sa.String()),
        sa.Column("abundance", sa.BigInteger()),
        sa.Column("clone_count", sa.BigInteger()),
        sa.Column("compared_depth", sa.Double()),
        sa.Column("coverage", sa.Double()),
        sa.Column("chao1", sa.Double()),
        sa.Column("zipf_exponent", sa.Double()),
        sa.Column("zipf_intercept", sa.Double()),
        sa.Column("zipf_r_squared", sa.Double()),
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
