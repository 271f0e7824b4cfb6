-- One row per clone that two or more subjects have, in any studies. Subjects with one donor_id are one person.
-- It reads every sample, unless the query names a locus or a junction.
-- subject_count: The number of subjects that have the clone.
-- study_count: The number of studies that have it.
-- sample_count: The number of samples that have it.
-- study_ids: Those studies.
-- species: The species of those samples. Genes of different species can share a name.
-- max_frequency: Its highest frequency in any sample.
create or replace view public_clones as
-- A sheet can give samples a column of any name, such as locus.
with subjects as (
    select study_id, sample_id, subject_id, species from samples
),

donors as (
    -- A donor_id on any of a subject's samples holds for all of them.
    select study_id, subject_id, min(value) as donor_id
    from sample_metadata
    join sample_records using (sample_key)
    join subjects using (study_id, sample_id)
    where field = 'donor_id'
    group by study_id, subject_id
),

people as (
    select
        repertoire_key, study_id, locus, species, repertoires.abundance,
        dense_rank() over (
            order by donors.donor_id, case when donors.donor_id is null then (study_id, subject_id) end
        ) as person
    from repertoires
    join subjects using (study_id, sample_id)
    left join donors using (study_id, subject_id)
),

-- Most clones are private, so they are dropped before anything costly is counted.
shared as (
    select locus, pair_key, junction_aa
    from repertoire_clones
    join people using (repertoire_key)
    group by locus, pair_key, junction_aa
    having min(person) < max(person)
)

select
    locus, v_gene, j_gene, junction_aa,
    count(distinct person) as subject_count, count(distinct study_id) as study_count, count(*) as sample_count,
    list_sort(list_distinct(list(study_id))) as study_ids, list_sort(list_distinct(list(species))) as species,
    max(repertoire_clones.abundance / people.abundance) as max_frequency
from repertoire_clones
join people using (repertoire_key)
join shared using (locus, pair_key, junction_aa)
join gene_pairs using (pair_key)
group by locus, v_gene, j_gene, junction_aa;
