"""Decide, without reading a file, whether it has to be read."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import xxhash

from airrhouse.errors import InputError, NotRepertoireError
from airrhouse.loaders.folders import Listing
from airrhouse.loaders.sheets import Sheet, read_sheet
from airrhouse.loaders.sources import Source, has_fixed_name, is_archive, stamp_of
from airrhouse.warehouse.ingest.catalog import REFUSED, REMOVED, SKIPPED, WAITING, Catalog, Load, Seen
from airrhouse.warehouse.ingest.jobs import Job, source_of
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.places import is_gone
from airrhouse.warehouse.ingest.report import UNCHANGED
from airrhouse.warehouse.ingest.settings import stated_settings
from airrhouse.warehouse.options.ingest import IngestOptions

COPY_REASON = "it has the same content as {}, so it would count twice"


@dataclass(frozen=True)
class Verdict:
    """What happens to a source that is not stored anew."""

    path: Path
    status: str
    reason: str | None = None
    stamp: str | None = None
    job: Job | None = None
    warnings: tuple[str, ...] = ()


def judged_stamp(job: Job) -> str:
    """Return a stamp under which a file that was read and skipped need not be read again."""
    return f"{job.source.stamp}#{xxhash.xxh3_64_hexdigest(job.settings.to_json().encode())}"


class Planner:
    def __init__(self, options: IngestOptions, catalog: Catalog, metadata: Metadata, roots: list[Path]) -> None:
        self._options, self._catalog, self._metadata, self._roots = options, catalog, metadata, roots
        self._stated = stated_settings(options)
        self._started = time.time()
        # Folder -> its sheet, or the verdict on the sheet that holds back everything below.
        self._sheets: dict[Path | None, Sheet | Verdict] = {}
        self.warnings: list[str] = []

    @property
    def sheets(self) -> dict[Path | None, Sheet]:
        return {folder: sheet for folder, sheet in self._sheets.items() if isinstance(sheet, Sheet)}

    def read_sheets(self, listing: Listing) -> Iterator[Verdict]:
        """Read a listing's sheets, and yield the verdicts on those that cannot be used."""
        stated = Path(self._options.samples).resolve() if self._options.samples else None
        if stated and None not in self._sheets:
            self._sheets[None] = self._read_sheet(stated, stated, is_required=True)
        for folder, file in listing.sheets.items():
            shown = folder / file.name
            if stated and shown != stated:
                yield Verdict(shown, SKIPPED, "--samples names another sheet")
            elif not stated and (excluded := self._exclusion(shown)):
                yield Verdict(shown, SKIPPED, excluded)
            elif not stated:
                self._sheets[folder] = self._read_sheet(file, shown, is_required=file.stem.lower() == "samples")
        for scope in (None, *listing.sheets):
            if isinstance(verdict := self._sheets.get(scope), Verdict):
                yield verdict
                if verdict.status == SKIPPED:
                    del self._sheets[scope]

    def _read_sheet(self, file: Path, shown: Path, is_required: bool) -> Sheet | Verdict:
        seen = self._catalog.seen.get(str(shown))
        try:
            # A sheet inside an archive is as settled as the archive.
            if file == shown and file.exists() and (reason := self._unsettled(stamp_of(file))):
                return Verdict(shown, WAITING, reason)
            sheet = read_sheet(file, self._stated.get("encoding") or self._earlier_encoding(shown), shown)
            self.warnings += [f"{shown}: {each}" for each in (*sheet.warnings, *self._metadata.check(sheet.rows))]
        except InputError as error:
            is_other_file = isinstance(error, NotRepertoireError) and not is_required
            return Verdict(shown, SKIPPED if is_other_file else REFUSED, str(error))
        if seen:
            self._catalog.forget(seen.path)
        return sheet

    def _earlier_encoding(self, sheet: Path) -> str:
        """A sheet has no options of its own, so it follows the files beside it."""
        loads = (self._catalog.by_path.get(seen.path) for seen in self._catalog.seen_under(str(sheet.parent)))
        load = next(filter(None, loads), None)
        return self.job_for_stored(load).settings.encoding if load else "utf-8"

    def _sheet_for(self, path: Path) -> Sheet | Verdict | None:
        return next((self._sheets[scope] for scope in (None, path, *path.parents) if scope in self._sheets), None)

    def job_for(self, source: Source) -> Job:
        sheet, previous = self._sheet_for(source.path), self._catalog.by_path.get(str(source.path))
        names = [part.source_sample for part in previous.parts] if previous else []
        usable = sheet if isinstance(sheet, Sheet) else None
        return Job(source, usable, self._stated, previous, self._options.restore, names)

    def job_for_stored(self, load: Load) -> Job:
        """Return a job for a file that is not at hand: it is gone, or inside an archive that is still packed."""
        return self.job_for(source_of(load))

    def plan(self, source: Source) -> Job | list[Verdict]:
        job = self.job_for(source)
        is_member = bool(source.files) and source.files != source.originals
        try:
            verdict = self._held_back(job, is_member)
            if not verdict and is_archive(source.path.name) and not is_member:
                return self._unchanged_members(job) or job
            verdict = verdict or self._already_judged(job)
        except InputError as error:
            verdict = Verdict(source.path, REFUSED, str(error), source.stamp, job)
        return [verdict] if verdict else job

    def _held_back(self, job: Job, is_member: bool) -> Verdict | None:
        source, sheet = job.source, self._sheet_for(job.source.path)
        stamp = source.stamp if is_member else None
        if reason := self._exclusion(source.path):
            return Verdict(source.path, SKIPPED, reason, stamp, job)
        if source.path.name == self._options.ready_file:
            return Verdict(source.path, SKIPPED, "it is the ready file")
        is_wanted = source.is_named or job.is_listed_by_name or job.previous
        if source.skip_reason and not (is_wanted and source.files):
            return Verdict(source.path, SKIPPED, source.skip_reason, stamp)
        if isinstance(sheet, Verdict):
            # Ids are fixed at first load, so no file goes in without its sheet.
            state = "was refused" if sheet.status == REFUSED else "is still changing"
            if job.previous and job.previous.stamp == source.stamp:
                return Verdict(source.path, UNCHANGED, job=job)
            return Verdict(source.path, sheet.status, f"its sheet {sheet.path.name} {state}.", stamp)
        if job.previous and job.previous.stamp == source.stamp:
            return None
        reason = None if is_member else self._unsettled(source.stamp) or self._not_ready(source.path)
        return Verdict(source.path, WAITING, reason, job=job) if reason else None

    def _already_judged(self, job: Job) -> Verdict | None:
        source, previous, seen = job.source, job.previous, self._catalog.seen.get(job.path)
        # A removed sample stays removed whatever its file now holds, but a pooled file may have gained others.
        if previous and (previous.stamp == source.stamp or (not previous.sample_keys and job.names == [None])):
            if job.would_load_the_same(self._catalog):
                return Verdict(source.path, UNCHANGED if previous.sample_keys else REMOVED, job=job)
        elif seen and seen.status == SKIPPED and seen.stamp == judged_stamp(job):
            is_wanted = source.is_named or job.is_listed_by_name or self._has_outlived_original(seen)
            return None if is_wanted else Verdict(source.path, SKIPPED, seen.reason, seen.stamp, job)
        return None

    def _has_outlived_original(self, seen: Seen) -> bool:
        """To copy or compress a file and delete it later is to move it."""
        before, _, after = COPY_REASON.partition("{}")
        original = self._catalog.by_path.get(str(seen.reason).removeprefix(before).removesuffix(after))
        return original is not None and is_gone(original.path, original.stamp)

    def _unchanged_members(self, archive: Job) -> list[Verdict]:
        """Judge an archive from what is on record, or return nothing if it has to be unpacked."""
        verdicts = []
        for seen in self._catalog.seen_under(archive.path):
            if (seen.stamp or "").partition("#")[0] != archive.source.stamp:
                continue
            path = Path(seen.path)
            job = self.job_for(replace(archive.source, path=path, files=(), has_fixed_name=has_fixed_name(path.name)))
            is_skipped_by_name = seen.status == SKIPPED and seen.stamp == archive.source.stamp
            if is_skipped_by_name and "--exclude" not in str(seen.reason):
                verdicts.append(Verdict(path, SKIPPED, seen.reason, seen.stamp))
            elif verdict := self._held_back(job, is_member=True) or self._already_judged(job):
                verdicts.append(verdict)
            else:
                return []
        return verdicts

    def _exclusion(self, path: Path) -> str | None:
        for pattern in self._options.exclude:
            glob, text = pattern.removeprefix("./").rstrip("/"), f"{path}/"
            if f"/{glob.lstrip('/')}/" in text or fnmatchcase(text, f"*/{glob.lstrip('/')}/*"):
                return f"--exclude {pattern} leaves it out"
        return None

    def _unsettled(self, stamp: str) -> str | None:
        # An instrument's clock can put the modification time far ahead; the change time is this machine's own.
        modified = max(min(map(int, part.split(":")[1:])) for part in stamp.split()) / 1e9
        if self._options.settle and self._started - modified < self._options.settle:
            return f"it changed in the last {self._options.settle:g} seconds, so it is left for the next run"
        return None

    def _not_ready(self, path: Path) -> str | None:
        if not (marker := self._options.ready_file):
            return None
        within = [folder for folder in (path, *path.parents) if any(map(folder.is_relative_to, self._roots))]
        if any((folder / marker).exists() for folder in (path.parent, *within)):
            return None
        return f"its folder has no {marker} yet, so it is left for the next run"
