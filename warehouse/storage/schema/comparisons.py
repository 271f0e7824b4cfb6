"""Results of `batch` and `meta`."""

from functools import partial

from airrhouse.warehouse.storage.schema import columns as c

_factor = partial(c.text, "factor", "The column of samples.")
_level = partial(c.text, "level", "The factor's value, as text.")
_batch_set = partial(c.text, "feature_set", "vj_usage, diversity or cdr3_length.")
_meta_set = partial(c.text, "feature_set", "diversity, v_usage, j_usage, vj_usage or cdr3_length.")
_feature = partial(c.text, "feature", "A Hill order, gene, V-J pair or length. A plus sign joins the genes of a group.")
_study = partial(c.text, "study", "The study, or the value of --by.")


def _estimate(what: str) -> list[c.Column]:
    return [
        c.number("estimate", f"{what}: Hedges' g of cases less controls, or Fisher's z for a numeric label."),
        c.number("ci_low", "The lower end of its 95% interval."),
        c.number("ci_high", "The upper end of its 95% interval."),
        c.number("p_value", "The two-sided p-value that goes with the interval."),
    ]


def _heterogeneity() -> list[c.Column]:
    return [
        c.number("tau_squared", "The variance of the true effect between studies, by REML. NULL with one study."),
        c.number("i_squared", "The share of variation that is between studies, from 0 to 1. NULL with one study."),
    ]


c.table(
    "batch_effects",
    "One row per factor and feature set of a batch check. --group has rows too.",
    c.analysis(),
    _batch_set(),
    _factor(),
    c.text("role", "batch for a column of --by, or group."),
    c.number("r_squared", "The factor's share of all variance, after allowing_for. NULL if they cannot be told apart."),
    c.number("p_value", "The PERMANOVA permutation p-value of that share."),
    c.text("verdict", "batch_effect, none_detected, confounded or too_few_samples. A group has group_effect instead."),
    c.text("explanation", "The verdict in plain words."),
    c.text("allowing_for", "The columns whose effect was taken out first. NULL if there were none."),
    c.number("r_squared_alone", "The factor's share of all variance, allowing for nothing."),
    c.number("r_squared_by_chance", "The share that noise alone would give, were the samples independent."),
    c.number("spread_p_value", "The permutation p-value for unequal spread among the factor's levels."),
    c.text("shuffled", "What the test moved: subjects, within_subjects, mixed (some of each) or samples."),
    c.count("sample_count", "The samples behind this row."),
    c.count("depth", "The common depth of this feature set: abundance for diversity, and otherwise clones."),
)
c.table(
    "batch_genes",
    "One row per factor and V or J gene of a batch check.",
    c.analysis(),
    _factor(),
    c.text("segment", "V or J."),
    c.text("gene", "The gene. A plus sign joins the genes of a group."),
    c.number("r_squared", "The factor's share of the variance in this gene's square-root usage."),
    c.number("contribution", "The gene's part of all that the factor explains in its segment. These sum to 1."),
    c.text("highest_level", "The level that uses the gene most."),
    c.number("highest_fraction", "That level's mean share of clones."),
    c.text("lowest_level", "The level that uses the gene least."),
    c.number("lowest_fraction", "That level's mean share of clones."),
    c.texts("absent_from", "Levels with no clone of the gene, where many would be expected: primers or naming."),
)
c.table(
    "batch_levels",
    "One row per factor and level of a batch check: how its samples were measured.",
    c.analysis(),
    _factor(),
    _level(),
    c.count("sample_count", "The samples at this level."),
    c.count("subject_count", "The subjects behind them."),
    c.number("median_clone_count", "Their median number of clones."),
    c.number("median_abundance", "Their median abundance. NULL for V x J count tables."),
    c.texts("count_units", "What their abundances count."),
    c.texts("formats", "The formats of their source files."),
)
c.table(
    "batch_crosstabs",
    "One row per level of a factor and value of --group, empty cells included.",
    c.analysis(),
    _factor(),
    _level(),
    c.text("group_column", "The column of --group."),
    c.text("group_value", "Its value, as text."),
    c.count("sample_count", "The samples that have both."),
    c.count("subject_count", "The subjects behind them."),
)
c.table(
    "meta_effects",
    "One row per feature of a meta-analysis, pooled with random effects. The interval is the wider of two.",
    c.analysis(),
    _meta_set(),
    _feature(),
    *_estimate("The pooled effect"),
    c.number("q_value", "The Benjamini-Hochberg q-value, among all features of the analysis."),
    *_heterogeneity(),
    c.text("measure", "hedges_g or fishers_z."),
    c.integer("study_count", "The studies that have an effect for this feature."),
    c.text("interval", "Which interval is reported: hartung_knapp, wald, or single_study."),
    c.number("hartung_knapp_low", "The lower end of the plain Hartung-Knapp interval. NULL with one study."),
    c.number("hartung_knapp_high", "Its upper end."),
    c.number("hartung_knapp_p", "Its p-value."),
    c.number("wald_low", "The lower end of the Wald interval. NULL with one study."),
    c.number("wald_high", "Its upper end."),
    c.number("wald_p", "Its p-value."),
    c.number("largest_weight", "The share of the weight that the heaviest study has."),
)
c.table(
    "meta_study_effects",
    "One row per feature and study of a meta-analysis. A feature that is constant in a study has no row for it.",
    c.analysis(),
    _meta_set(),
    _feature(),
    _study(),
    *_estimate("The study's own effect"),
    c.number("standard_error", "The standard error that the study is pooled with."),
    c.number("weight", "The study's share of the weight in the pooled effect."),
    c.number("case_mean", "The mean over case subjects, as a Hill number or a share of clones. NULL if numeric."),
    c.number("control_mean", "The same over control subjects."),
    c.count("depth", "The study's own common depth: abundance for diversity, and otherwise clones."),
    c.count("subject_count", "The subjects behind the effect."),
)
c.table(
    "meta_leave_one_out",
    "One row per feature and study of a meta-analysis: the pooled effect of the other studies.",
    c.analysis(),
    _meta_set(),
    _feature(),
    c.text("left_out", "The study, or value of --by, that is left out."),
    *_estimate("The pooled effect without it"),
    *_heterogeneity(),
)
c.table(
    "meta_studies",
    "One row per study that a meta-analysis selected, used or not.",
    c.analysis(),
    _study(),
    c.flag("is_included", "Whether the study has effects."),
    c.text("reason", "Why it was left out."),
    c.text("design", "independent, paired (the label varies within subjects) or partly_paired."),
    c.count("sample_count", "The samples that were used."),
    c.count("subject_count", "The subjects behind them."),
    c.count("case_count", "Subjects with a case sample. NULL for a numeric label."),
    c.count("control_count", "Subjects with a control sample. NULL for a numeric label."),
    c.text("count_unit", "What its abundances count."),
)
