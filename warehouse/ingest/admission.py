"""The rules that decide whether a file that was read may be stored: nothing doubled, nothing replaced by accident."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from airrhouse.errors import InputError
from airrhouse.loaders.genes import UNKNOWN_LOCUS
from airrhouse.loaders.reading import Reading
from airrhouse.loaders.sheets import SheetRow
from airrhouse.loaders.sources import is_archive
from airrhouse.warehouse.ingest.catalog import LOADED, REFUSED, REMOVED, SKIPPED, WAITING, Catalog, Load, Part
from airrhouse.warehouse.ingest.jobs import Job
from airrhouse.warehouse.ingest.kept import KeptColumns
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.places import is_gone
from airrhouse.warehouse.ingest.planning import COPY_REASON, Verdict, judged_stamp
from airrhouse.warehouse.ingest.reading import Read
from airrhouse.warehouse.ingest.report import MOVED, UNCHANGED
from airrhouse.warehouse.ingest.summaries import RULES_VERSION

JOINS_MOVED_FILE = "it belongs with a file that has just moved, so it is left for the next run"

# Load id -> another new file that claims one of its samples, and that sample.
Rivals = dict[int, tuple[Load, int]]


class Admission:
    """Judges the files that were read together, and puts those that pass into the catalog."""

    def __init__(self, catalog: Catalog, metadata: Metadata, kept: KeptColumns, may_replace: bool) -> None:
        self._catalog, self._metadata, self._kept, self._may_replace = catalog, metadata, kept, may_replace

    def judge(self, reads: list[Read]) -> Iterator[Verdict]:
        # Changed files go first, since they free what they held; an IMGT archive goes before its unpacked copy.
        reads = sorted(reads, key=lambda read: (not read.job.previous, read.job.source.path.is_dir(), read.job.path))
        changing = {
            read.job.path for read in reads if read.job.previous and read.job.previous.checksum != read.checksum
        }
        candidates: list[tuple[Read, Load]] = []
        newcomers: dict[str, list[Load]] = defaultdict(list)

        def twins(read: Read) -> list[Load]:
            return [load for load in self._catalog.by_checksum[read.checksum].values() if load.path not in changing]

        known = [self._touched(read) or self._moved(read, twins(read)) for read in reads]
        has_moves = any(verdict and verdict.status == MOVED for verdict in known)
        for read, verdict in zip(reads, known, strict=True):
            stored = twins(read)
            if verdict:
                yield verdict
                continue
            if read.reading is None:
                # Another file of this run turned out to be the moved one.
                yield self._copy_verdict(read, next(iter(stored)), is_same_sample=False)
                continue
            if has_moves and read.job.sample_keys(self._catalog) != read.sample_keys:
                yield Verdict(read.job.source.path, WAITING, JOINS_MOVED_FILE, read.job.source.stamp, read.job)
                continue
            load = self._load_of(read, read.reading)
            if verdict := self._copied(read, load, stored + newcomers[read.checksum]):
                yield verdict
            else:
                newcomers[read.checksum].append(load)
                candidates.append((read, load))
        rivals = self._rivals(candidates)
        upcoming = self._changes_that_pass(candidates, rivals)
        for read, load in candidates:
            # A file whose change was refused still holds its old content.
            held = [each for each in self._catalog.by_checksum[load.checksum].values() if each.path in changing]
            if verdict := self._copied(read, load, [twin for twin in held if twin.path not in upcoming]):
                yield verdict
                continue
            try:
                self._admit(read, load, self._check(read, load, rivals, upcoming, self._kept), upcoming)
                warnings = tuple(read.reading.warnings if read.reading else ())
                yield Verdict(read.job.source.path, LOADED, stamp=load.stamp, job=read.job, warnings=warnings)
            except InputError as error:
                yield Verdict(read.job.source.path, REFUSED, str(error), load.stamp, read.job)

    def _touched(self, read: Read) -> Verdict | None:
        job = read.job
        if job.previous and job.previous.checksum == read.checksum and job.would_load_the_same(self._catalog):
            job.previous.stamp = job.source.stamp
            self._catalog.changes.loads.add(job.previous.load_id)
            return Verdict(job.source.path, UNCHANGED, job=job)
        return None

    def _moved(self, read: Read, twins: list[Load]) -> Verdict | None:
        source = read.job.source
        gone = [load for load in twins if load.rows_read and is_gone(load.path, load.stamp)]
        if read.job.previous or not gone:
            return None
        load = min(gone, key=lambda load: Path(load.path).name != source.path.name)
        old = self._catalog.seen[load.path]
        self._catalog.move(load, read.job.path)
        load.stamp = source.stamp
        job = replace(read.job, previous=load, names=[part.source_sample for part in load.parts])
        # It keeps its samples: what its new place claims now leads to them.
        for part in load.parts:
            with suppress(InputError):
                part.claimed_study, part.claimed_sample = job.stated_ids(part.source_sample)
        if not load.sample_keys:
            self._catalog.record(load.path, REMOVED, old.reason, load.stamp)
        return Verdict(source.path, MOVED, f"it was {old.path}, and keeps its ids", job=job)

    def _copied(self, read: Read, load: Load, twins: list[Load]) -> Verdict | None:
        job = read.job
        if job.previous and job.previous.checksum == read.checksum:
            return None
        for twin in twins if load.rows_read else ():
            claims, theirs = ({part.claim for part in each.parts} for each in (load, twin))
            is_same_sample = load.sample_keys == twin.sample_keys or claims == theirs
            if not twin.sample_keys and (job.restore or not is_same_sample):
                continue
            if job.previous and is_same_sample:
                return self._copy_verdict(read, twin, is_same_sample=False)
            if is_same_sample or _is_unpacked_copy(load, twin) or not job.is_listed_with(twin.path):
                return self._copy_verdict(read, twin, is_same_sample or _is_unpacked_copy(load, twin))
        return None

    def _copy_verdict(self, read: Read, twin: Load, is_same_sample: bool) -> Verdict:
        job = read.job
        if is_same_sample:
            return Verdict(job.source.path, SKIPPED, COPY_REASON.format(twin.path), judged_stamp(job), job)
        samples = ", ".join(str(self._catalog.samples[key]) for key in sorted(twin.sample_keys)[:3])
        reason = (
            f"it is identical to {twin.path}, which is the sample {samples}. If both belong, list both in one "
            "sample sheet; otherwise leave this one out with --exclude."
        )
        return Verdict(job.source.path, REFUSED, reason, job.source.stamp, job)

    def _load_of(self, read: Read, reading: Reading) -> Load:
        job = read.job
        parts = [
            Part(
                name,
                *job.claim(name),
                key,
                sorted(reading.loci[name]),
                sorted(reading.counted_loci[name]),
            )
            for name, key in read.sample_keys.items()
        ]
        return Load(
            load_id=read.load_id,
            path=job.path,
            stamp=job.source.stamp,
            checksum=read.checksum,
            format=reading.format,
            options=job.settings.to_json(),
            count_column=reading.count_column,
            count_unit=reading.count_unit,
            species=reading.species,
            species_basis=reading.species_basis,
            rows_read=reading.rows_read,
            rows_rejected=len(reading.bad_rows),
            rows_removed=read.rows_removed,
            columns_left=reading.columns_left,
            unknown_genes=sorted(reading.unknown_genes),
            rules_version=RULES_VERSION,
            run_id=self._catalog.run_id,
            parts=parts,
        )

    def _rivals(self, candidates: list[tuple[Read, Load]]) -> Rivals:
        """Find new files that claim one sample between them. Neither is preferred, so both are refused."""
        by_sample: dict[int, list[tuple[Job, Load]]] = defaultdict(list)
        for read, load in candidates:
            for key in load.sample_keys - (read.job.previous.sample_keys if read.job.previous else set()):
                by_sample[key].append((read.job, load))
        return {
            load.load_id: (other, key)
            for key, claimants in by_sample.items()
            for job, load in claimants
            for _, other in claimants
            if other is not load and _shared_loci(load, other, key) and not job.is_listed_under_one_id(load, other, key)
        }

    def _changes_that_pass(self, candidates: list[tuple[Read, Load]], rivals: Rivals) -> dict[str, Load]:
        """Return stored files' new loads, by path, if they pass together: two may swap samples, or change one unit."""
        changed = [(read, load) for read, load in candidates if read.job.previous]
        while True:
            upcoming, kept, passing = {load.path: load for _, load in changed}, deepcopy(self._kept), []
            for read, load in changed:
                with suppress(InputError):
                    self._check(read, load, rivals, upcoming, kept)
                    passing.append((read, load))
            if len(passing) == len(changed):
                return upcoming
            changed = passing

    def _check(
        self, read: Read, load: Load, rivals: Rivals, upcoming: Mapping[str, Load], kept: KeptColumns
    ) -> list[tuple[Load, int]]:
        """Refuse a file, or take its kept columns and return each stored file and sample that it replaces."""
        job, catalog = read.job, self._catalog
        if rival := rivals.get(load.load_id):
            raise InputError(
                f"it and {rival[0].path} both claim the sample {catalog.samples[rival[1]]}. If they are one sample, "
                "list both under it in a sample sheet; otherwise give them different ids, with a sheet, --study or "
                "--sample-template."
            )
        if job.previous and job.previous.rows_read and not load.rows_read and not self._may_replace:
            raise InputError("it now has no rows, so the stored ones were kept. To empty the sample, pass --replace.")
        displaced = [
            (other, key) for key in sorted(load.sample_keys) for other in self._displaced(job, load, key, upcoming)
        ]
        kept.check(read.kept_types)
        self._metadata.check([SheetRow(0, metadata=job.metadata_in_path())])
        kept.admit(read.kept_types)
        return displaced

    def _admit(self, read: Read, load: Load, displaced: list[tuple[Load, int]], upcoming: Mapping[str, Load]) -> None:
        job, catalog = read.job, self._catalog
        for other, key in displaced:
            catalog.drop_sample(other, key, f"{load.path} replaced it")
        left = job.previous.sample_keys - load.sample_keys if job.previous else set()
        # Metadata follows a new id, unless another file takes over the old one.
        if len(left) == len(load.sample_keys) == 1 and not any(left <= each.sample_keys for each in upcoming.values()):
            self._metadata.inherit(min(load.sample_keys), left.pop())
        catalog.add(load)

    def _displaced(self, job: Job, load: Load, key: int, upcoming: Mapping[str, Load]) -> Iterator[Load]:
        """Yield the stored files that this one replaces in a sample, or refuse it if it may not."""
        sample = self._catalog.samples[key]
        for stored in self._catalog.by_sample[key].values():
            other = upcoming.get(stored.path, stored)
            if other.path == load.path or not (loci := _shared_loci(load, other, key)):
                continue
            were_together = job.previous is not None and bool(_shared_loci(job.previous, stored, key))
            if were_together or job.is_listed_under_one_id(load, other, key):
                if other.count_unit != load.count_unit and load.rows_read and other.rows_read:
                    raise InputError(
                        f"it counts {load.count_unit}, and {other.path} counts {other.count_unit} for the same sample "
                        f"and locus ({sample}, {min(loci)}). Give both one count_column and count_unit in the sheet."
                    )
            elif self._may_replace:
                yield stored
            else:
                raise InputError(
                    f"the sample {sample} is already stored from {other.path}. To replace it, pass --replace; to add "
                    "to it, list both files under it in a sample sheet; otherwise give this file another id."
                )


def _shared_loci(first: Load, second: Load, key: int) -> set[str]:
    def loci(load: Load) -> set[str]:
        parts = [part for part in load.parts if part.sample_key == key]
        found = {locus for part in parts for locus in part.counted_loci or part.loci}
        return found - {UNKNOWN_LOCUS} or found

    return loci(first) & loci(second)


def _is_unpacked_copy(first: Load, second: Load) -> bool:
    archive, folder = sorted((Path(first.path), Path(second.path)), key=lambda path: not is_archive(path.name))
    return is_archive(archive.name) and not is_archive(folder.name) and folder.is_relative_to(archive.parent)
