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
with sums as (
    select
        study_id, sample_id, locus, count_unit, abundance, clone_count as richness,
        list_sum([part.clones * (part.size / abundance) * ln(abundance / part.size) for part in spectrum]) as shannon,
        list_sum([part.clones * pow(part.size / abundance, 2) for part in spectrum]) as simpson,
        spectrum[1].size / abundance as berger_parker,
        coalesce([part.clones for part in spectrum if part.size = 1][1], 0) as singletons,
        coalesce([part.clones for part in spectrum if part.size = 2][1], 0) as doubletons,
        -- These two walk down from the largest clones, keeping a total abundance in size and a count in clones.
        list_reduce(
            spectrum::struct(size double, clones double)[],
            lambda seen, part: struct_pack(
                size := seen.size + part.clones * part.size * (clone_count - 2 * seen.clones - part.clones),
                clones := seen.clones + part.clones
            ),
            struct_pack(size := 0::double, clones := 0::double)
        ).size / abundance / clone_count as gini,
        list_reduce(
            spectrum,
            lambda seen, part: struct_pack(
                size := seen.size + part.clones * part.size,
                clones := seen.clones
                    + least(part.clones, greatest(ceil((abundance / 2 - seen.size) / part.size), 0))::bigint
            ),
            struct_pack(size := 0::bigint, clones := 0::bigint)
        ).clones as d50
    from repertoire_spectra
),

estimates as (
    select
        *,
        shannon / nullif(ln(richness), 0) as pielou,
        (abundance - 1) / abundance * singletons
            * if(doubletons > 0, singletons / doubletons, singletons - 1) / 2 as unseen
    from sums
)

select
    study_id, sample_id, locus, count_unit, abundance, richness,
    shannon, simpson, 1 - simpson as gini_simpson, 1 / simpson as inverse_simpson,
    -- Rounding can put an even sample a hair above 1.
    if(pielou > 1, 1, pielou) as pielou, if(pielou > 1, 0, 1 - pielou) as clonality,
    berger_parker, gini, d50, singletons, doubletons,
    richness + unseen as chao1,
    1 - if(unseen > 0, singletons * unseen / (abundance * unseen + singletons), 0) as coverage
from estimates;
