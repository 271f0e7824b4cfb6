-- One row per sample, locus and V-J pair, over clones whose V and J genes are both known.
-- abundance: The summed abundance of the pair's clones. NULL for a V x J count table, which has none.
-- clone_fraction: The pair's share of those clones. It sums to 1 in a sample and locus.
create or replace view vj_tallies as
select
    repertoires.study_id, repertoires.sample_id, repertoires.locus,
    vj_summaries.v_gene, vj_summaries.j_gene, vj_summaries.clone_count, vj_summaries.abundance,
    vj_summaries.clone_count / repertoires.vj_clone_count as clone_fraction
from vj_summaries
join repertoires using (repertoire_key)
where vj_summaries.v_gene is not null and vj_summaries.j_gene is not null;
