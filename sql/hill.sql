-- One row per sample and locus that has clones, with its observed Hill number at any order from 0 to 'infinity'.
-- The columns are those of diversity_profiles, as in: select * from hill(1.5).
create or replace macro hill(alpha) as table
with orders as (
    select
        study_id, sample_id, locus, clone_count, abundance, spectrum,
        spectrum[1].size as largest,
        case
            when alpha::double >= 0 and not isnan(alpha::double) then alpha::double
            else error('A Hill order is 0 or more.')
        end as hill_order
    from repertoire_spectra
),

numbers as (
    select
        study_id, sample_id, locus, clone_count, hill_order,
        case
            when hill_order = 0 then clone_count
            when isinf(hill_order) then abundance / largest
            when abs(hill_order - 1) < 1e-8 then exp(
                list_sum([part.clones * (part.size / abundance) * ln(abundance / part.size) for part in spectrum])
            )
            -- Factoring out the largest clone keeps high orders from underflowing.
            else exp((
                hill_order * ln(largest / abundance)
                + ln(list_sum([part.clones * pow(part.size / largest, hill_order) for part in spectrum]))
            ) / (1 - hill_order))
        end as diversity
    from orders
)

select study_id, sample_id, locus, hill_order as alpha, diversity, diversity / clone_count as evenness
from numbers;
