-- One row per sample and locus that has rows, with what may make its numbers mislead. No row is read.
-- row_count: Its rows, whether they count or not; for a V x J count table, its cells.
-- productive_share: The share of its rows that are productive. NULL for a V x J count table.
-- counted_share: The share of its rows that count.
-- unknown_gene_share: The share of its clones whose V or J gene is missing, only a family, or not an IMGT name.
-- ambiguous_share: The share of its rows that count whose V or J call was a tie between genes.
-- singleton_share: The share of its clones that have size 1. NULL for a V x J count table.
-- smallest_clone_size: The abundance of its smallest clone.
-- commonest_clone_size: The abundance that most clones have. Among independent draws it is nearly always 1.
-- lacks_singletons: Whether, among 50 clones or more, another size is over twice as common as 1, as after PCR.
-- looks_truncated: Whether it seems to hold only the top clones: a round number of rows, or no size under 3.
-- warnings: What needs a look, in words. Empty if nothing does.
create or replace view sample_quality as
with tallies as (
    select
        repertoire_key,
        sum(row_count)::bigint as row_count,
        coalesce(sum(row_count) filter (where not_counted_reason is null), 0) as counted_rows,
        coalesce(sum(row_count) filter (where not_counted_reason = 'not productive'), 0) as unproductive_rows,
        coalesce(sum(row_count) filter (where not_counted_reason is null and is_ambiguous), 0) as ambiguous_rows
    from row_tallies
    group by repertoire_key
),

odd_names as (
    select distinct repertoire_key, unnest(unknown_genes) as gene
    from row_tallies
    join loads using (load_id)
),

unknown_genes as (
    select pairs.repertoire_key, sum(pairs.clone_count) as clone_count
    from vj_summaries as pairs
    left join odd_names as odd_v on odd_v.repertoire_key = pairs.repertoire_key and odd_v.gene = pairs.v_gene
    left join odd_names as odd_j on odd_j.repertoire_key = pairs.repertoire_key and odd_j.gene = pairs.j_gene
    where pairs.v_gene is null or pairs.j_gene is null or odd_v.gene is not null or odd_j.gene is not null
    group by pairs.repertoire_key
),

sizes as (
    select
        repertoire_key,
        coalesce(sum(clone_count) filter (where clone_size = 1), 0) as singletons,
        max(clone_count) as most_of_one_size,
        min(clone_size) as smallest_clone_size,
        first(clone_size order by clone_count desc, clone_size) as commonest_clone_size
    from clone_spectra
    group by repertoire_key
),

measures as (
    select
        repertoires.study_id, repertoires.sample_id, repertoires.locus, repertoires.count_unit,
        tallies.row_count, repertoires.clone_count, repertoires.abundance,
        case when repertoires.count_unit is distinct from 'clones' then
            1 - tallies.unproductive_rows / tallies.row_count
        end as productive_share,
        tallies.counted_rows / tallies.row_count as counted_share,
        coalesce(unknown_genes.clone_count, 0) / nullif(repertoires.clone_count, 0) as unknown_gene_share,
        tallies.ambiguous_rows / nullif(tallies.counted_rows, 0) as ambiguous_share,
        sizes.singletons / repertoires.clone_count as singleton_share,
        sizes.smallest_clone_size, sizes.commonest_clone_size,
        case when sizes.repertoire_key is not null then
            repertoires.clone_count >= 50 and sizes.singletons < sizes.most_of_one_size / 2
        end as lacks_singletons,
        -- A round number of single reads or cells is a random subsample, which does no harm.
        case when sizes.repertoire_key is not null then
            (repertoires.clone_count >= 20 and sizes.smallest_clone_size > 2)
            or (
                (tallies.row_count % 500 = 0 or tallies.row_count in (100, 200, 250))
                and repertoires.abundance > tallies.counted_rows
            )
        end as looks_truncated,
        median(nullif(repertoires.clone_count, 0))
            over (partition by repertoires.study_id, repertoires.locus) as usual_clone_count
    from repertoires
    join tallies on tallies.repertoire_key = repertoires.repertoire_key
    left join unknown_genes on unknown_genes.repertoire_key = repertoires.repertoire_key
    left join sizes on sizes.repertoire_key = repertoires.repertoire_key
)

select
    study_id, sample_id, locus, count_unit, row_count, clone_count, abundance,
    productive_share, counted_share, unknown_gene_share, ambiguous_share,
    singleton_share, smallest_clone_size, commonest_clone_size, lacks_singletons, looks_truncated,
    [
        warning for warning in [
            case
                when clone_count = 0 then 'nothing counts'
                when clone_count < usual_clone_count / 10 then 'under a tenth of its study''s median clones'
            end,
            case when productive_share < 0.5 then 'under half is productive' end,
            case when unknown_gene_share > 0.2 then 'over a fifth of clones have an unknown gene' end,
            case when ambiguous_share > 0.5 then 'over half of gene calls are ties' end,
            case
                when looks_truncated then 'looks truncated, so rarefaction misleads'
                when lacks_singletons then 'lacks singletons, so rarefaction misleads'
                when singleton_share = 1 and clone_count >= 100 then 'every clone has size 1: counts may be missing'
            end
        ] if warning is not null
    ] as warnings
from measures;
