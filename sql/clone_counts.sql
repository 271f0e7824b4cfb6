-- One row per sample and locus in which anything counts.
-- abundance: The summed abundance of the clones. NULL for a V x J count table, which has none.
create or replace view clone_counts as
select study_id, sample_id, locus, clone_count, abundance, count_unit
from repertoires
where clone_count > 0;
