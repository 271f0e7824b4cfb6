"""An analysis is stale when the samples that it would select now are not the ones that it saw."""

from contextlib import suppress

import duckdb

from airrhouse.warehouse.storage.guarded import selected_samples
from airrhouse.warehouse.storage.inputs import mark_outdated
from airrhouse.warehouse.storage.statements import Connection, value


def selection_version(db: Connection, where: str | None) -> str:
    """Return a digest that changes with the selected set, and with any member's rows, metadata or donor."""
    query = f"""
        with selected as materialized (select study_id, sample_id, subject_id from {selected_samples(where)}),
        versions as (
            select version from sample_versions semi join selected using (study_id, sample_id)
            union
            -- A subject's donor_id may be on a sample that is not selected.
            select md5(md5(study_id) || md5(subject_id) || value)
            from sample_metadata join sample_records using (sample_key)
            join (select study_id, sample_id, subject_id from samples) using (study_id, sample_id)
            semi join selected using (study_id, subject_id)
            where field = 'donor_id' and value is not null)
        select md5(coalesce(string_agg(version, '' order by version), '')) from versions"""
    return str(value(db, query))


def drifted(db: Connection) -> list[str]:
    """Return the analyses that went stale with no write of ours: a --where can read analysts' tables, or the date."""
    names: list[str] = []
    fresh = """
        select selection, selection_version, list(analysis) from analyses
        where selection is not null and not is_stale group by all"""
    for where, version, analyses in db.execute(fresh).fetchall():
        with suppress(duckdb.Error):
            names += analyses if selection_version(db, where) != version else []
    return names


def recompute_staleness(db: Connection) -> None:
    if selections := db.execute("select distinct selection from analyses").fetchall():
        mark_outdated(db)
    for (where,) in selections:
        try:
            version = selection_version(db, where)
        except duckdb.Error:
            # The filter no longer runs, perhaps because its column is gone: the analysis stays stale.
            continue
        db.execute(
            "update analyses set is_stale = false where selection is not distinct from ? and selection_version = ?",
            [where, version],
        )
