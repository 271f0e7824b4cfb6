-- One row per clone, under its storage key: the definition of a clone. Query clones instead.
-- abundance: The summed abundance of the clone's rows.
create or replace view repertoire_clones as
select repertoire_key, v_gene, j_gene, junction_aa, sum(abundance)::bigint as abundance
from rearrangement_rows
where not_counted_reason is null and load_id <= (select max(load_id) from loads)
group by repertoire_key, v_gene, j_gene, junction_aa;
