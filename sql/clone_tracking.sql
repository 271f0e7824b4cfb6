-- One row per clone of a subject and each of that subject's samples with clones at the locus, zeros included.
-- Select a study_id and a subject_id to read only that subject.
-- subject_id: The person or animal, local to the study.
-- abundance: The clone's size in this sample. 0 means that it was not seen, which a shallow sample makes likelier.
-- frequency: The clone's share of the abundance of this sample and locus.
-- sample_count: The number of the subject's samples that have the clone.
-- max_frequency: The clone's highest frequency in any of them.
create or replace view clone_tracking as
with visits as not materialized (
    select study_id, subject_id, sample_id, locus, repertoire_key, repertoires.abundance
    from repertoires
    -- A sheet can give samples a column of any name, such as locus.
    join (select study_id, sample_id, subject_id from samples) using (study_id, sample_id)
),

histories as (
    select
        study_id, subject_id, locus, pair_key, junction_aa,
        map(list(repertoire_key), list(repertoire_clones.abundance)) as sizes,
        count(*) as sample_count, max(repertoire_clones.abundance / visits.abundance) as max_frequency
    from repertoire_clones
    join visits using (repertoire_key)
    group by study_id, subject_id, locus, pair_key, junction_aa
)

select
    study_id, subject_id, sample_id, locus, v_gene, j_gene, junction_aa,
    coalesce(sizes[repertoire_key], 0) as abundance,
    coalesce(sizes[repertoire_key], 0) / visits.abundance as frequency,
    sample_count, max_frequency
from histories
join visits using (study_id, subject_id, locus)
join gene_pairs using (pair_key)
where visits.abundance > 0;
