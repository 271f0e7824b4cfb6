"""Sample sheets: which file is which sample, and what is known about each sample."""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from airrhouse.errors import InputError, NotRepertoireError
from airrhouse.loaders.delimited import NoHeaderError
from airrhouse.loaders.format import Header
from airrhouse.loaders.grids import Grid, read_grid
from airrhouse.loaders.metadata_values import MISSING, standard_spellings
from airrhouse.loaders.options import count_unit_of
from airrhouse.loaders.sources import sample_name_of, stem_of
from airrhouse.loaders.values import header_key

# Columns that steer the load, with their usual spellings. Every other column is metadata.
_CONTROLS = {
    "file": "file|file_name|files|path|file_path",
    "sample_id": "sample_id|repertoire_id|sample|sample_name",
    "study_id": "study_id",
    "species": "species",
    "count_column": "count_column",
    "count_unit": "count_unit",
    "barcodes": "barcodes_file|barcode_file",
    "data_processing": "data_processing_id",
}
# Metadata that analyses look for under these names.
_KNOWN_FIELDS = {"subject_id": "subject_id|subject", "donor_id": "donor_id", "run_id": "run_id"}


@dataclass(frozen=True, eq=False)
class SheetRow:
    line: int
    file: str | None = None
    sample_id: str | None = None
    study_id: str | None = None
    species: str | None = None
    count_column: str | None = None
    count_unit: str | None = None
    barcodes: str | None = None
    data_processing: str | None = None
    metadata: dict[str, str | None] = field(default_factory=dict)
    # The metadata whose cell is empty, rather than NA.
    empty: frozenset[str] = frozenset()


class Sheet:
    """Rows are matched to files by name or by sample id, never by order."""

    def __init__(self, path: Path, rows: list[SheetRow], warnings: Iterable[str] = ()) -> None:
        self.path = path
        self.warnings = list(warnings)
        self.rows = rows
        self._by_path: dict[str, list[SheetRow]] = defaultdict(list)
        self._by_name: dict[str, list[SheetRow]] = defaultdict(list)
        self._by_sample: dict[str, list[SheetRow]] = defaultdict(list)
        self._files_of: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
        self._alike: dict[tuple[str | None, ...], list[SheetRow]] = defaultdict(list)
        for row in rows:
            self._alike[row.file, row.study_id, row.sample_id].append(row)
            if row.file:
                self._files_of[row.study_id, row.sample_id].append(self.path_of(row))
                self._by_path[self.path_of(row)].append(row)
                self._by_name[Path(row.file).name.casefold()].append(row)
            # AIRR metadata names the files that a repertoire was made from, which a download does not include.
            is_provenance = _is_airr_metadata(path) and not Path(self.path_of(row)).exists()
            if row.sample_id and (is_provenance or not row.file):
                self._by_sample[row.sample_id].append(row)

    def path_of(self, row: SheetRow) -> str:
        return os.path.normpath(self.path.parent / (row.file or ""))

    def rows_like(self, row: SheetRow) -> list[SheetRow]:
        """Return every row about the same file and sample, this one included."""
        return self._alike[row.file, row.study_id, row.sample_id]

    def other_files_of(self, row: SheetRow) -> list[str]:
        """Return the paths of the other files that the sheet gives to this row's sample."""
        paths = self._files_of.get((row.study_id, row.sample_id), []) if row.sample_id else []
        return [path for path in paths if path != self.path_of(row)]

    def rows_for_file(self, path: Path, named_by_folder: bool) -> list[SheetRow]:
        """Return the rows whose ``file`` is this file, or a folder or archive that holds it."""
        if not self._by_path:
            return []
        # A pipeline's fixed file name says nothing, but the name of its folder does.
        places = [path, *path.parents[:3]] if named_by_folder else [path]
        for place in (path, *path.parents):
            if place != self.path.parent and (rows := self._by_path.get(str(place))):
                return rows
        for place in places:
            for name in dict.fromkeys((place.name, place.stem, stem_of(place.name), sample_name_of(place.name))):
                rows = [row for row in self._by_name.get(name.casefold(), []) if self._may_be(row, place)]
                if rows:
                    return rows
        stem = stem_of(path.name).casefold()
        # The sheet may predate compression or conversion: it says S1.tsv of what is now S1.tsv.gz or S1.csv.
        endings = (".tsv", ".csv", ".txt", ".tsv.gz", ".csv.gz", ".txt.gz", ".txz")
        return [row for ending in endings for row in self._by_name.get(stem + ending, []) if self._may_be(row, path)]

    def _may_be(self, row: SheetRow, place: Path) -> bool:
        """A row that points at another file that exists, or into a differently named folder, is not this one's."""
        given, target = Path(row.file or ""), Path(self.path_of(row))
        if target != place and target.exists() and place.is_relative_to(self.path.parent):
            return False
        return given.parent.name in ("", "..", place.parent.name) or not target.parent.exists()

    def rows_for_sample(self, name: str, study: str | None) -> list[SheetRow]:
        """Return the rows that stand for this sample rather than for a file. ``study`` breaks a tie between studies."""
        rows = self._by_sample.get(name, [])
        return [row for row in rows if row.study_id == study] if len({row.study_id for row in rows}) > 1 else rows


