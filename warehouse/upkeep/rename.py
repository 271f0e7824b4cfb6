"""Change the id of a study or a sample, wherever it is stored."""

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.ingest.catalog import Catalog, SampleId
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.publishing import sample_references
from airrhouse.warehouse.options.upkeep import RenameOptions
from airrhouse.warehouse.storage.statements import Connection, tables_with, value
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import publishing, write
from airrhouse.warehouse.upkeep.finding import Finder


def rename(store: Store, options: RenameOptions) -> dict[SampleId, SampleId]:
    """Return each sample's old and new ids."""
    with write(store) as db, publishing(db):
        catalog = Catalog(db)
        if options.sample is None:
            return _rename_study(db, catalog, str(options.study), str(options.to or options.to_study))
        key = Finder(catalog).sample(options.sample, options.study)
        old = catalog.samples[key]
        new = SampleId(options.to_study or old.study, options.to or old.sample)
        if catalog.stored_key(new) is not None:
            raise AirrhouseError(f"Cannot rename {old}: there is already a sample {new}. Nothing was changed.")
        _keep_subjects_apart(db, key, old, new)
        for table, study, sample in sample_references(db):
            db.execute(f"update {table} set {study} = ?, {sample} = ? where {study} = ? and {sample} = ?", [*new, *old])
        return {old: new}


def _rename_study(db: Connection, catalog: Catalog, old: str, new: str) -> dict[SampleId, SampleId]:
    samples = [catalog.samples[key] for key in Finder(catalog).study(old)]
    if any(sample.study == new for sample in catalog.samples.values()):
        raise AirrhouseError(
            f"Cannot rename {old}: there is already a study {new}, and subjects with the same id would merge. "
            "Nothing was changed. Move samples one at a time with --sample and --to-study."
        )
    columns = {(table, study) for table, study, _ in sample_references(db)}
    columns |= {(table, name) for name in ("study_id", "new_study_id") for table in tables_with(db, name)}
    for table, column in columns:
        db.execute(f"update {table} set {column} = ? where {column} = ?", [new, old])
    db.execute("delete from study_renames where old_study_id in (?, ?)", [old, new])
    db.execute("insert into study_renames (old_study_id, new_study_id) values (?, ?)", [old, new])
    return {sample: SampleId(new, sample.sample) for sample in samples}


def _keep_subjects_apart(db: Connection, key: int, old: SampleId, new: SampleId) -> None:
    """A subject's id defaults to its sample's, so a rename could join two people, or split one."""
    subject = value(db, "select subject_id from samples where study_id = ? and sample_id = ?", list(old))
    sharing = "select count(*) from samples where study_id = ? and subject_id in (?, ?) and sample_id <> ?"
    if subject == old.sample and value(db, sharing, [new.study, old.sample, new.sample, old.sample]):
        metadata = Metadata(db)
        metadata.annotate(key, {"subject_id": subject})
        metadata.publish(db)
