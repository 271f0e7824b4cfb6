"""Change samples' metadata from a sheet."""

from collections import defaultdict
from pathlib import Path

from airrhouse.errors import AirrhouseError, InputError
from airrhouse.loaders.sheets import Sheet, SheetRow, nearest, read_sheet
from airrhouse.loaders.species import species_name
from airrhouse.warehouse.ingest.catalog import Catalog, SampleId
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.settings import encoding_name
from airrhouse.warehouse.options.upkeep import AnnotateOptions
from airrhouse.warehouse.storage.locks import writers_turn
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import publishing, write
from airrhouse.warehouse.upkeep.finding import Finder


def annotate(store: Store, path: Path, options: AnnotateOptions) -> tuple[list[SampleId], list[str]]:
    """Apply every row or none. Return the samples that changed, and warnings."""
    store.require()
    with writers_turn(store):
        with store.read() as db:
            catalog, metadata = Catalog(db), Metadata(db)
        try:
            sheet = read_sheet(path.resolve(), encoding_name(options.encoding))
            warnings = metadata.check(sheet.rows)
            for key, values in _values_by_sample(sheet, catalog, options.study).items():
                metadata.annotate(key, values)
        except InputError as error:
            raise AirrhouseError(f"Cannot annotate from {path}: {error}\nNothing was changed.") from None
        changed = sorted(catalog.samples[key] for key in metadata.changed)
        if changed:
            with write(store) as db, publishing(db):
                metadata.publish(db)
    return changed, warnings


def _values_by_sample(sheet: Sheet, catalog: Catalog, study: str | None) -> dict[int, dict[str, str | None]]:
    finder = Finder(catalog)
    by_file: dict[SheetRow, set[int]] = defaultdict(set)
    for load in catalog.loads.values():
        for row in sheet.rows_for_file(Path(load.path), named_by_folder=True):
            by_file[row] |= {
                key for key in load.sample_keys if (study or row.study_id) in (None, catalog.samples[key].study)
            }
    values: dict[int, dict[str, str | None]] = defaultdict(dict)
    for row in sheet.rows:
        key = _sample_of(row, by_file[row], finder, catalog, study)
        _check_controls(row, key, catalog)
        for name, value in row.metadata.items():
            if name not in row.empty and values[key].setdefault(name, value) != value:
                raise InputError(f"line {row.line} and an earlier one give {catalog.samples[key]} different {name}.")
    return values


def _sample_of(row: SheetRow, by_file: set[int], finder: Finder, catalog: Catalog, study: str | None) -> int:
    by_file = {key for key in by_file if row.sample_id in (None, catalog.samples[key].sample)}
    if len(by_file) == 1:
        return min(by_file)
    if row.sample_id is None:
        hint = nearest(row.file or "", (Path(path).name for path in catalog.by_path))
        problem = f"gives {len(by_file)} samples. Add their ids" if by_file else f"is not a stored file{hint}"
        raise InputError(f'on line {row.line}, "{row.file}" {problem}.')
    try:
        return finder.sample(row.sample_id, study or row.study_id)
    except AirrhouseError as error:
        raise InputError(f"on line {row.line}: {error}") from None


def _check_controls(row: SheetRow, key: int, catalog: Catalog) -> None:
    stated = {
        "species": row.species and species_name(row.species),
        "count_unit": row.count_unit,
        "count_column": row.count_column,
    }
    for name, value in stated.items():
        if value and all(getattr(load, name) != value for load in catalog.by_sample[key].values()):
            raise InputError(
                f"line {row.line} changes {name}, which decides how a file is read. "
                "Ingest the file again with this sheet as --samples."
            )
