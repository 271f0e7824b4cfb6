-- One row per study.
-- sample_count: The number of samples.
-- subject_count: The number of subjects.
create or replace view studies as
select study_id, count(*) as sample_count, count(distinct subject_id) as subject_count
from samples
group by study_id;
