-- One row per sample, locus and isotype, over the rows that count and have one.
-- clone_count: The number of clones with this isotype. A clone that has switched counts under each of its isotypes.
-- abundance: The summed abundance of the rows with this isotype.
-- clone_fraction: The isotype's share of those counts. It sums to 1 in a sample and locus.
-- frequency: The isotype's share of the abundance that has an isotype.
create or replace view isotype_usage as
with switched as (
    select study_id, sample_id, locus, isotype, sum(detailed_rows.abundance) as abundance
    from detailed_rows
    join repertoires using (repertoire_key)
    where case when not_counted_reason is null and isotype is not null then load_id end
        <= (select max(load_id) from loads)
    group by study_id, sample_id, locus, isotype, pair_key, junction_aa
),

isotypes as (
    select study_id, sample_id, locus, isotype, count(*) as clone_count, sum(abundance)::bigint as abundance
    from switched
    group by study_id, sample_id, locus, isotype
),

shares as (
    select
        study_id, sample_id, locus, sum(clone_count) as all_clones, sum(abundance) as all_abundance,
        unnest(list(struct_pack(isotype, clone_count, abundance))) as part
    from isotypes
    group by study_id, sample_id, locus
)

select
    study_id, sample_id, locus, part.isotype, part.clone_count, part.abundance,
    part.clone_count / all_clones as clone_fraction,
    part.abundance / all_abundance as frequency
from shares;
