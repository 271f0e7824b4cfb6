"""Samples and what is known about them."""

from airrhouse.warehouse.storage.schema import columns as c

c.table(
    "sample_records",
    "One row per sample. Query samples instead.",
    c.sample_key(),
    c.study_id(),
    c.sample_id(),
    c.text("species", "The species whose gene names were used. NULL if it could not be told."),
)
c.table(
    "sample_metadata",
    "One row per sample and metadata field, as text. The samples view gives the same values typed.",
    c.sample_key(),
    c.text("field", "The column of samples."),
    c.text("value", "The current value."),
    c.text("sheet", "The sheet or path pattern that last gave a value during ingest."),
    c.text("sheet_value", "What it gave. An annotation stands until this changes."),
)
c.table(
    "metadata_fields",
    "One row per metadata column of samples.",
    c.text("field", "The column of samples."),
    c.text("sql_type", "The narrowest type that holds every value exactly."),
    c.integer("position", "The column's place among those that users added."),
)
c.table(
    "study_renames",
    "One row per renamed study, so that later files under its old name join it.",
    c.text("old_study_id", "The name that sheets and folders still use."),
    c.text("new_study_id", "The study's name now."),
)
