"""Source rows, and the small summaries that analyses read instead of them."""

from airrhouse.warehouse.storage.schema import columns as c


def _gene_columns() -> list[c.Column]:
    return [
        c.load_id(),
        c.repertoire_key(),
        c.count("source_row", "The row's line in its file; for Parquet or a DataFrame, its position from 1."),
        c.text("v_call", "The V call as the file wrote it."),
        c.text("j_call", "The J call as the file wrote it."),
        c.pair_key(),
        c.flag("is_ambiguous", "Whether the V or J call was a tie between different genes. The first one was taken."),
    ]


def _plain_columns() -> list[c.Column]:
    return [
        *_gene_columns(),
        c.unique_text("sequence_id", "The file's own id for the row."),
        c.text("d_call", "The D call as the file wrote it."),
        c.unique_text("junction", "The junction's nucleotides, with both conserved codons, in upper case."),
        c.unique_text(
            "junction_aa", "The junction's amino acids, from C to F or W; translated where the file has none."
        ),
        c.flag("productive", "The producer's verdict; where it gives none, whether junction_aa is letters only."),
        c.count("abundance", "How many cells, molecules or reads the row stands for, in its sample's count unit."),
        c.text("not_counted_reason", "Why the row is in no clone. NULL if it counts."),
    ]


# A column costs as much to write when it is empty as when it is full, so the commonest rows have a narrower table.
c.table(
    "plain_rows",
    "One row per source row that has only these columns, and abundance as its duplicate_count. Query rearrangements.",
    *_plain_columns(),
)

c.table(
    "detailed_rows",
    "One row per source row that does not fit plain_rows. Query rearrangements instead.",
    *_plain_columns(),
    c.text("c_call", "The constant-region call as the file wrote it."),
    c.text("isotype", "IgA, IgD, IgE, IgG or IgM, from c_call."),
    c.count("umi_count", "UMIs or templates, as the file gave them."),
    c.count("duplicate_count", "Reads or copies, as the file gave them."),
    c.count("consensus_count", "Reads behind the consensus or contig, as the file gave them."),
    c.text("cell_id", "The cell. Local to its file."),
    c.text("clone_id", "The file's own clone id. Local to its file."),
    c.number("v_identity", "Identity with the germline V gene, from 0 to 1."),
)
c.table(
    "vj_source_counts",
    "One row per cell of a V x J count table. Query vj_tallies instead.",
    *_gene_columns(),
    c.count("abundance", "The number of clones that the table gives for the pair."),
)
c.table("gene_pairs", "One row per V-J pair that any row has had.", c.pair_key(), c.v_gene(), c.j_gene())

c.table(
    "kept_columns",
    "One row per column that --keep added to rearrangements.",
    c.text("name", "The column of rearrangements."),
    c.text("stored_as", "The text column of detailed_rows behind it."),
    c.text("sql_type", "The narrowest type that holds every value exactly."),
    c.integer("position", "The column's place among those that users added."),
)
c.table(
    "repertoires",
    "One row per sample and locus that has rows, with its totals. Query clone_counts instead.",
    c.repertoire_key(),
    c.sample_key(),
    *c.key(),
    c.text("count_unit", "What abundance counts: cells, umis, templates, reads, templates_or_reads, rows or clones."),
    c.count("clone_count", "The number of clones."),
    c.count("vj_clone_count", "The number of clones whose V and J genes are both known."),
    c.count("abundance", "The summed abundance of the clones. NULL for a V x J count table, which has none."),
)
c.table(
    "row_tallies",
    "One row per load, sample, locus and fate of a row.",
    c.load_id(),
    c.repertoire_key(),
    c.text("not_counted_reason", "Why the row is in no clone. NULL if it counts."),
    c.flag("is_ambiguous", "Whether the V or J call was a tie between different genes. The first one was taken."),
    c.count("row_count", "The number of rows."),
)
c.table(
    "vj_summaries",
    "One row per sample, locus and V-J pair, NULL genes included. Query vj_tallies instead.",
    c.repertoire_key(),
    c.v_gene(),
    c.j_gene(),
    c.count("clone_count", "The number of clones."),
    c.count("abundance", "The summed abundance of the clones. NULL for a V x J count table, which has none."),
)
c.table(
    "clone_spectra",
    "One row per sample, locus and clone size: all that any diversity measure needs.",
    c.repertoire_key(),
    c.count("clone_size", "A clone's abundance."),
    c.count("clone_count", "The number of clones."),
)
c.table(
    "diversity_profiles",
    "One row per sample, locus and Hill order from 0 to 10, as observed. Depth affects these, so compare samples "
    "with a profile analysis instead.",
    *c.key(),
    c.alpha(),
    c.diversity(),
    c.evenness(),
)
