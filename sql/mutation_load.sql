-- One row per sample and locus whose files give v_identity. A row's mutation is 1 - v_identity, and a clone's is the
-- mean over its rows, weighted by abundance. Sequencing errors and unlisted alleles also count as mutation.
-- clone_count: The number of clones that have a v_identity.
-- mean_mutation: The mean over clones, each counted once.
-- median_mutation: The median over clones.
-- weighted_mutation: The mean over clones, weighted by abundance.
-- mutated_fraction: The share of clones whose mutation is over 2%.
create or replace view mutation_load as
with mutations as (
    select
        study_id, sample_id, locus, sum(stored.abundance) as abundance,
        sum(stored.abundance * (1 - v_identity)) / sum(stored.abundance) as mutation
    from detailed_rows as stored
    join repertoires using (repertoire_key)
    where case when not_counted_reason is null and v_identity is not null then load_id end
        <= (select max(load_id) from loads)
    group by study_id, sample_id, locus, pair_key, junction_aa
)

select
    study_id, sample_id, locus,
    count(*) as clone_count, avg(mutation) as mean_mutation, median(mutation) as median_mutation,
    sum(abundance * mutation) / sum(abundance) as weighted_mutation,
    -- Unrounded, 1 - 0.98 is over 0.02.
    count_if(round(mutation, 9) > 0.02) / count(*) as mutated_fraction
from mutations
group by study_id, sample_id, locus;
