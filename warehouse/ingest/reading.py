"""The work that a reader thread does for one job. It reads the catalog and never changes it."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from airrhouse.errors import InputError, NotRepertoireError
from airrhouse.loaders.archives import unpack
from airrhouse.loaders.folders import Listing
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.reading import Reading, read_source
from airrhouse.loaders.sources import Source, is_archive, stamp_size
from airrhouse.warehouse.ingest.catalog import REFUSED, SKIPPED, WAITING, Catalog
from airrhouse.warehouse.ingest.jobs import Job
from airrhouse.warehouse.ingest.places import is_gone
from airrhouse.warehouse.ingest.planning import Planner, Verdict, judged_stamp
from airrhouse.warehouse.ingest.sink import LoadSink
from airrhouse.warehouse.ingest.staging import Stage


class Files:
    """Does the work on files' bytes, on this machine."""

    def at_once(self, threads: int) -> int:
        return threads

    def stop(self) -> None:
        """Give up on work that is under way elsewhere."""

    def unpack(self, archive: Source, folder: Path) -> Listing:
        return unpack(archive, folder)

    def checksum(self, source: Source) -> str:
        return source.checksum()

    def read(self, source: Source, options: ReadOptions, sink: LoadSink) -> Reading:
        return read_source(source, options, sink)


@dataclass
class Read:
    """A file that was read to its end. With no ``reading``, only its checksum was needed: it is already stored."""

    job: Job
    checksum: str
    reading: Reading | None = None
    load_id: int = 0
    rows_removed: int = 0
    kept_types: dict[str, str] = field(default_factory=dict)
    # The samples that its rows were staged under.
    sample_keys: dict[str | None, int | None] = field(default_factory=dict)


class Reader:
    def __init__(self, planner: Planner, catalog: Catalog, scratch: Path, files: Files) -> None:
        self._planner, self._catalog, self._scratch, self._files = planner, catalog, scratch, files
        self._stored_sizes = {stamp_size(load.stamp) for load in catalog.loads.values()}

    def run(self, job: Job, stage: Stage | None) -> list[Read | Verdict]:
        source = job.source
        results = self._run_archive(job, stage) if is_archive(source.path.name) else [self._run_one(job, stage)]
        if source.has_changed():
            reason = "it changed while it was being read, so it is left for the next run"
            return [Verdict(source.path, WAITING, reason, job=job)]
        return results

    def _run_archive(self, job: Job, stage: Stage | None) -> list[Read | Verdict]:
        archive, folder = job.source, Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            listing = self._files.unpack(archive, folder)
            results: list[Read | Verdict] = list(self._planner.read_sheets(listing)) if listing.sheets else []
            for member in listing.sources:
                if member.path != archive.path and is_archive(member.path.name):
                    raise InputError(f"it holds another archive, {member.path.name}. Unpack the outer one first.")
                planned = self._planner.plan(member)
                results += [self._run_one(planned, stage)] if isinstance(planned, Job) else planned
            if all(isinstance(result, Verdict) and result.status == SKIPPED for result in results):
                raise NotRepertoireError("it holds no repertoire of a known format.")
            return results
        except InputError as error:
            return [self._failure(job, error)]
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _run_one(self, job: Job, stage: Stage | None) -> Read | Verdict:
        try:
            has_a_stored_size = stamp_size(job.source.stamp) in self._stored_sizes
            if has_a_stored_size and self._is_stored(job, known := self._files.checksum(job.source)):
                return Read(job, known)
            return self._stage(job, stage)
        except InputError as error:
            return self._failure(job, error)

    def _is_stored(self, job: Job, checksum: str) -> bool:
        """Say whether a file was only touched, moved or copied, so that parsing it would be wasted."""
        if job.previous:
            return job.previous.checksum == checksum and job.would_load_the_same(self._catalog)
        twins = [load for load in self._catalog.by_checksum.get(checksum, {}).values() if load.rows_read]
        return any(is_gone(load.path, load.stamp) for load in twins)

    def _stage(self, job: Job, stage: Stage | None) -> Read:
        sink = LoadSink(stage, self._catalog.new_load_id, lambda name: job.sample_key(name, self._catalog))
        reading = self._files.read(job.source, job.settings, sink)
        informed = job.knowing(reading.loci or [None])
        # The sheet's rows for the samples that the file turned out to hold may say how to read it.
        if not informed.settings.reads_like(job.settings):
            sink.restart()
            reading = self._files.read(job.source, informed.settings, sink)
        keys = informed.sample_keys(self._catalog)
        sink.close()
        return Read(informed, reading.checksum, reading, sink.load_id, sink.rows_removed, sink.kept_types, keys)

    def _failure(self, job: Job, error: InputError) -> Verdict:
        source = job.source
        if isinstance(error, NotRepertoireError) and not (source.is_named or job.is_listed_by_name or job.previous):
            return Verdict(source.path, SKIPPED, str(error), judged_stamp(job), job)
        return Verdict(source.path, REFUSED, str(error), source.stamp, job)
