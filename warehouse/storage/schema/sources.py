"""Where the data came from: runs, files, and the versions of files that are stored."""

from airrhouse.warehouse.storage.schema import columns as c

c.table(
    "owned_objects",
    "One row per table, view or macro that airrhouse made. It never replaces or drops any other.",
    c.text("name", "The object's name."),
    c.text("kind", "table, view or macro."),
)
c.table(
    "ingest_runs",
    "One row per ingest that changed something. A run with nothing new writes nothing, not even here.",
    c.run_id(),
    c.moment("started_at", "When the run started, in UTC."),
    c.moment("finished_at", "When it finished, in UTC. NULL if it was stopped."),
    c.text("version", "The version of airrhouse."),
    c.texts("paths", "The files and folders that it was given."),
    c.text("options", "Its options, as JSON."),
    c.count("files_loaded", "Files that were stored, new or changed."),
    c.count("files_unchanged", "Files that were already stored."),
    c.count("files_skipped", "Files that were left out, each with a reason in source_files."),
    c.count("files_refused", "Files that could not be stored, each with a reason in source_files."),
)
c.table(
    "seen_files",
    "One row per file that an ingest has met, with what happened last. Query source_files instead.",
    c.path(),
    c.text("status", "loaded, refused, skipped, waiting (not ready yet) or removed."),
    c.text("reason", "Why it was not loaded, or what was odd about it."),
    c.text("stamp", "Its size, times and options when it was judged, so that it is not read again."),
    c.run_id(),
)
c.table(
    "loads",
    "One row per stored version of a source file. Views ignore rows whose load is not listed here.",
    c.load_id(),
    c.path(),
    c.text("stamp", "The file's size and times when it was read."),
    c.text("checksum", "XXH3-128 of the file's content, after decompression."),
    c.text("format", "The format that it was read as."),
    c.text("options", "The options that it was read with, as JSON. They apply until others are given."),
    c.text("count_column", "The column that abundance was taken from."),
    c.text("count_unit", "What abundance counts: cells, umis, templates, reads, templates_or_reads, rows or clones."),
    c.text("species", "The species whose gene names were used. NULL if it could not be told."),
    c.text("species_basis", "How the species was found: stated, the file, gene names, or not determined."),
    c.count("rows_read", "Rows in the file. Always rows stored plus rows rejected plus rows removed."),
    c.count("rows_rejected", "Malformed rows that --skip-bad-rows sent to rejected_rows."),
    c.count("rows_removed", "Rows of samples that were removed or replaced."),
    c.texts("columns_left", "The file's columns that were not stored."),
    c.texts("unknown_genes", "Gene names that are not in the species' IMGT list. They are stored as written."),
    c.integer("rules_version", "The version of the counting rules and gene vocabulary that was applied."),
    c.run_id(),
)
c.table(
    "load_samples",
    "One row per sample in a stored file.",
    c.load_id(),
    c.text("source_sample", "The sample's name inside the file. NULL if the file names none."),
    c.text("claimed_study", "The study that the options, the sheet or the path gave, whatever it was renamed to."),
    c.text("claimed_sample", "The sample id that they gave."),
    c.integer("sample_key", "The sample that holds these rows. NULL once it has been removed or replaced."),
    c.texts("loci", "The loci that have rows."),
    c.texts("counted_loci", "The loci that have rows that count."),
)
c.table(
    "rejected_rows",
    "One row per malformed row that --skip-bad-rows left out.",
    c.load_id(),
    c.path(),
    c.count("line", "The line of the file."),
    c.text("reason", "What is wrong with it."),
    c.text("text", "The line, or for a bad value the cells that were read from it; at most 1,000 characters."),
)
