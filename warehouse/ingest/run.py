"""One ingest, from a list of paths to its report."""

import json
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.folders import Listing, find_sources
from airrhouse.loaders.sources import stamp_size
from airrhouse.version import utc_now, version
from airrhouse.warehouse.ingest.admission import JOINS_MOVED_FILE, Admission
from airrhouse.warehouse.ingest.catalog import REFUSED, Catalog
from airrhouse.warehouse.ingest.gene_pairs import GenePairs
from airrhouse.warehouse.ingest.jobs import Job
from airrhouse.warehouse.ingest.journal import Journal
from airrhouse.warehouse.ingest.kept import KeptColumns
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.places import follow_links, outer_sheets, searched_before
from airrhouse.warehouse.ingest.planning import Planner, Verdict
from airrhouse.warehouse.ingest.publishing import publish_catalog
from airrhouse.warehouse.ingest.reading import Files, Read, Reader
from airrhouse.warehouse.ingest.report import MOVED, IngestReport, add_tallies
from airrhouse.warehouse.ingest.settings import stated_settings
from airrhouse.warehouse.ingest.staging import Stage
from airrhouse.warehouse.options.ingest import IngestOptions
from airrhouse.warehouse.storage.locks import writers_turn
from airrhouse.warehouse.storage.statements import Connection, insert
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import publishing
from airrhouse.warehouse.upkeep.migrate import migrate

# A long load publishes after this many seconds of reading, or after long enough that copying stays under a tenth.
PUBLISH_EVERY_SECONDS = 20.0
_COPIED_BYTES_PER_SECOND = 400e6

# Called with the bytes done and the bytes in all.
Progress = Callable[[int, int], None]


class _NothingChangedError(Exception):
    """Leaves the write path without publishing."""


def ingest(
    store: Store, paths: Sequence[Path], options: IngestOptions, progress: Progress | None = None
) -> IngestReport:
    stated_settings(options)
    if options.samples and not Path(options.samples).is_file():
        raise AirrhouseError(f"Cannot read the sheet {options.samples}: there is no such file. Check --samples.")
    if not any(path.exists() for path in paths):
        raise AirrhouseError(f"Cannot load {', '.join(map(str, paths))}: there is no such file or folder.")
    with _files(store, options) as files:
        shown = [str(path.absolute()) for path in paths]
        return ingest_listing(store, lambda: find_sources(paths), shown, options, files, progress)


@contextmanager
def _files(store: Store, options: IngestOptions) -> Iterator[Files]:
    # A dry run writes nothing beside the warehouse, so it has no folder to share with workers.
    if store.scheduler and not options.dry_run:
        from airrhouse.warehouse.ingest.remote_files import RemoteFiles
        from airrhouse.warehouse.workers import connected

        with connected(store) as workers:
            yield RemoteFiles(workers, store)
    else:
        yield Files()


def ingest_listing(
    store: Store,
    find: Callable[[], Listing],
    paths: list[str],
    options: IngestOptions,
    files: Files,
    progress: Progress | None = None,
) -> IngestReport:
    """Load what ``find`` lists. It is called once it is this run's turn, so that it sees the files as they are then."""
    with ExitStack() as exits:
        if options.dry_run:
            scratch = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="airrhouse-")))
        else:
            exits.enter_context(writers_turn(store))
            scratch = store.scratch
            if store.path.exists():
                migrate(store)
        return _Run(store, paths, options, find(), scratch, files, progress).run()


