"""Write a catalog's changes, with the summaries that follow from them."""

from collections.abc import Mapping

import pyarrow as pa

from airrhouse.warehouse.ingest.catalog import Catalog, Changes, Load
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.summaries import count_each_cell_once, delete_summaries, derive_summaries, of_samples
from airrhouse.warehouse.storage.statements import Connection, among, delete_matching, insert, tables_with, value
from airrhouse.warehouse.storage.writing import ROW_TABLES

# Each load id that rows were written under, admitted or not, with its clone sizes if they are known.
Staged = Mapping[int, pa.Table | None]
_SPECIES_BASES = ("stated", "the file", "gene names", "not determined")


def publish_catalog(db: Connection, catalog: Catalog, metadata: Metadata, staged: Staged) -> None:
    """Call inside ``publishing``."""
    changes, catalog.changes = catalog.changes, Changes()
    gone = changes.retired | (set(staged) - catalog.loads.keys())
    for table in (*ROW_TABLES, "rejected_rows"):
        db.execute(f"delete from {table} where {among('load_id', gone)}")
    for load_id, key in changes.dropped:
        if load_id in catalog.loads:
            where = f"load_id = {load_id} and {of_samples([key])}"
            catalog.loads[load_id].rows_removed += sum(value(db, f"delete from {t} where {where}") for t in ROW_TABLES)

    loads = [catalog.loads[load_id] for load_id in sorted(changes.loads & catalog.loads.keys())]
    _write_loads(db, loads, changes.loads | changes.retired)
    delete_matching(db, "seen_files", "path", changes.paths)
    insert(db, "seen_files", [vars(catalog.seen[path]) for path in sorted(changes.paths & catalog.seen.keys())])
    if single_cell := [load.load_id for load in loads if load.load_id in staged and load.count_unit == "cells"]:
        count_each_cell_once(db, single_cell)

    if changes.samples:
        remaining = {key for key in changes.samples if catalog.by_sample[key]}
        delete_summaries(db, changes.samples)
        _delete_results(db, changes.samples - remaining)
        for key in changes.samples - remaining:
            metadata.forget(key)
        db.execute(f"delete from sample_records where {among('sample_key', changes.samples)}")
        insert(db, "sample_records", [_sample_record(catalog, key) for key in sorted(remaining)])
        derive_summaries(db, remaining, _whole_sizes(catalog, staged))
    metadata.publish(db)


def _whole_sizes(catalog: Catalog, staged: Staged) -> pa.Table | None:
    """Keep the clone sizes of files that share no sample: a clone can span the files of one."""
    whole = [
        sizes
        for load_id, sizes in staged.items()
        if sizes is not None
        and (load := catalog.loads.get(load_id))
        and len(load.sample_keys) == len(load.parts)
        and all(len(catalog.by_sample[key]) == 1 for key in load.sample_keys)
    ]
    return pa.concat_tables(whole) if whole else None


def _write_loads(db: Connection, loads: list[Load], outdated: set[int]) -> None:
    for table in ("loads", "load_samples"):
        db.execute(f"delete from {table} where {among('load_id', outdated)}")
    insert(db, "loads", [{name: item for name, item in vars(load).items() if name != "parts"} for load in loads])
    insert(db, "load_samples", [{"load_id": load.load_id, **vars(part)} for load in loads for part in load.parts])
    db.execute("""
        update rejected_rows set path = loads.path from loads
        where loads.load_id = rejected_rows.load_id and loads.path <> rejected_rows.path""")


def _sample_record(catalog: Catalog, key: int) -> dict[str, object]:
    best = min(catalog.by_sample[key].values(), key=lambda load: (_SPECIES_BASES.index(load.species_basis), load.path))
    study, sample = catalog.samples[key]
    return {"sample_key": key, "study_id": study, "sample_id": sample, "species": best.species}


def sample_references(db: Connection) -> list[tuple[str, str, str]]:
    """Return each (table, study column, sample column) of ours that names a sample, such as other_sample_id."""
    columns = "select distinct column_name from duckdb_columns() where suffix(column_name, 'sample_id')"
    pairs = [(name.replace("sample_id", "study_id"), name) for (name,) in db.execute(columns).fetchall()]
    return [(table, study, sample) for study, sample in pairs for table in tables_with(db, study, sample)]


def _delete_results(db: Connection, keys: set[int]) -> None:
    """Delete every stored result about samples that are gone. Their analyses become stale."""
    if not keys:
        return
    # They stay so even if the samples come back as they were, since the results do not.
    db.execute(f"""
        update analyses set selection_version = null where analysis in (
            select analysis from analysis_samples join sample_records using (study_id, sample_id)
            where {among("sample_key", keys)})""")
    for table, study, sample in sample_references(db):
        if table != "sample_records":
            db.execute(f"""
                delete from {table} using sample_records as gone
                where {table}.{study} = gone.study_id and {table}.{sample} = gone.sample_id
                    and {among("gone.sample_key", keys)}""")
