-- One row per sample, locus and bin of clone frequency, empty bins included.
-- A shallow sample cannot have rare clones: its smallest frequency is one over its abundance.
-- bin: The bin's place, from 1 (rare) to 5 (hyperexpanded).
-- expansion: rare (a frequency up to 0.00001), small (to 0.0001), medium (to 0.001), large (to 0.01) or hyperexpanded.
-- abundance: The summed abundance of the bin's clones.
-- clone_fraction: The bin's share of the clones of its sample and locus.
-- frequency: The bin's share of the abundance of its sample and locus.
create or replace view clonal_expansion as
with bins (bin, expansion, above, up_to) as (
    values
        (1, 'rare', 0::double, 1e-5), (2, 'small', 1e-5, 1e-4), (3, 'medium', 1e-4, 1e-3),
        (4, 'large', 1e-3, 1e-2), (5, 'hyperexpanded', 1e-2, 1)
),

binned as (
    select
        study_id, sample_id, locus, bin, expansion, clone_count as all_clones, abundance as all_abundance,
        [part for part in spectrum if part.size / abundance > above and part.size / abundance <= up_to] as parts
    from repertoire_spectra
    cross join bins
),

totals as (
    select
        study_id, sample_id, locus, bin, expansion, all_clones, all_abundance,
        coalesce(list_sum([part.clones for part in parts]), 0)::bigint as clone_count,
        coalesce(list_sum([part.clones * part.size for part in parts]), 0)::bigint as abundance
    from binned
)

select
    study_id, sample_id, locus, bin, expansion, clone_count, abundance,
    clone_count / all_clones as clone_fraction,
    abundance / all_abundance as frequency
from totals;
