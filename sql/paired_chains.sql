-- One row per cell that has a chain that counts, with its best-supported chain of each kind: the one with most UMIs,
-- then most reads. The VDJ chain is IGH, TRB or TRD; the VJ chain is IGK, IGL, IGI, TRA or TRG.
-- A cell_id is local to its file, so chains in two files never pair: put heavy and light chains in one file.
-- pairing: paired (one chain of each kind), extra_chain (both kinds, and more), orphan (one kind only) or mixed (chains of different receptors).
-- vdj_chain_count: The number of VDJ chains.
-- vdj_locus: The VDJ chain's locus.
-- vdj_v_gene: The VDJ chain's V gene.
-- vdj_j_gene: The VDJ chain's J gene.
-- vdj_junction_aa: The VDJ chain's amino-acid junction.
-- isotype: The VDJ chain's isotype.
-- vj_chain_count: The number of VJ chains.
-- vj_locus: The VJ chain's locus.
-- vj_v_gene: The VJ chain's V gene.
-- vj_j_gene: The VJ chain's J gene.
-- vj_junction_aa: The VJ chain's amino-acid junction.
create or replace view paired_chains as
with chains as (
    -- Two contigs of one clone are one chain.
    select
        study_id, sample_id, locus, load_id, cell_id, pair_key, junction_aa,
        max((coalesce(umi_count, 0), coalesce(duplicate_count, 0), coalesce(consensus_count, 0), -source_row))
            as support,
        min(isotype) as isotype
    from detailed_rows
    join repertoires using (repertoire_key)
    where case when not_counted_reason is null and cell_id is not null then load_id end
        <= (select max(load_id) from loads)
    group by study_id, sample_id, locus, load_id, cell_id, pair_key, junction_aa
),

named as (
    select
        study_id, sample_id, load_id, cell_id, support,
        locus in ('IGH', 'TRB', 'TRD') as is_vdj,
        locus in ('IGI', 'IGK', 'IGL', 'TRA', 'TRG') as is_vj,
        case when locus like 'IG_' then 'IG' when locus in ('TRA', 'TRB') then 'AB' when locus like 'TR_' then 'GD' end
            as receptor,
        struct_pack(locus, v_gene, j_gene, junction_aa, isotype) as chain
    from chains
    join gene_pairs using (pair_key)
),

cells as (
    select
        study_id, sample_id, load_id, cell_id,
        min(receptor) <> max(receptor) as is_mixed,
        count(*) filter (where is_vdj) as vdj_chain_count,
        count(*) filter (where is_vj) as vj_chain_count,
        arg_max(chain, support) filter (where is_vdj) as vdj,
        arg_max(chain, support) filter (where is_vj) as vj
    from named
    group by study_id, sample_id, load_id, cell_id
)

select
    study_id, sample_id, cell_id,
    case
        when is_mixed then 'mixed'
        when vdj_chain_count = 0 or vj_chain_count = 0 then 'orphan'
        when vdj_chain_count + vj_chain_count > 2 then 'extra_chain'
        else 'paired'
    end as pairing,
    vdj_chain_count, vdj.locus as vdj_locus, vdj.v_gene as vdj_v_gene, vdj.j_gene as vdj_j_gene,
    vdj.junction_aa as vdj_junction_aa, vdj.isotype,
    vj_chain_count, vj.locus as vj_locus, vj.v_gene as vj_v_gene, vj.j_gene as vj_j_gene,
    vj.junction_aa as vj_junction_aa,
    load_id
from cells;
