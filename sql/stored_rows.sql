-- One row per source row, including any that are not published yet. Query rearrangements instead.
create or replace view stored_rows as
select *, abundance as duplicate_count from plain_rows
union all by name
select * from detailed_rows;
