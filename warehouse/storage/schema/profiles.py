"""Results of `profile` and `cluster`."""

from functools import partial

from airrhouse.warehouse.storage.schema import columns as c

_depth_share = partial(c.number, "depth_share", "The share of the compared depth that is kept, from 0.1 to 1.")

c.table(
    "analysis_profiles",
    "One row per sample and Hill order, under an analysis's clone definition, filters and depth.",
    c.analysis(),
    *c.key(),
    c.alpha(),
    c.diversity(),
    c.evenness(),
    c.number("diversity_low", "The lower end of the 95% interval. NULL without --intervals, or where none is sound."),
    c.number("diversity_high", "The upper end of that interval."),
)
c.table(
    "profile_samples",
    "One row per sample of a profile. All but compared_depth describe the whole sample, after the filters.",
    c.analysis(),
    *c.key(),
    c.text("count_unit", "What abundance counts."),
    c.count("abundance", "The summed abundance of the clones."),
    c.count("clone_count", "The number of clones."),
    c.number("compared_depth", "The depth that its profile was taken at. Under --coverage it need not be whole."),
    c.number("coverage", "The estimated share of the repertoire that belongs to the clones seen."),
    c.number("chao1", "Chao's lower bound on the number of clones, seen and unseen."),
    c.number("zipf_exponent", "Minus the slope of log frequency on log rank. NULL with under three clone sizes."),
    c.number("zipf_intercept", "That line's log10 frequency at rank 1."),
    c.number("zipf_r_squared", "The share of the variance in log frequency that the line explains."),
)
c.table(
    "profile_crossings",
    "One row per pair of samples, in one order only, whose profiles or cumulative frequency curves cross.",
    c.analysis(),
    c.text("first_study_id", "The study of the sample whose ids sort first."),
    c.text("first_sample_id", "That sample."),
    c.text("second_study_id", "The study of the other sample."),
    c.text("second_sample_id", "The other sample."),
    c.integer("profile_crossing_count", "How often the diversity profiles cross. Above 0, no one index ranks them."),
    c.number("crossing_alpha", "The order at which they first cross. Infinite if only past the last finite order."),
    c.flag("is_first_higher_before", "Whether the first sample is the more diverse below crossing_alpha."),
    c.integer("cumulative_crossing_count", "How often the cumulative frequency curves, largest clone first, cross."),
    c.number("crossing_rank", "The rank at which those first cross: 2.6 is between ranks 2 and 3."),
)
c.table(
    "profile_depths",
    "One row per sample, Hill order and tenth of the compared depth. Filled by --robustness.",
    c.analysis(),
    *c.key(),
    _depth_share(),
    c.alpha(),
    c.diversity(),
    c.evenness(),
)
c.table(
    "profile_robustness",
    "One row per kind of profile and tenth of the compared depth, against all of it. Filled by --robustness.",
    c.analysis(),
    c.text("feature_set", "diversity or evenness."),
    _depth_share(),
    c.number("relative_change", "The mean, over samples and orders, of the size of the change over the full value."),
    c.number("mean_distance", "The mean Euclidean distance between two samples' profiles."),
    c.number("crossing_share", "The share of pairs of samples whose profiles cross on the grid of orders."),
    c.number("crossing_agreement", "The share of pairs that cross, or do not, as they do at the full depth."),
    c.number("cophenetic_correlation", "The correlation of the tree with the tree at the full depth."),
    c.number("adjusted_rand_index", "The agreement of the clusters with those at the full depth: 1 same, 0 chance."),
)
c.table(
    "profile_clusters",
    "One row per sample of a `cluster` analysis: its leaf of the tree, and its cluster in the cut.",
    c.analysis(),
    *c.key(),
    c.integer("cluster", "The cluster, from 1, numbered from left to right in the tree."),
    c.integer("node", "The leaf's number, from 1, which is also its place from left to right."),
)
c.table(
    "cluster_merges",
    "One row per join in the complete-linkage tree of a `cluster` analysis.",
    c.analysis(),
    c.integer("node", "The join's number. These follow on from the leaves in profile_clusters, lowest join first."),
    c.integer("left_node", "The leaf or join on its left."),
    c.integer("right_node", "The leaf or join on its right."),
    c.number("height", "The largest distance between a sample on the left and one on the right."),
    c.integer("sample_count", "The number of samples below it."),
)
c.table(
    "cluster_cophenetics",
    "One row per number of Hill orders, lowest first: how well their tree matches that of the clone frequencies.",
    c.analysis(),
    c.integer("alpha_count", "The number of orders used."),
    c.number("highest_alpha", "The highest of them."),
    c.number("cophenetic_correlation", "The correlation of the two trees' heights. NULL if either tree is flat."),
)
