-- One row per clone: a distinct V gene, J gene and amino-acid junction among the rows that count in a sample and locus.
-- abundance: The clone's size, in its sample's count unit.
-- frequency: The clone's share of the abundance of its sample and locus.
create or replace view clones as
select
    repertoires.study_id, repertoires.sample_id, repertoires.locus,
    gene_pairs.v_gene, gene_pairs.j_gene, repertoire_clones.junction_aa, repertoire_clones.abundance,
    -- A stored total, not a window, so that a filter on samples reaches the rows.
    repertoire_clones.abundance / repertoires.abundance as frequency
from repertoire_clones
join repertoires using (repertoire_key)
join gene_pairs using (pair_key);
