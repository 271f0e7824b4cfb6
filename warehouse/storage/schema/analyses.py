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
    c.text("gene_groups_version", "A digest of the gene groups that it used. NULL if it used none."),
    c.text("based_on", "The stored analysis that it builds on, if any."),
    c.moment("based_on_created_at", "When the version of that analysis that it used was run."),
    c.text("analysed_locus", "The locus that it analysed."),
    c.count("depth", "The common depth that samples were compared at. NULL if there was none."),
    c.count("sample_count", "How many samples it used. analysis_samples lists them."),
    c.texts("notes", "What it printed about its result, its depth and who was left out."),
    c.flag(
        "is_stale", "Whether its samples, their metadata, the set that it selects or its other inputs have changed."
    ),
)
c.table(
    "analysis_samples",
    "One row per sample that an analysis selected, used or not.",
    c.analysis(),
    *c.key(),
    c.flag("is_included", "Whether the analysis used the sample."),
    c.text("reason", "Why it was left out."),
    c.text("pool_study_id", "The study of the pool that --pool merged it into. NULL if it was merged with none."),
    c.text("pool_sample_id", "The first sample of that pool, whose id the pool's results are stored under."),
)
c.table(
    "added_gene_groups",
    "One row per set of genes that `airrhouse group-genes` merged. Query gene_groups instead.",
    c.text("species", "The species whose genes these are."),
    c.texts("genes", "The genes' names, as in v_gene and j_gene."),
)
