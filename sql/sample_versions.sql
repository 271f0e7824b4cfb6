-- One row per sample, with a digest that tells whether an analysis of it is stale.
-- version: A digest of the sample's ids, source files, load options and metadata.
create or replace view sample_versions as
with ingredients as (
    select sample_key, md5(concat_ws('/', checksum, options, rules_version, source_sample)) as digest
    from load_samples
    join loads using (load_id)
    union all
    select sample_key, md5(field) || md5(value) as digest
    from sample_metadata
    where value is not null
)

select
    study_id, sample_id,
    md5(md5(study_id) || md5(sample_id) || string_agg(digest, '' order by digest)) as version
from sample_records
join ingredients using (sample_key)
group by study_id, sample_id;
