"""Workers unpack, read, normalise and summarise files. They leave the batches in the scratch folder for the writer."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

from airrhouse.errors import AirrhouseError, InputError
from airrhouse.loaders.archives import unpack
from airrhouse.loaders.counting import Batch
from airrhouse.loaders.folders import Listing
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.reading import Reading, read_source
from airrhouse.loaders.sources import Source
from airrhouse.warehouse.ingest.clone_sizes import CloneSizes
from airrhouse.warehouse.ingest.reading import Files
from airrhouse.warehouse.ingest.sink import LoadSink
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.workers import Workers

Outcome = TypeVar("Outcome")


class RemoteFiles(Files):
    def __init__(self, workers: Workers, store: Store) -> None:
        self._workers, self._store = workers, store
        self._writing = threading.Semaphore(store.thread_count())

    def at_once(self, threads: int) -> int:
        # Workers go on to their next files while the writer takes in the last ones.
        return self._workers.slots() + threads

    def stop(self) -> None:
        self._workers.is_stopped = True

    def unpack(self, archive: Source, folder: Path) -> Listing:
        return self._on_a_worker(archive, partial(_unpack_anew, archive, folder))

    def checksum(self, source: Source) -> str:
        return self._on_a_worker(source, source.checksum)

    def read(self, source: Source, options: ReadOptions, sink: LoadSink) -> Reading:
        task = partial(_read_to_spool, source, options, Store(self._store.path, threads=1, memory_limit="1GB"))
        reading, spool, sizes = self._on_a_worker(source, task)
        sink.clone_sizes = sizes
        with self._writing, spool.open("rb") as file:
            for batch in _batches_in(file):
                sink.add(batch)
        spool.unlink()
        return reading

    def _on_a_worker(self, source: Source, task: Callable[[], Outcome]) -> Outcome:
        shared = [path for path in (self._store.scratch, *source.files) if path.exists()]
        try:
            return self._workers.run([partial(_where_visible, shared, task)])[0]
        except _NotSharedError as error:
            if source.has_changed():
                raise InputError("it changed while it was being read.") from error
            raise


class _NotSharedError(AirrhouseError):
    """A fault of the cluster, for which no file should be refused."""


def _where_visible(paths: list[Path], task: Callable[[], Outcome]) -> Outcome:
    for path in paths:
        if not path.exists():
            raise _NotSharedError(
                f"A worker cannot see {path}. The files and the warehouse need the same paths on every machine."
            )
    return task()


def _unpack_anew(archive: Source, folder: Path) -> Listing:
    # A worker that died may have left half of the members.
    return unpack(archive, Path(tempfile.mkdtemp(dir=folder)))


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, batch: Batch) -> None:
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)

    def restart(self) -> None:
        self._file.seek(0)
        self._file.truncate()


def _batches_in(file: IO[bytes]) -> Iterator[Batch]:
    end = file.seek(0, 2)
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


def _read_to_spool(source: Source, options: ReadOptions, store: Store) -> tuple[Reading, Path, CloneSizes | None]:
    folder = Path(tempfile.mkdtemp(dir=store.scratch))
    with (folder / "batches").open("w+b") as file:
        reading = read_source(source, options, _Spool(file))
        # A cell's repeated contigs are found once its rows are stored, and a count table has no clones.
        if reading.count_unit in ("cells", "clones"):
            return reading, Path(file.name), None
        with closing(store.new_session(folder / "spill")) as db:
            return reading, Path(file.name), CloneSizes.of(db, _batches_in(file))
