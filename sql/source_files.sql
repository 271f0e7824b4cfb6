-- One row per file that an ingest has met: what happened to it last, and what is stored from it.
-- A refused file can still have rows: those of its last good version.
-- reason: Why it was not loaded, or what was odd about it.
-- study_id: The study of its first sample.
-- sample_ids: The samples that it feeds.
-- rows_stored: Its rows in rearrangements, or its cells if it is a V x J count table.
-- rows_counted: Those of them that count.
-- run_id: The run that last changed its status or its rows.
create or replace view source_files as
with tallies as (
    select
        load_id,
        sum(row_count) as rows_stored,
        sum(row_count) filter (where not_counted_reason is null) as rows_counted
    from row_tallies
    group by load_id
),

fed as (
    select load_id, min(study_id) as study_id, list(sample_id order by sample_id) as sample_ids
    from load_samples
    join sample_records using (sample_key)
    group by load_id
)

select
    seen_files.path, seen_files.status, seen_files.reason,
    loads.format, loads.checksum, fed.study_id, fed.sample_ids,
    loads.rows_read,
    case when loads.load_id is not null then coalesce(tallies.rows_stored, 0)::bigint end as rows_stored,
    case when loads.load_id is not null then coalesce(tallies.rows_counted, 0)::bigint end as rows_counted,
    loads.rows_rejected, loads.rows_removed,
    loads.count_column, loads.count_unit, loads.species, loads.species_basis,
    loads.unknown_genes, loads.columns_left, loads.options, loads.load_id, seen_files.run_id
from seen_files
left join loads on loads.path = seen_files.path
left join tallies on tallies.load_id = loads.load_id
left join fed on fed.load_id = loads.load_id;
