"""One source to load: which samples it claims, and how to read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from airrhouse.errors import InputError
from airrhouse.loaders.sheets import Sheet, SheetRow
from airrhouse.loaders.sources import Source, has_fixed_name, other_chains_of, stem_of
from airrhouse.loaders.species import species_name
from airrhouse.loaders.streams import checksum_of
from airrhouse.warehouse.ingest.catalog import Catalog, Load, Part, SampleId
from airrhouse.warehouse.ingest.patterns import fields_in_path, fill_template
from airrhouse.warehouse.ingest.settings import Settings, stored_settings

_ID_FIELDS = ("study_id", "sample_id")
_NAMING = ("study", "path_pattern", "sample_template")


def source_of(load: Load) -> Source:
    """Return a stored file as a source that is not at hand."""
    path = Path(load.path)
    return Source(path, (), (), load.stamp, has_fixed_name(path.name))


@dataclass
class Job:
    source: Source
    sheet: Sheet | None
    # The settings that this run states. They outrank the stored ones.
    stated: Mapping[str, Any]
    previous: Load | None
    restore: bool = False
    # The samples as the file names them, once that is known.
    names: list[str | None] = field(default_factory=list)

    def knowing(self, names: Iterable[str | None]) -> "Job":
        return replace(self, names=list(names))

    @property
    def path(self) -> str:
        return str(self.source.path)

    @cached_property
    def _base(self) -> Settings:
        return replace(stored_settings(self.previous.options if self.previous else "{}"), **self.stated)

    @cached_property
    def _is_named_as_before(self) -> bool:
        """Whether this run's options have nothing new to say about a stored file's ids."""
        if not self.previous or "sample" in self.stated:
            return False
        stored = stored_settings(self.previous.options)
        return all(getattr(stored, name) == getattr(self._base, name) for name in _NAMING)

    @cached_property
    def _path_fields(self) -> dict[str, str] | None:
        return fields_in_path(self._base.path_pattern, self.source.path) if self._base.path_pattern else {}

    @cached_property
    def _defaults(self) -> SampleId:
        study, sample = self.source.default_ids()
        in_path = self._path_fields or {}
        return SampleId(self._base.study or in_path.get("study_id", study), in_path.get("sample_id", sample))

    @cached_property
    def likely_sample(self) -> SampleId:
        """The ids as far as they can be told without reading the file."""
        study = self._base.study or next((row.study_id for row in self.file_rows if row.study_id), None)
        sample = next((row.sample_id for row in self.file_rows if row.sample_id), self._defaults.sample)
        return SampleId(study or self._defaults.study, sample)

    @cached_property
    def listing_rows(self) -> list[SheetRow]:
        """The sheet's rows that name this file."""
        return self.sheet.rows_for_file(self.source.path, self.source.has_fixed_name) if self.sheet else []

    @property
    def is_listed_by_name(self) -> bool:
        """Whether a row names this very file, rather than its folder or its sample."""
        return any(
            Path(row.file or "").name.casefold() == self.source.path.name.casefold() for row in self.listing_rows
        )

    @cached_property
    def file_rows(self) -> list[SheetRow]:
        """The rows that are about this file: by its name, or by the sample id that its name implies."""
        if self.listing_rows or not self.sheet:
            return self.listing_rows
        for name in (self._defaults.sample, stem_of(self.source.path.name), self.source.path.name):
            if rows := self.sheet.rows_for_sample(name, self._defaults.study):
                return rows
        return []

    def row_for(self, name: str | None) -> SheetRow | None:
        """Return the sheet's row for a sample, as the file names it."""
        rows = self.file_rows
        if name is None:
            rows = [row for row in rows if row.sample_id is None] if self._is_pooled else rows
        else:
            rows = [row for row in rows if row.sample_id == name] or [row for row in rows if row.sample_id is None]
            rows = rows or (self.sheet.rows_for_sample(name, self._defaults.study) if self.sheet else [])
        if len({(row.study_id, row.sample_id) for row in rows}) > 1:
            raise InputError(
                f"lines {rows[0].line} and {rows[-1].line} of {self.sheet and self.sheet.path.name} give it as "
                "different samples, but it has no repertoire_id, sample_id or sample_name column to split it by. "
                "Correct the sheet."
            )
        return rows[0] if rows else None

    @cached_property
    def _is_pooled(self) -> bool:
        return bool(self._base.barcodes or any(row.barcodes for row in self.file_rows))

    @cached_property
    def settings(self) -> Settings:
        """This run's options, else the sheet's and the path's, else those that the file was last loaded with."""
        own_rows = [row for name in self.names if name and (row := self.row_for(name))]
        rows = list(dict.fromkeys([*self.file_rows, *own_rows]))
        found: dict[str, Any] = {"species": (self._path_fields or {}).get("species")}
        for name in ("species", "count_column", "count_unit", "barcodes"):
            values = {value for row in rows if (value := getattr(row, name))}
            if len(set(map(species_name, values)) if name == "species" else values) > 1:
                raise InputError(
                    f"the sheet gives its samples more than one {name} ({', '.join(sorted(values))}), "
                    "and a file has only one. Correct the sheet, or split the file."
                )
            found[name] = min(values, default=found.get(name))
        if self.sheet and found["barcodes"]:
            found["barcodes"] = str((self.sheet.path.parent / found["barcodes"]).resolve())
        found["data_processing"] = tuple(
            f"{row.sample_id}/{row.data_processing}" for row in rows if row.data_processing
        )
        listed = {row.sample_id for row in self.file_rows} - {None}
        in_path = None if self._is_named_as_before else (self._path_fields or {}).get("sample_id")
        found["sample"] = min(listed, key=str) if len(listed) == 1 else in_path
        changes = {name: value for name, value in found.items() if value and name not in self.stated}
        # What a sheet says of one file is more particular than what an option says of all.
        changes |= {name: found[name] for name in ("species", "count_column", "count_unit") if found[name]}
        if len(listed) > 1:
            changes["sample"] = None
        if self.source.files:
            # A sibling that is gone, or not in this run, still has its rows stored.
            changes["loci_elsewhere"] = tuple(sorted({*self._base.loci_elsewhere, *self.source.loci_elsewhere}))
        settings = replace(self._base, **changes)
        if settings.barcodes and Path(settings.barcodes).exists():
            settings = replace(settings, barcodes_checksum=checksum_of(Path(settings.barcodes)))
        return settings

    def _stored_part(self, name: str | None) -> Part | None:
        parts = self._stored_parts
        # A file with one sample stays that sample, even if it starts or stops naming it.
        is_alone = len(parts) == 1 and (name is None or None in parts)
        return parts.get(name) or (next(iter(parts.values())) if is_alone else None)

    @cached_property
    def _stored_parts(self) -> dict[str | None, Part]:
        return {part.source_sample: part for part in self.previous.parts} if self.previous else {}

    def claim(self, name: str | None) -> SampleId:
        """Return the ids that a sample of the file asks for. A sheet's ids outlast its row."""
        stored = self._stored_parts.get(name)
        return stored.claim if stored and self._is_named_as_before and not self.row_for(name) else self.stated_ids(name)

    def stated_ids(self, name: str | None) -> SampleId:
        """Return the ids that the options, sheet, file and path give. Ids that nothing states stay as they were."""
        row, stored, in_path = self.row_for(name), self._stored_part(name), self._path_fields
        if in_path is None and not stored:
            raise InputError(
                f"its path does not fit --path-pattern {self._base.path_pattern}. "
                "Move it, or leave it out with --exclude."
            )
        in_path = in_path or {}
        earlier = stored or next(iter(self._stored_parts.values()), None)
        study = self._base.study or (row and row.study_id) or in_path.get("study_id")
        study = study or (earlier.claimed_study if earlier else self._defaults.study)
        sample = name or (row and row.sample_id) or in_path.get("sample_id")
        is_stated = sample or "sample" in self.stated or "sample_template" in self.stated
        if stored and (self._path_fields is None or not is_stated):
            return SampleId(study, stored.claimed_sample)
        sample = sample or self._base.sample or self._defaults.sample
        if self._base.sample_template:
            values = {**in_path, **(row.metadata if row else {}), "study_id": study, "sample_id": sample}
            sample = fill_template(self._base.sample_template, values)
        return SampleId(study, sample)

    def sample_key(self, name: str | None, catalog: Catalog) -> int | None:
        """Return the sample that a claim leads to, through any renames. None means that it was removed."""
        claim, stored = self.claim(name), self._stored_part(name)
        if stored and stored.claim == claim and not (stored.sample_key is None and self.restore):
            return stored.sample_key
        # Only options bring a removed sample back, never an edit to its sheet.
        is_removed = stored and stored.sample_key is None and stored.source_sample == name
        if is_removed and self._is_named_as_before and not self.restore:
            return None
        study, sample = catalog.study_renames.get(claim.study, claim.study), claim.sample
        if stored and stored.sample_key is not None:
            current = catalog.samples[stored.sample_key]
            study = current.study if claim.study == stored.claimed_study else study
            sample = current.sample if claim.sample == stored.claimed_sample else sample
        elif key := self._key_of_partner(name, claim, catalog):
            return key
        return catalog.key_for(SampleId(study, sample))

    def sample_keys(self, catalog: Catalog) -> dict[str | None, int | None]:
        return {name: self.sample_key(name, catalog) for name in sorted(self.names, key=str)}

    def _key_of_partner(self, name: str | None, claim: SampleId, catalog: Catalog) -> int | None:
        """A top-up or a further chain joins the sample's other files, whatever that sample is called by now."""
        row = self.row_for(name)
        listed = self.sheet.other_files_of(row) if self.sheet and row else []
        is_study_stated = self._base.study or (row and row.study_id) or "study_id" in (self._path_fields or {})
        for load in filter(None, map(catalog.by_path.get, [*listed, *other_chains_of(self.source.path)])):
            # A folder that was renamed keeps its first name as the study.
            is_beside = not is_study_stated and source_of(load).default_ids()[0] == claim.study
            for part in load.parts:
                is_same = part.claim == claim or (is_beside and part.claimed_sample == claim.sample)
                if is_same and part.sample_key is not None:
                    return part.sample_key
        return None

    def metadata_in_path(self) -> dict[str, str | None]:
        return {
            name: value for name, value in (self._path_fields or {}).items() if name not in (*_ID_FIELDS, "species")
        }

    def would_load_the_same(self, catalog: Catalog) -> bool:
        """Say whether the stored content, read now, would give the stored rows under the stored samples."""
        if not self.previous:
            return False
        stored, wanted = stored_settings(self.previous.options), self.settings
        if wanted.sample is None or self.names == [None] or wanted.sample in self.names:
            stored = replace(stored, sample=wanted.sample)
        if wanted.species and species_name(wanted.species) == self.previous.species:
            stored = replace(stored, species=wanted.species)
        parts = self.previous.parts
        return wanted.reads_like(stored) and all(
            self.sample_key(p.source_sample, catalog) == p.sample_key for p in parts
        )

    def is_listed_with(self, path: str) -> bool:
        """Say whether the sheet has a row for this file and a different row for another."""
        theirs = self.sheet.rows_for_file(Path(path), named_by_folder=True) if self.sheet else []
        return bool(self.listing_rows and theirs and not set(self.listing_rows) & set(theirs))

    def is_listed_under_one_id(self, own: Load, other: Load, key: int) -> bool:
        """Say whether the sheet makes one sample of two files. To list two that merely share a name is not enough."""
        if not self.is_listed_with(other.path):
            return False
        theirs = Job(source_of(other), self.sheet, self.stated, other)
        studies, samples, is_stated = set(), set(), bool(self._base.sample_template)
        for job, load in ((self, own), (theirs, other)):
            name = next(part.source_sample for part in load.parts if part.sample_key == key)
            try:
                row = job.row_for(name)
                samples.add(job.stated_ids(name).sample)
            except InputError:
                return False
            studies.add(row and row.study_id)
            is_stated |= bool(name or (row and row.sample_id))
        return is_stated and len(samples) == 1 and len(studies - {None}) <= 1
