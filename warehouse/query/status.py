"""What a warehouse holds, and what needs attention."""

from dataclasses import dataclass
from typing import Any

from airrhouse.warehouse.storage.statements import Connection, records

_STUDIES = """
    with totals as (
        select study_id, string_agg(distinct locus, ', ' order by locus) as loci, sum(clone_count)::bigint as clones,
            string_agg(distinct count_unit, ', ' order by count_unit) as count_units
        from clone_counts group by study_id
    ),
    sizes as (
        select study_id, sum(row_count)::bigint as "rows"
        from row_tallies join repertoires using (repertoire_key) group by study_id
    )
    select study_id, sample_count as samples, subject_count as subjects, loci, "rows", clones, count_units
    from studies left join sizes using (study_id) left join totals using (study_id) order by study_id"""
_ANALYSES = """
    select analysis, kind, analysed_locus as locus, sample_count as samples, depth, is_stale
    from analyses order by analysis"""
_FILES = """
    select path, status, reason from seen_files
    where status in ('refused', 'waiting') or (status = 'loaded' and reason is not null) order by status, path"""

# A stray chain of another locus, in a few rows of a sample, says nothing of the sample's quality.
MAIN_LOCI = """
    select * from sample_quality qualify row_count >= 0.05 * sum(row_count) over (partition by study_id, sample_id)"""
_QUALITY = """
    select study_id, locus, min(clone_count) as fewest_clones, median(clone_count)::bigint as median_clones,
        round(median(productive_share), 3) as productive, round(median(unknown_gene_share), 3) as unknown_genes,
        round(median(ambiguous_share), 3) as ambiguous_genes, count(*) filter (where warnings <> []) as warned_samples
    from main_loci group by study_id, locus order by study_id, locus"""
_WARNINGS = """
    select study_id, locus, warning, count(*) as samples,
        array_to_string(list(sample_id order by sample_id)[:2], ', ') || if(count(*) > 2, ', ...', '') as such_as
    from (select study_id, sample_id, locus, unnest(warnings) as warning from main_loci)
    group by study_id, locus, warning order by study_id, locus, warning"""


@dataclass(frozen=True)
class Status:
    notes: list[str]
    # Title -> rows. The first is one row per study.
    tables: dict[str, list[dict[str, Any]]]


def status_of(db: Connection) -> Status:
    tables = {"studies": records(db, _STUDIES), "analyses": records(db, _ANALYSES)}
    db.execute(f"create or replace temp table main_loci as {MAIN_LOCI}")
    tables["sample quality"] = records(db, _QUALITY)
    tables["samples that need attention"] = records(db, _WARNINGS)
    tables["files that need attention"] = records(db, _FILES)
    studies = tables["studies"]
    samples, rows = (sum(study[name] or 0 for study in studies) for name in ("samples", "rows"))
    notes = [f"Studies: {len(studies):,}. Samples: {samples:,}. Rows: {rows:,}."]
    for run in records(db, "select started_at, finished_at from ingest_runs order by run_id desc limit 1"):
        ending = "" if run["finished_at"] else " It has not finished; if it was stopped, run it again."
        notes.append(f"The last ingest that changed anything started at {run['started_at']} UTC.{ending}")
    if stale := [each["analysis"] for each in tables["analyses"] if each["is_stale"]]:
        notes.append(f"Stale: {', '.join(stale)}. Run `airrhouse refresh`.")
    if tables["samples that need attention"]:
        notes.append("Some samples have warnings. The view sample_quality has a row for each.")
    return Status(notes, tables)
