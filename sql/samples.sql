-- One row per sample, with each column of its sample sheet under its own name and type.
-- subject_id: The person or animal, local to the study. It defaults to the sample's id.
create or replace view samples as
with metadata as (
    select sample_key, map(list(field), list(value)) as cells
    from sample_metadata
    group by sample_key
)

select
    sample_records.study_id,
    sample_records.sample_id,
    coalesce(metadata.cells['subject_id'], sample_records.sample_id) as subject_id,
    sample_records.species/* metadata columns */
from sample_records
left join metadata using (sample_key);
