-- One row per sample, locus and V gene that it uses, over clones whose V gene is known.
-- clone_fraction: The gene's share of those clones. It sums to 1 in a sample and locus.
-- frequency: The gene's share of their abundance. NULL for a V x J count table.
create or replace view v_gene_usage as
with genes as (
    select repertoire_key, v_gene, sum(clone_count)::bigint as clone_count, sum(abundance)::bigint as abundance
    from vj_summaries
    group by repertoire_key, v_gene
),

-- Totals come from a list, not a window, so that a filter on samples reaches the scan.
shares as (
    select
        repertoire_key,
        sum(clone_count) filter (where v_gene is not null) as all_clones,
        sum(abundance) filter (where v_gene is not null) as all_abundance,
        unnest(list(struct_pack(v_gene, clone_count, abundance)) filter (where v_gene is not null)) as gene
    from genes
    group by repertoire_key
)

select
    repertoires.study_id, repertoires.sample_id, repertoires.locus,
    gene.v_gene, gene.clone_count, gene.abundance,
    gene.clone_count / all_clones as clone_fraction,
    gene.abundance / all_abundance as frequency
from shares
join repertoires using (repertoire_key);
