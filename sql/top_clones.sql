-- One row per clone among the 100 largest of a sample and locus.
-- rank: The clone's place, from 1. Clones of one size are in order of junction, V gene and J gene.
-- abundance: The clone's size, in its sample's count unit.
-- frequency: The clone's share of the abundance of its sample and locus.
create or replace view top_clones as
with largest as (
    select
        study_id, sample_id, locus,
        min(struct_pack(shortfall := -abundance, junction_aa, v_gene, j_gene, frequency), 100) as ordered
    from clones
    group by study_id, sample_id, locus
),

ranked as (
    select study_id, sample_id, locus, unnest(range(1, len(ordered) + 1)) as rank, unnest(ordered) as clone
    from largest
)

select
    study_id, sample_id, locus, rank, clone.v_gene, clone.j_gene, clone.junction_aa,
    -clone.shortfall as abundance, clone.frequency
from ranked;
