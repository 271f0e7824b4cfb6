"""Delete samples with their rows and results, or whole analyses."""

from collections.abc import Callable

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.ingest.catalog import Catalog, SampleId
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.publishing import publish_catalog
from airrhouse.warehouse.options.upkeep import RemoveOptions
from airrhouse.warehouse.storage.guarded import lock_settings, selected_samples, users_sql
from airrhouse.warehouse.storage.statements import Connection, among, delete_matching, tables_with
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import publishing, write
from airrhouse.warehouse.upkeep.finding import Finder

# Takes the samples and the analyses that would go, and raises to stop.
Confirm = Callable[[list[SampleId], list[str]], None]


def remove(store: Store, options: RemoveOptions, confirm: Confirm | None = None) -> tuple[list[SampleId], list[str]]:
    """Return the samples and analyses that were deleted. An analysis goes with the last of its samples."""
    with store.read() as db:
        lock_settings(db)
        samples = _chosen_samples(db, options)
        stored = [name for (name,) in db.execute("select analysis from analyses").fetchall()]
    for name in set(options.analysis).difference(stored):
        raise AirrhouseError(f'There is no analysis "{name}"{nearest(name, stored)}.')
    if confirm:
        confirm(samples, list(options.analysis))
    with write(store) as db, publishing(db):
        _remove_samples(db, samples)
        orphans = "select analysis from analyses anti join (from analysis_samples where is_included) using (analysis)"
        analyses = sorted({*options.analysis, *(name for (name,) in db.execute(orphans).fetchall())})
        for table in tables_with(db, "analysis"):
            delete_matching(db, table, "analysis", analyses)
    return samples, analyses


def _chosen_samples(db: Connection, options: RemoveOptions) -> list[SampleId]:
    catalog = Catalog(db)
    named = {catalog.samples[key] for key in Finder(catalog).samples(options.sample, options.study)}
    if not options.where:
        return sorted(named)
    with users_sql("--where"):
        passing = db.execute(f"select study_id, sample_id from {selected_samples(options.where)}").fetchall()
    if samples := sorted(SampleId(*ids) for ids in passing if ids in named or not named):
        return samples
    raise AirrhouseError(f"No sample passes --where {options.where}. Nothing was removed.")


def _remove_samples(db: Connection, samples: list[SampleId]) -> None:
    catalog = Catalog(db)
    for key in filter(None, map(catalog.stored_key, samples)):
        for load in list(catalog.by_sample[key].values()):
            catalog.drop_sample(load, key, "its samples were removed")
    emptied = [load.load_id for load in catalog.loads.values() if not load.sample_keys]
    publish_catalog(db, catalog, Metadata(db), {})
    db.execute(f"delete from rejected_rows where {among('load_id', emptied)}")
    for column in ("study_id", "new_study_id"):
        for table in tables_with(db, column):
            db.execute(f"delete from {table} where {column} not in (select study_id from sample_records)")
