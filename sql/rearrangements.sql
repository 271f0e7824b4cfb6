-- One row per row of a source file, whether it counts or not.
-- abundance: How many cells, molecules or reads the row stands for, in its sample's count unit.
-- is_counted: Whether the row is part of a clone.
-- source_file: The file that the row came from.
create or replace view rearrangements as
select
    repertoires.study_id, repertoires.sample_id, repertoires.locus,
    stored.sequence_id, stored.v_call, stored.d_call, stored.j_call, stored.c_call,
    gene_pairs.v_gene, gene_pairs.j_gene, stored.is_ambiguous, stored.isotype,
    stored.junction, stored.junction_aa, stored.productive,
    stored.abundance, stored.umi_count, stored.duplicate_count, stored.consensus_count,
    stored.cell_id, stored.clone_id, stored.v_identity,
    stored.not_counted_reason is null as is_counted, stored.not_counted_reason,
    loads.path as source_file, stored.source_row, stored.load_id, stored.repertoire_key/* kept columns */
from stored_rows as stored
join repertoires on repertoires.repertoire_key = stored.repertoire_key
join gene_pairs on gene_pairs.pair_key = stored.pair_key
join loads on loads.load_id = stored.load_id;
