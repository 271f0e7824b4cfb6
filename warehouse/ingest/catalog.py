"""What the warehouse knows about files and samples, in memory, with the changes that are not yet published."""

import bisect
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from airrhouse.warehouse.storage.statements import Connection, records

LOADED, REFUSED, SKIPPED, WAITING, REMOVED = "loaded", "refused", "skipped", "waiting", "removed"


class SampleId(NamedTuple):
    study: str
    sample: str

    def __str__(self) -> str:
        return f"{self.study}/{self.sample}"


@dataclass
class Part:
    """One sample of one load: a row of load_samples."""

    source_sample: str | None
    claimed_study: str
    claimed_sample: str
    sample_key: int | None
    loci: list[str]
    counted_loci: list[str]

    @property
    def claim(self) -> SampleId:
        return SampleId(self.claimed_study, self.claimed_sample)


@dataclass
class Load:
    """A row of loads, with its samples."""

    load_id: int
    path: str
    stamp: str
    checksum: str
    format: str
    options: str
    count_column: str
    count_unit: str
    species: str | None
    species_basis: str
    rows_read: int
    rows_rejected: int
    rows_removed: int
    columns_left: list[str]
    unknown_genes: list[str]
    rules_version: int
    run_id: int
    parts: list[Part] = field(default_factory=list)

    @property
    def sample_keys(self) -> set[int]:
        return {part.sample_key for part in self.parts if part.sample_key is not None}


@dataclass
class Seen:
    """A row of seen_files."""

    path: str
    status: str
    reason: str | None
    stamp: str | None
    run_id: int = field(compare=False)


@dataclass
class Changes:
    paths: set[str] = field(default_factory=set)
    # Loads whose record has to be written again; loads that are gone; and (load, sample) rows to delete.
    loads: set[int] = field(default_factory=set)
    retired: set[int] = field(default_factory=set)
    dropped: set[tuple[int, int]] = field(default_factory=set)
    # Samples whose rows changed.
    samples: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.paths or self.loads or self.retired)


class Catalog:
    def __init__(self, db: Connection | None) -> None:
        """Read the catalog; with no connection, start an empty one."""
        self.changes = Changes()
        self.seen: dict[str, Seen] = {}
        self.samples: dict[int, SampleId] = {}
        self.study_renames: dict[str, str] = {}
        self.by_path: dict[str, Load] = {}
        self.by_checksum: dict[str, dict[int, Load]] = defaultdict(dict)
        self.by_sample: dict[int, dict[int, Load]] = defaultdict(dict)
        self.loads: dict[int, Load] = {}
        self.run_id = 1
        if db:
            self._read(db)
        self._paths = sorted(self.seen)
        self._keys = {sample: key for key, sample in self.samples.items()}
        self._last_key, self._last_load = max(self.samples, default=0), max(self.loads, default=0)
        self._allocating = threading.Lock()

    def _read(self, db: Connection) -> None:
        self.seen = {row["path"]: Seen(**row) for row in records(db, "select * from seen_files")}
        loads = {row["load_id"]: Load(**row) for row in records(db, "select * from loads order by load_id")}
        for row in records(db, "select * from load_samples order by load_id, source_sample"):
            loads[row.pop("load_id")].parts.append(Part(**row))
        for load in loads.values():
            self._index(load)
        stored = db.execute("select sample_key, study_id, sample_id from sample_records").fetchall()
        self.samples = {key: SampleId(study, sample) for key, study, sample in stored}
        self.study_renames = dict(db.execute("select old_study_id, new_study_id from study_renames").fetchall())
        [(self.run_id,)] = db.execute("select coalesce(max(run_id), 0) + 1 from ingest_runs").fetchall()

    def _index(self, load: Load) -> None:
        self.loads[load.load_id] = self.by_path[load.path] = self.by_checksum[load.checksum][load.load_id] = load
        for key in load.sample_keys:
            self.by_sample[key][load.load_id] = load

    def new_load_id(self) -> int:
        with self._allocating:
            self._last_load += 1
            return self._last_load

    def key_for(self, sample: SampleId) -> int:
        """Return a sample's key. A new key becomes a sample only when a load that uses it is added."""
        with self._allocating:
            if sample not in self._keys:
                self._last_key += 1
                self._keys[sample], self.samples[self._last_key] = self._last_key, sample
            return self._keys[sample]

    def stored_key(self, sample: SampleId) -> int | None:
        key = self._keys.get(sample)
        return key if key is not None and self.by_sample.get(key) else None

    def seen_under(self, folder: str) -> Iterator[Seen]:
        """Yield the files that earlier runs met in a folder or archive."""
        # "0" is the character after "/".
        start, end = (bisect.bisect_left(self._paths, folder + mark) for mark in "/0")
        return (self.seen[path] for path in (folder, *self._paths[start:end]) if path in self.seen)

    def record(self, path: str, status: str, reason: str | None = None, stamp: str | None = None) -> bool:
        """Note what happened to a file, and say whether that is news."""
        seen = Seen(path, status, reason, stamp, self.run_id)
        if self.seen.get(path) == seen:
            return False
        self.seen[path] = seen
        self.changes.paths.add(path)
        return True

    def forget(self, path: str) -> None:
        if self.seen.pop(path, None):
            self.changes.paths.add(path)

    def add(self, load: Load) -> None:
        if previous := self.by_path.get(load.path):
            self._retire(previous)
        self._index(load)
        self.changes.loads.add(load.load_id)
        self.changes.samples |= load.sample_keys

    def _retire(self, load: Load) -> None:
        del self.loads[load.load_id], self.by_checksum[load.checksum][load.load_id]
        for key in load.sample_keys:
            del self.by_sample[key][load.load_id]
        self.changes.retired.add(load.load_id)
        self.changes.samples |= load.sample_keys

    def move(self, load: Load, path: str) -> None:
        del self.by_path[load.path]
        self.forget(load.path)
        load.path, self.by_path[path] = path, load
        if self._paths[(at := bisect.bisect_left(self._paths, path)) : at + 1] != [path]:
            self._paths.insert(at, path)
        self.changes.loads.add(load.load_id)

    def drop_sample(self, load: Load, key: int, reason: str) -> None:
        """Delete one sample's rows from a load. The load stays on record, so that no later run brings them back."""
        for part in load.parts:
            if part.sample_key == key:
                part.sample_key = None
        del self.by_sample[key][load.load_id]
        self.changes.loads.add(load.load_id)
        self.changes.dropped.add((load.load_id, key))
        self.changes.samples.add(key)
        if not load.sample_keys:
            self.record(load.path, REMOVED, f"{reason}. To load it again, pass --restore.", load.stamp)
