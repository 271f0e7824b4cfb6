-- One row per clone among the 100 largest of a sample and locus.
-- rank: The clone's place, from 1. Clones of one size are in order of junction, V gene and J gene.
-- abundance: The clone's size, in its sample's count unit.
-- frequency: The clone's share of the abundance of its sample and locus.
create or replace view top_clones as
with largest as (
    select
        repertoire_key,
        min(struct_pack(shortfall := -abundance, junction_aa, v_gene, j_gene), 100) as ordered
    from repertoire_clones
    join gene_pairs using (pair_key)
    group by repertoire_key
),

ranked as (
    select repertoire_key, unnest(range(1, len(ordered) + 1)) as rank, unnest(ordered) as clone
    from largest
)

select
    repertoires.study_id, repertoires.sample_id, repertoires.locus,
    ranked.rank, clone.v_gene, clone.j_gene, clone.junction_aa,
    -clone.shortfall as abundance,
    -clone.shortfall / repertoires.abundance as frequency
from ranked
join repertoires using (repertoire_key);
