"""Verify the row accounting and the summaries against the rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from airrhouse.warehouse.ingest.summaries import KEYS_PER_SAMPLE, SUMMARY_TABLES, derive_summaries
from airrhouse.warehouse.storage.statements import Connection, value
from airrhouse.warehouse.storage.store import CATALOG, Store
from airrhouse.warehouse.storage.writing import ROW_TABLES, publishing, write

_DERIVED_TABLES = (*SUMMARY_TABLES, "diversity_profiles")
_ROWS = " union all ".join(f"select load_id, repertoire_key, pair_key from {table}" for table in ROW_TABLES)
_RELOAD = "Restore a backup, or remove the sample and ingest it with --restore."


@dataclass(frozen=True)
class Problem:
    subject: str
    problem: str


def check(store: Store) -> tuple[list[Problem], int]:
    """Return what is wrong, and how many rows were examined."""
    with store.read() as db:
        db.execute(f"""
            create temp table counted as
            select load_id, repertoire_key, count(*) as row_count,
                count(*) filter (where pair_key not in (select pair_key from gene_pairs)) as without_genes
            from ({_ROWS}) where load_id <= (select max(load_id) from loads) group by all""")
        return [*_accounting(db), *_summaries(db)], value(db, "select coalesce(sum(row_count), 0) from counted")


def repair(store: Store) -> None:
    """Derive every summary again from the rows."""
    with write(store) as db, publishing(db):
        for table in _DERIVED_TABLES:
            db.execute(f"delete from {table}")
        derive_summaries(db, _sample_keys(db))


def _sample_keys(db: Connection) -> list[int]:
    return [key for (key,) in db.execute("select sample_key from sample_records").fetchall()]


def _accounting(db: Connection) -> Iterator[Problem]:
    files = """
        select path, rows_read, coalesce(stored, 0), rows_rejected, rows_removed, coalesce(listed, 0), has_samples
        from loads
        left join (select load_id, sum(row_count) as stored from counted group by all) using (load_id)
        left join (select load_id, count(*) as listed from rejected_rows group by all) using (load_id)
        left join (select load_id, count(sample_key) > 0 as has_samples from load_samples group by all) using (load_id)
        order by path"""
    for path, read, stored, rejected, removed, listed, has_samples in db.execute(files).fetchall():
        if read != stored + rejected + removed:
            counts = (
                f"{read:,} rows were read, but {stored:,} are stored, {rejected:,} rejected and {removed:,} removed"
            )
            yield Problem(path, f"{counts}. {_RELOAD}")
        if has_samples and listed != rejected:
            yield Problem(path, f"{rejected:,} rows were rejected, but rejected_rows has {listed:,}. {_RELOAD}")
    strays = f"""
        select sum(if(sample_key is null, row_count, without_genes)) from counted
        left join (
            select distinct load_id, sample_key from load_samples semi join sample_records using (sample_key)
        ) as owner on owner.load_id = counted.load_id and sample_key = repertoire_key // {KEYS_PER_SAMPLE}"""
    if rows := value(db, strays):
        yield Problem("rearrangements", f"{rows:,} rows have lost their file, sample or genes. Restore a backup.")


def _summaries(db: Connection) -> Iterator[Problem]:
    # Temporary tables hide the stored ones of the same names, so the ingest's own code fills them.
    for table in _DERIVED_TABLES:
        db.execute(f"create temp table {table} as from {CATALOG}.main.{table} limit 0")
    derive_summaries(db, _sample_keys(db))
    for table in _DERIVED_TABLES:
        is_profile = table == "diversity_profiles"
        # Single precision leaves room for another machine's rounding.
        columns = "study_id, sample_id, locus, alpha, diversity::float, evenness::float" if is_profile else "*"
        stored, derived = (f"select {columns} from {catalog}.main.{table}" for catalog in (CATALOG, "temp"))
        owner = (
            "using (study_id, sample_id)"
            if is_profile
            else f"on owner.sample_key = repertoire_key // {KEYS_PER_SAMPLE}"
        )
        differing = f"""
            select distinct coalesce(owner.study_id || '/' || owner.sample_id, 'no sample') as subject
            from (({stored} except all {derived}) union all ({derived} except all {stored}))
            left join sample_records as owner {owner} order by subject"""
        for (subject,) in db.execute(differing).fetchall():
            yield Problem(
                subject, f"its {table} differ from its rows. If the rows are right, run `airrhouse check --repair`."
            )
