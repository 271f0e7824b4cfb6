"""What the formats that hold samples share: the selection, the folder, file names and gene calls."""

import re
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.storage.guarded import lock_settings, selected_samples, users_sql
from airrhouse.warehouse.storage.statements import Connection, among, insert, literal, records
from airrhouse.warehouse.storage.store import Store

Progress = Callable[[int, int], None]
# Each file of data that was written, with its number of rows; and what to tell the user.
Exported = tuple[list[dict[str, Any]], list[str]]
_LONGEST_NAME = 120


@dataclass(frozen=True)
class Sample:
    study_id: str
    sample_id: str
    subject_id: str
    species: str | None
    # Its sheet's values, as text.
    metadata: dict[str, str]
    # Its rows of `repertoires`.
    loci: list[dict[str, Any]]


@dataclass
class Folder:
    """A folder being filled with samples."""

    db: Connection
    path: Path
    samples: list[Sample]
    progress: Progress
    files: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _taken: set[str] = field(default_factory=set)

    def each_sample(self) -> Iterator[Sample]:
        for done, sample in enumerate(self.samples):
            self.progress(done, len(self.samples))
            yield sample

    def new_name(self, wanted: str, ending: str = "", inside: str = "") -> str:
        """Return a name that is safe in any file system, and that no other file has in any letter case."""
        stem = re.sub(r"[^A-Za-z0-9_.+-]|^[.-]", "_", wanted)[:_LONGEST_NAME]
        name, number = f"{inside}{stem}{ending}", 1
        while name.lower() in self._taken:
            number += 1
            name = f"{inside}{stem}_{number}{ending}"
        self._taken.add(name.lower())
        return name

    def write(self, sample: Sample, name: str, query: str) -> int:
        (path := self.path / name).parent.mkdir(exist_ok=True)
        options = "format csv, delimiter '\t', header, compression none"
        [(rows,)] = self.db.execute(f"copy ({query}) to {literal(path)} ({options})").fetchall()
        self.files.append({"study_id": sample.study_id, "sample_id": sample.sample_id, "path": name, "rows": rows})
        return int(rows)

    def respell_calls(self, respell: Callable[[str, str | None], str | None]) -> None:
        """Make the table ``spellings``, which gives each V, D and J call in the samples as it is to be written."""
        keys = among("repertoire_key", (locus["repertoire_key"] for sample in self.samples for locus in sample.loci))
        calls = self.db.execute(f"""
            select distinct unnest([v_call, d_call, j_call]), species
            from (select distinct repertoire_key, v_call, d_call, j_call from stored_rows where {keys})
            join repertoires using (repertoire_key) join sample_records using (sample_key)""").fetchall()
        self.db.execute("create temp table spellings (call varchar, species varchar, spelled varchar)")
        rows = [
            {"call": call, "species": species, "spelled": respell(call, species)} for call, species in calls if call
        ]
        insert(self.db, "spellings", rows)


def spelling_join(segment: str, sample: Sample) -> str:
    """Return a join that gives the segment's call, respelled, as ``<segment>_spelled``."""
    species = "null" if sample.species is None else literal(sample.species)
    return f"""left join (
        select call as {segment}_call, spelled as {segment}_spelled from spellings
        where species is not distinct from {species}) using ({segment}_call)"""


def export_samples(
    store: Store, where: str | None, output: Path, writer: Callable[[Folder], None], progress: Progress
) -> Exported:
    target = output.resolve()
    # Filling only a new folder can overwrite nothing, and mixes no files of an earlier export into this one.
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise AirrhouseError(f"Cannot export to {output}: it exists and is not an empty folder. Name a new one.")
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    with store.read() as db:
        lock_settings(db)
        samples, notes = _select(db, where)
        folder = Folder(db, draft, samples, progress, notes=notes)
        try:
            draft.mkdir()
            with users_sql("the export"):
                writer(folder)
            draft.replace(target)
        except OSError as error:
            raise AirrhouseError(f"Cannot write {output}: {error.strerror or error}.") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    files = [each | {"path": str(output / each["path"])} for each in folder.files]
    rows = sum(each["rows"] for each in folder.files)
    return files, [f"Wrote {output}. Samples: {len(samples):,}. Rows: {rows:,}.", *folder.notes]


def _select(db: Connection, where: str | None) -> tuple[list[Sample], list[str]]:
    with users_sql("--where"):
        selected = db.execute(f"""
            select sample_records.sample_key, study_id, sample_id, selected.subject_id, selected.species
            from {selected_samples(where)} as selected join sample_records using (study_id, sample_id)
            order by study_id, sample_id""").fetchall()
    loci, metadata = defaultdict(list), defaultdict[int, dict[str, str]](dict)
    for locus in records(db, "select * from repertoires where abundance is not null or clone_count = 0 order by locus"):
        loci[locus["sample_key"]].append(locus)
    for key, name, text in db.execute("""
        select sample_key, field, value from sample_metadata join metadata_fields using (field)
        where value is not null and field <> 'subject_id' order by position""").fetchall():
        metadata[key][name] = text
    samples, empty = [], []
    for key, study_id, sample_id, subject_id, species in selected:
        if any(locus["clone_count"] for locus in loci[key]):
            samples.append(Sample(study_id, sample_id, subject_id, species, metadata[key], loci[key]))
        else:
            empty.append(f"{study_id}/{sample_id}")
    if not samples:
        raise AirrhouseError("No selected sample has clones to export. V x J count tables are in vj_tallies.")
    named = some_of(empty)
    return samples, [f"Left out, because they are V x J count tables or nothing in them counts: {named}."] * bool(empty)
