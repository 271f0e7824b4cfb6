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
    union all
    -- Much of the mouse TRA locus is present two or three times: D and N mark the copies.
    select 'mouse', unnest([
        'TRAV3-2 TRAV3D-2 TRAV3N-2', 'TRAV3-3 TRAV3D-3 TRAV3N-3', 'TRAV4-2 TRAV4D-2', 'TRAV4-3 TRAV4D-3 TRAV4N-3',
        'TRAV4-4/DV10 TRAV4D-4 TRAV4N-4', 'TRAV5-2 TRAV5D-2 TRAV5N-2', 'TRAV5-3 TRAV5D-3 TRAV5N-3',
        'TRAV5-4 TRAV5D-4 TRAV5N-4', 'TRAV6-3 TRAV6D-3', 'TRAV6-4 TRAV6D-4', 'TRAV6-5 TRAV6D-5 TRAV6N-5',
        'TRAV6-6 TRAV6D-6 TRAV6N-6', 'TRAV6-7/DV9 TRAV6D-7 TRAV6N-7', 'TRAV7-2 TRAV7D-2', 'TRAV7-3 TRAV7D-3',
        'TRAV7-4 TRAV7D-4 TRAV7N-4', 'TRAV7-5 TRAV7D-5 TRAV7N-5', 'TRAV7-6 TRAV7D-6 TRAV7N-6', 'TRAV8-1 TRAV8D-1',
        'TRAV8-2 TRAV8D-2 TRAV8N-2', 'TRAV9-1 TRAV9D-1 TRAV9N-1', 'TRAV9-2 TRAV9D-2 TRAV9N-2',
        'TRAV9-3 TRAV9D-3 TRAV9N-3', 'TRAV9-4 TRAV9D-4 TRAV9N-4', 'TRAV10 TRAV10D TRAV10N', 'TRAV11 TRAV11D TRAV11N',
        'TRAV12-1 TRAV12D-1 TRAV12N-1', 'TRAV12-2 TRAV12D-2 TRAV12N-2', 'TRAV12-3 TRAV12D-3 TRAV12N-3',
        'TRAV13-1 TRAV13D-1 TRAV13N-1', 'TRAV13-2 TRAV13D-2 TRAV13N-2', 'TRAV13-3 TRAV13D-3 TRAV13N-3',
        'TRAV13-4/DV7 TRAV13D-4 TRAV13N-4', 'TRAV14-1 TRAV14D-1 TRAV14N-1', 'TRAV14-2 TRAV14D-2 TRAV14N-2',
        'TRAV14-3 TRAV14D-3/DV8 TRAV14N-3', 'TRAV15-1/DV6-1 TRAV15D-1/DV6D-1 TRAV15N-1',
        'TRAV15-2/DV6-2 TRAV15D-2/DV6D-2 TRAV15N-2', 'TRAV15-3 TRAV15D-3 TRAV15N-3', 'TRAV16 TRAV16D/DV11 TRAV16N'
    ])
),

every_group as (
    select species, string_split(names, ' ') as genes, true as is_built_in from built_in
    union all
    select species, genes, false as is_built_in from added_gene_groups
)

select species, array_to_string(genes, '+') as gene_group, unnest(genes) as gene, is_built_in
from every_group;
