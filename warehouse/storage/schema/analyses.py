"""What every analysis stores."""

from airrhouse.warehouse.storage.schema import columns as c

c.table(
    "analyses",
    "One row per named analysis.",
    c.analysis(),
    c.text("kind", "The command that made it."),
    c.text("parameters", "Every option, defaults included, as JSON."),
    c.count("seed", "The seed of its random draws."),
    c.text("version", "The version of airrhouse."),
    c.moment("created_at", "When it was run, in UTC."),
    c.text("selection", "Its --where filter over samples. NULL selects them all."),
    c.text("selection_version", "A digest of the selected samples' rows and metadata when it was run."),
    c.text("analysed_locus", "The locus that it analysed."),
    c.count("depth", "The common depth that samples were compared at. NULL if there was none."),
    c.count("sample_count", "How many samples it used. analysis_samples lists them."),
    c.texts("notes", "What it printed about its result, its depth and who was left out."),
    c.flag("is_stale", "Whether its samples, their metadata or the set that it selects have changed since."),
)
c.table(
    "analysis_samples",
    "One row per sample that an analysis selected, used or not.",
    c.analysis(),
    *c.key(),
    c.flag("is_included", "Whether the analysis used the sample."),
    c.text("reason", "Why it was left out."),
)
