"""Results of `fingerprint`, `project` and `trajectory`."""

from functools import partial

from airrhouse.warehouse.storage.schema import columns as c

_component = partial(c.integer, "component", "The principal component, from 1.")
_replicate = partial(c.integer, "replicate", "The draw, from 1.")
_ratio = partial(c.number, "explained_variance_ratio", "The share of all variance that the component holds.")
_feature = partial(c.text, "feature", "The feature, such as a V-J pair. A plus sign joins the genes of a group.")
_measure = partial(c.text, "measure", "fingerprint (between mean positions on the first two components) or rdi.")
_trajectory = partial(c.integer, "trajectory", "The subject's number in the analysis. Each has its own components.")
_subject = partial(c.text, "subject_id", "The subject whose components these are.")


def _scores() -> list[c.Column]:
    return [
        c.number("pc1", "The first principal component."),
        c.number("pc2", "The second principal component. NULL if the data have fewer."),
        c.number("pc3", "The third principal component. NULL if the data have fewer."),
    ]


def _loadings() -> list[c.Column]:
    return [
        _component(),
        _feature(),
        c.text("v_gene", "The feature's V gene, gene group or family, if it has one."),
        c.text("j_gene", "The feature's J gene, gene group or family, if it has one."),
        c.integer("value", "The feature's CDR3 length or charge, if it is one."),
        c.number("loading", "The feature's weight in the component."),
        c.number("feature_mean", "The feature's mean, which is subtracted before the weights are applied."),
    ]


c.table(
    "fingerprints",
    "One row per random draw from a sample. Replicates of a sample are not independent observations.",
    c.analysis(),
    *c.key(),
    _replicate(),
    *_scores(),
    c.integer("cluster", "The k-means cluster on the first two components, from 1."),
    *(
        c.number(f"raw_pc{number}", f"Component {number} of the same draws before --correct. NULL without --correct.")
        for number in (1, 2, 3)
    ),
)
c.table(
    "fingerprint_positions",
    "One row per sample and principal component of a fingerprint, up to the tenth.",
    c.analysis(),
    *c.key(),
    _component(),
    c.number("score", "The mean position of the sample's draws on the component."),
)
c.table(
    "fingerprint_components",
    "One row per principal component of a fingerprint.",
    c.analysis(),
    _component(),
    _ratio(),
    c.number("raw_explained_variance_ratio", "The same share before --correct. NULL without --correct."),
)
c.table(
    "fingerprint_loadings", "One row per feature and principal component of a fingerprint.", c.analysis(), *_loadings()
)
c.table(
    "fingerprint_distances",
    "One row per pair of samples, in one order only, and measure. Filled by --group and --rdi.",
    c.analysis(),
    _measure(),
    c.text("first_study_id", "The study of the sample whose ids sort first."),
    c.text("first_sample_id", "That sample."),
    c.text("second_study_id", "The study of the other sample."),
    c.text("second_sample_id", "The other sample."),
    c.number("distance", "The Euclidean distance."),
    c.count("depth", "The clones drawn from each sample for this measure."),
    c.text("comparison", "within or between groups. NULL if the group test did not use the pair."),
    c.text("first_group", "The first sample's value of --group."),
    c.text("second_group", "The second sample's value of --group."),
)
c.table(
    "fingerprint_tests",
    "One row per measure and group of --group, and one for all groups: are samples closer within a group?",
    c.analysis(),
    _measure(),
    c.text("group_column", "The column of samples."),
    c.text("group_value", "The group, compared with all others. NULL for the test over every group."),
    c.count("within_pairs", "Pairs of samples inside the group."),
    c.count("between_pairs", "Pairs of a sample inside the group and one outside."),
    c.number("within_distance", "The mean distance of the pairs inside."),
    c.number("between_distance", "The mean distance of the pairs between."),
    c.number("p_value", "The share of shuffles of subjects, within study, with between less within at least as large."),
    c.number("mann_whitney_p", "Two-sided, over distances. Too small: distances that share a sample are dependent."),
)
c.table(
    "fingerprint_corrections",
    "One row per column of --correct or --protect: its share of the variance among samples, before and after.",
    c.analysis(),
    c.text("factor", "The column of samples."),
    c.text("role", "corrected or protected."),
    c.number("r_squared_before", "Its share by itself, before correction."),
    c.number("r_squared_after", "Its share by itself, after. A batch keeps what it shares with protected columns."),
    c.number("adjusted_r_squared_before", "Its share after allowing for the other columns, before correction."),
    c.number("adjusted_r_squared_after", "The same after correction, which for a batch is zero by construction."),
)
c.table(
    "corrected_features",
    "One row per sample and feature of a corrected fingerprint. Never test a protected column on these.",
    c.analysis(),
    *c.key(),
    _feature(),
    c.number("raw_value", "The square root of the feature's share of clones, averaged over the draws."),
    c.number("corrected_value", "The same, less the batch's effect."),
)
c.table(
    "projections",
    "One row per random draw from a sample, placed on the components of a stored fingerprint.",
    c.analysis(),
    *c.key(),
    _replicate(),
    *_scores(),
    c.integer("cluster", "The stored fingerprint's cluster whose centre is nearest."),
    c.flag("is_new", "Whether the stored fingerprint was made without this sample."),
)
c.table(
    "projection_neighbours",
    "One row per projected sample and near sample of the stored fingerprint, other than itself.",
    c.analysis(),
    *c.key(),
    c.integer("rank", "1 for the nearest."),
    c.text("neighbour_study_id", "The neighbour's study."),
    c.text("neighbour_sample_id", "The neighbour."),
    c.number("distance", "The Euclidean distance between mean positions, on every stored component."),
)
c.table(
    "trajectories",
    "One row per sample on its subject's path over time, at the mean position of its draws.",
    c.analysis(),
    *c.key(),
    _trajectory(),
    _subject(),
    c.integer("step", "The time point's place on the subject's path, from 1. Samples of one time share a step."),
    c.text("time", "The sample's value of --time."),
    *_scores(),
    c.number("distance_from_start", "The distance from the mean position of step 1, on the first three components."),
)
c.table(
    "trajectory_points",
    "One row per random draw from a sample, on its subject's own components.",
    c.analysis(),
    *c.key(),
    _trajectory(),
    _replicate(),
    *_scores(),
)
c.table(
    "trajectory_components",
    "One row per subject and principal component of a trajectory.",
    c.analysis(),
    _trajectory(),
    _component(),
    _ratio(),
)
c.table(
    "trajectory_loadings",
    "One row per subject, principal component and feature of a trajectory.",
    c.analysis(),
    _trajectory(),
    *_loadings(),
)