class _Run:
    def __init__(
        self,
        store: Store,
        paths: list[str],
        options: IngestOptions,
        listing: Listing,
        scratch: Path,
        files: Files,
        progress: Progress | None,
    ) -> None:
        self._store, self._paths, self._options, self._listing = store, paths, options, listing
        self._started, self._progress = utc_now(), progress or (lambda done, total: None)
        self._files, self._threads = files, store.thread_count()
        with store.read() if store.path.exists() else nullcontext() as db:
            self._catalog, self._metadata, self._kept = Catalog(db), Metadata(db), KeptColumns(db)
            self._pairs = GenePairs(db)
            searched = searched_before(db) if db else set()
        self._outer_sheets = {} if options.samples else outer_sheets(listing, searched)
        listing.sheets |= self._outer_sheets
        follow_links(self._catalog, listing, searched)
        self._planner = Planner(options, self._catalog, self._metadata, listing.walked)
        self._reader = Reader(self._planner, self._catalog, scratch, files)
        self._admission = Admission(self._catalog, self._metadata, self._kept, options.replace)
        self._journal = Journal(self._catalog, self._metadata, options.dry_run)
        self._pending: deque[Job] = deque()
        self._bytes_done = self._bytes_in_all = 0

    def run(self) -> IngestReport:
        self._plan()
        while True:
            with suppress(_NothingChangedError), ExitStack() as exits:
                self._wave(exits)
            if not self._pending:
                return self._journal.finished(self._planner.warnings)

    def _plan(self) -> None:
        journal, listing = self._journal, self._listing
        journal.note(Verdict(path, REFUSED, reason) for path, reason in listing.problems.items())
        journal.note(self._planner.read_sheets(listing))
        sheet = Path(self._options.samples).resolve() if self._options.samples else None
        own_files = {self._store.path, *map(self._store.beside, (".lock", ".wal")), sheet}
        jobs = []
        for source in listing.sources:
            if source.path not in own_files and not source.path.is_relative_to(self._store.scratch):
                planned = self._planner.plan(source)
                if isinstance(planned, Job):
                    jobs.append(planned)
                else:
                    journal.note(planned)
        # Files that may claim one sample are read together, so that neither wins by being published first.
        # A study's rows then lie together too, so that a query on it skips the others.
        self._queue(sorted(jobs, key=lambda job: (job.likely_sample, job.path)))

    def _queue(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._pending.append(job)
            self._bytes_in_all += stamp_size(job.source.stamp)

    def _wave(self, exits: ExitStack) -> None:
        """Read for a while, then publish what was read."""
        stage = None
        if not self._options.dry_run:
            stage = Stage(
                self._store, self._threads, self._bytes_in_all - self._bytes_done, self._kept, self._pairs, exits
            )
        try:
            results = self._read_for_a_while(stage)
            reads = [result for result in results if isinstance(result, Read)]
            verdicts = [result for result in results if isinstance(result, Verdict)] + list(
                self._admission.judge(reads)
            )
            loaded = self._journal.note(verdicts)
            self._queue(self._to_read_after_moves(verdicts))
            if not self._pending:
                self._journal.match_sheets(self._planner, self._listing, self._outer_sheets)
            self._journal.apply_metadata()
            if stage is None:
                return
            stage.finish(loaded)
        finally:
            if stage:
                stage.wait()
        has_news = self._catalog.changes or self._metadata.changed or self._journal.report.run_id
        if not has_news and self._store.path.exists():
            raise _NothingChangedError
        db = stage.db()
        self._kept.prepare(db)
        with publishing(db):
            self._pairs.publish(db)
            publish_catalog(db, self._catalog, self._metadata, stage.loads)
            self._kept.publish(db)
            _store_rejected_rows(db, [read for read in reads if read.load_id in loaded])
            add_tallies(db, loaded)
            self._journal.explain_empty_loads(db, loaded.values())
            self._store_run(db)

    def _read_for_a_while(self, stage: Stage | None) -> list[Read | Verdict]:
        size = self._store.path.stat().st_size if self._store.path.exists() else 0
        deadline = time.monotonic() + max(PUBLISH_EVERY_SECONDS, 10 * size / _COPIED_BYTES_PER_SECOND)
        results: list[Read | Verdict] = []
        running: dict[Future[list[Read | Verdict]], Job] = {}
        last, at_once = None, self._files.at_once(self._threads)
        with ThreadPoolExecutor(at_once) as readers:
            try:
                while True:
                    while self._pending and len(running) < at_once + self._threads:
                        is_late = time.monotonic() > deadline
                        if is_late and last and self._pending[0].likely_sample != last.likely_sample:
                            break
                        last = self._pending.popleft()
                        running[readers.submit(self._reader.run, last, stage)] = last
                    if not running:
                        return results
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        results += future.result()
                        self._bytes_done += stamp_size(running.pop(future).source.stamp)
                        self._progress(self._bytes_done, self._bytes_in_all)
            except BaseException:
                if stage:
                    stage.is_stopped = True
                self._files.stop()
                readers.shutdown(cancel_futures=True)
                raise

    def _to_read_after_moves(self, verdicts: list[Verdict]) -> Iterable[Job]:
        """A moved file may have new options, and a new file may turn out to belong with a moved one."""
        for verdict in verdicts:
            is_affected = verdict.status == MOVED or verdict.reason == JOINS_MOVED_FILE
            if is_affected and verdict.job and verdict.job.source.files == verdict.job.source.originals:
                planned = self._planner.plan(verdict.job.source)
                if isinstance(planned, Job):
                    yield planned

    def _store_run(self, db: Connection) -> None:
        report = self._journal.report
        report.run_id = self._catalog.run_id
        stated = {name: item for name, item in asdict(self._options).items() if item not in (None, False, ())}
        db.execute(f"delete from ingest_runs where run_id = {report.run_id}")
        record = {
            "run_id": report.run_id,
            "started_at": self._started,
            "finished_at": None if self._pending else utc_now(),
            "version": version(),
            "paths": self._paths,
            "options": json.dumps(stated),
            **{f"files_{status}": count for status, count in report.file_counts().items()},
        }
        insert(db, "ingest_runs", [record])


def _store_rejected_rows(db: Connection, reads: list[Read]) -> None:
    for read in reads:
        bad_rows = read.reading.bad_rows if read.reading else []
        insert(
            db, "rejected_rows", [{"load_id": read.load_id, "path": read.job.path, **row._asdict()} for row in bad_rows]
        )