def nearest(name: str, candidates: Iterable[str]) -> str:
    """Return a phrase that names the closest candidate, or nothing if there is none."""
    matches = difflib.get_close_matches(name, list(candidates), n=1, cutoff=0)
    return f'; the nearest is "{matches[0]}"' if matches else ""


def read_sheet(path: Path, encoding: str = "utf-8", shown_as: Path | None = None) -> Sheet:
    if _is_airr_metadata(path):
        from airrhouse.loaders.miairr import read_repertoires

        grid = read_repertoires(path, encoding)
    else:
        try:
            grid = read_grid(path, encoding, _is_header)
        except NoHeaderError:
            raise NotRepertoireError("it has no column called file or sample_id, so its rows match nothing.") from None
    warning = "more than one worksheet has these columns, and only the first is read. Put all rows on it."
    return Sheet(shown_as or path, list(sheet_rows(grid)), [warning] if grid.header in grid.other_headers else [])


def _is_airr_metadata(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".yaml", ".yml")


def _is_header(names: list[str]) -> bool:
    header = Header(names)
    return header.has(_CONTROLS["file"]) or header.has(_CONTROLS["sample_id"])


def sheet_rows(grid: Grid) -> Iterator[SheetRow]:
    header = Header(grid.header)
    controls = {name: at for name, names in _CONTROLS.items() if (at := header.find(names.split("|"))) is not None}
    renamed = {header.find(names.split("|")): name for name, names in _KNOWN_FIELDS.items()}
    fields = {at: renamed.get(at, name) for at, name in enumerate(grid.header) if name and at not in controls.values()}
    _refuse_repeated_names([*controls, *fields.values()])
    spellings = {
        at: standard_spellings(name, {cells[at]: line for line, cells in reversed(grid.rows)}, grid.delimiter)
        for at, name in fields.items()
    }
    for line, cells in grid.rows:
        # An id is kept as typed, even if it is NA.
        stated = {name: cells[at] for name, at in controls.items() if cells[at] not in MISSING or name == "sample_id"}
        stated = {name: cell for name, cell in stated.items() if cell}
        if cells[0].startswith("#") and not any(cells[1:]):
            continue
        if "file" in stated:
            stated["file"] = stated["file"].replace("\\", "/")
        elif "sample_id" not in stated:
            raise InputError(f"line {line} names no file and no sample. Fill one in, or delete the line.")
        if "count_unit" in stated:
            try:
                stated["count_unit"] = count_unit_of(stated["count_unit"])
            except ValueError as error:
                raise InputError(f"on line {line}, {error}") from None
        metadata = {name: spellings[at][cells[at]] for at, name in fields.items()}
        yield SheetRow(line, **stated, metadata=metadata, empty=frozenset(fields[at] for at in fields if not cells[at]))


def field_key(name: str) -> str:
    """Return what makes two metadata columns the same one. Signs stay, since CD4+ is not CD4-."""
    return header_key(name) + "".join(sign for sign in name if sign in "+%<>#") + ("-" if name.endswith("-") else "")


def _refuse_repeated_names(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if field_key(name) in seen:
            raise InputError(f'its columns "{seen[field_key(name)]}" and "{name}" have the same name. Rename one.')
        seen[field_key(name)] = name
