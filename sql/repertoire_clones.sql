-- One row per clone, under its storage keys: the definition of a clone. Query clones instead.
-- abundance: The summed abundance of the clone's rows.
create or replace view repertoire_clones as
select repertoire_key, pair_key, junction_aa, sum(abundance)::bigint as abundance
from stored_rows
-- Rows that count, in published loads. Written as two tests, it stops DuckDB from skipping other samples' rows.
where case when not_counted_reason is null then load_id end <= (select max(load_id) from loads)
group by repertoire_key, pair_key, junction_aa;
