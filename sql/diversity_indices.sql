-- One row per sample and locus that has clones, with the usual indices as observed.
-- Depth affects them, so compare samples with a profile analysis instead.
-- abundance: The summed abundance of the clones: the depth.
-- richness: The number of clones.
-- shannon: Shannon entropy, -sum(p ln p), over clone frequencies p.
-- simpson: Simpson's index, sum(p^2): the chance that two draws with replacement are one clone.
-- gini_simpson: One minus Simpson's index.
-- inverse_simpson: One over Simpson's index: the Hill number of order 2.
-- pielou: Pielou's evenness, shannon / ln(richness). NULL for a single clone.
-- clonality: One minus Pielou's evenness: 0 is even, and near 1 is one dominant clone. NULL for a single clone.
-- berger_parker: The frequency of the largest clone.
-- gini: The Gini coefficient of clone sizes: 0 when all are equal.
-- d50: The fewest clones that hold half of the abundance. Divide by richness for the fraction.
-- singletons: The number of clones of size 1.
-- doubletons: The number of clones of size 2.
-- chao1: Chao's lower bound on true richness, as in iNEXT. It assumes independent draws, which PCR reads are not.
-- coverage: The estimated share of the population that belongs to clones seen (Chao and Jost), on the same assumption.
create or replace view diversity_indices as
with sizes as (
    select study_id, sample_id, locus, count_unit, abundance, clone_count, unnest(spectrum, recursive := true)
    from repertoire_spectra
),

running as (
    select
        *, size / abundance as share,
        sum(clones) over largest_first - clones as larger_clones,
        sum(clones * size) over largest_first - clones * size as larger_abundance
    from sizes
    window largest_first as (partition by study_id, sample_id, locus order by size desc)
),

sums as (
    select
        study_id, sample_id, locus, count_unit, abundance, clone_count as richness,
        sum(clones * share * ln(abundance / size) order by size) as shannon,
        sum(clones * share * share order by size) as simpson,
        max(share) as berger_parker,
        coalesce(max(clones) filter (size = 1), 0) as singletons,
        coalesce(max(clones) filter (size = 2), 0) as doubletons,
        sum(clones * size * (clone_count - 2 * larger_clones - clones)) / abundance / clone_count as gini,
        sum(least(clones, greatest(ceil((abundance / 2 - larger_abundance) / size), 0)))::bigint as d50
    from running
    group by study_id, sample_id, locus, count_unit, abundance, clone_count
),

estimates as (
    select
        *,
        shannon / nullif(ln(richness), 0) as pielou,
        (abundance - 1) / abundance * singletons
            * case when doubletons > 0 then singletons / doubletons else singletons - 1 end / 2 as unseen
    from sums
)

select
    study_id, sample_id, locus, count_unit, abundance, richness,
    shannon, simpson, 1 - simpson as gini_simpson, 1 / simpson as inverse_simpson,
    -- Rounding can put an even sample a hair above 1.
    case when pielou > 1 then 1 else pielou end as pielou,
    case when pielou > 1 then 0 else 1 - pielou end as clonality,
    berger_parker, gini, d50, singletons, doubletons,
    richness + unseen as chao1,
    1 - case when unseen > 0 then singletons * unseen / (abundance * unseen + singletons) else 0 end as coverage
from estimates;
