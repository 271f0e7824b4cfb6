-- One row per gene that analyses merge with others, because reads often cannot tell them apart.
-- Groups that share a gene count as one. `airrhouse group-genes` adds more.
-- species: The species whose gene it is.
-- gene_group: The names of the group's genes, joined by a plus sign.
-- gene: The gene's name, as in v_gene and j_gene.
-- is_built_in: Whether the group comes with airrhouse.
create or replace view gene_groups as
with built_in as (
    select 'human' as species, unnest([
        'IGHV1-69 IGHV1-69D', 'IGHV2-70 IGHV2-70D', 'IGHV3-23 IGHV3-23D', 'IGHV3-30 IGHV3-30-3 IGHV3-30-5',
        'IGHV3-43 IGHV3-43D', 'IGHV3-64 IGHV3-64D',
        'IGKV1-12 IGKV1D-12', 'IGKV1-13 IGKV1D-13', 'IGKV1-33 IGKV1D-33', 'IGKV1-37 IGKV1D-37', 'IGKV1-39 IGKV1D-39',
        'IGKV2-28 IGKV2D-28', 'IGKV2-40 IGKV2D-40', 'IGKV6-21 IGKV6D-21',
        'IGLJ2 IGLJ3',
        'TRBV3-1 TRBV3-2', 'TRBV6-2 TRBV6-3', 'TRBV12-3 TRBV12-4',
        'TRGJ1 TRGJ2'
    ]) as names
),

every_group as (
    select species, string_split(names, ' ') as genes, true as is_built_in from built_in
    union all
    select species, genes, false as is_built_in from added_gene_groups
)

select species, array_to_string(genes, '+') as gene_group, unnest(genes) as gene, is_built_in
from every_group;
