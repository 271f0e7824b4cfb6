"""Results of `overlap`."""

from airrhouse.warehouse.storage.schema import columns as c

c.table(
    "sample_overlaps",
    "One row per pair of samples, sharing or not. Each pair appears once, so look for a sample on both sides.",
    c.analysis(),
    c.text("first_study_id", "The first sample's study."),
    c.text("first_sample_id", "The first sample."),
    c.text("second_study_id", "The second sample's study."),
    c.text("second_sample_id", "The second sample."),
    c.locus(),
    c.count("first_clone_count", "The number of clones in the first sample."),
    c.count("second_clone_count", "The number of clones in the second sample."),
    c.count("shared_clones", "The number of clones that are in both."),
    c.number("jaccard", "Shared clones divided by the clones in either sample."),
    c.number("overlap_coefficient", "Shared clones divided by the clones of the sample that has fewer."),
    c.number("morisita_horn", "Similarity of clone frequencies, from 0 to 1. Large clones dominate it."),
    c.number("first_shared_frequency", "The summed frequency of the shared clones in the first sample."),
    c.number("second_shared_frequency", "The summed frequency of the shared clones in the second sample."),
    c.number("f", "The geometric mean of the two samples' summed shared frequencies."),
)
