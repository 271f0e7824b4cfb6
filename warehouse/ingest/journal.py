"""Turn verdicts into the record in source_files and the report to the user."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from airrhouse.errors import InputError
from airrhouse.loaders.facts import ONE_PER_ROW
from airrhouse.loaders.folders import Listing
from airrhouse.loaders.sources import DATAFRAMES, is_archive
from airrhouse.warehouse.ingest.catalog import LOADED, REFUSED, REMOVED, SKIPPED, WAITING, Catalog, Load
from airrhouse.warehouse.ingest.jobs import Job
from airrhouse.warehouse.ingest.matching import Matching
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.places import is_gone
from airrhouse.warehouse.ingest.planning import Planner, Verdict
from airrhouse.warehouse.ingest.report import MOVED, UNCHANGED, FileOutcome, IngestReport
from airrhouse.warehouse.storage.statements import Connection

_NOTHING_COUNTS = "nothing in it counts"


class Journal:
    def __init__(self, catalog: Catalog, metadata: Metadata, is_dry_run: bool) -> None:
        self._catalog, self._metadata = catalog, metadata
        self._matching = Matching(catalog, metadata)
        self._outcomes: dict[str, FileOutcome] = {}
        self._annotated: set[int] = set()
        self.report = IngestReport(is_dry_run)

    def note(self, verdicts: Iterable[Verdict]) -> dict[int, FileOutcome]:
        """Record verdicts, and return the outcomes of the files that were loaded, by load id."""
        loaded = {}
        for verdict in verdicts:
            path = str(verdict.path)
            load = self._catalog.by_path.get(path)
            is_stored = verdict.status in (LOADED, UNCHANGED, MOVED, REMOVED)
            outcome = self._outcomes[path] = FileOutcome(path, verdict.status, verdict.reason)
            self.report.warnings += [f"{path}: {warning}" for warning in verdict.warnings]
            if load and is_stored and verdict.job:
                self._note_stored(outcome, load, verdict.job)
            else:
                seen = self._catalog.seen.get(path)
                outcome.is_new = not seen or (seen.status, seen.reason) != (verdict.status, verdict.reason)
                # Leaving out a file that is stored changes nothing about it.
                if load and seen and seen.status in (LOADED, REMOVED) and verdict.status == SKIPPED:
                    # A member's stamp shows a later run that the archive, as it is now, still holds it.
                    self._catalog.record(path, seen.status, seen.reason, verdict.stamp or seen.stamp)
                # A DataFrame that was refused will not be there for a later run to try.
                elif not path.startswith(DATAFRAMES):
                    self._catalog.record(path, verdict.status, verdict.reason, verdict.stamp)
            if verdict.job:
                self._matching.meet(verdict.job, is_stored)
                self._forget_refusal_of_archive(verdict.job)
            if load and verdict.status == LOADED:
                loaded[load.load_id] = outcome
        self.report.files = list(self._outcomes.values())
        return loaded

    def _forget_refusal_of_archive(self, job: Job) -> None:
        for archive in job.source.originals:
            if is_archive(archive.name) and archive != job.source.path and str(archive) not in self._catalog.by_path:
                self._catalog.forget(str(archive))

    def _note_stored(self, outcome: FileOutcome, load: Load, job: Job) -> None:
        catalog, seen = self._catalog, self._catalog.seen.get(load.path)
        samples = sorted(catalog.samples[key] for key in load.sample_keys)
        outcome.study_id, outcome.sample_ids = samples[0].study if samples else None, [each.sample for each in samples]
        outcome.loci = sorted({locus for part in load.parts for locus in part.counted_loci})
        for name in ("format", "count_column", "count_unit", "species", "species_basis", "rows_read", "rows_rejected"):
            setattr(outcome, name, getattr(load, name))
        outcome.is_new = outcome.status in (LOADED, MOVED)
        if not load.sample_keys:
            outcome.status = REMOVED
            outcome.reason = seen.reason if seen and seen.status == REMOVED else "its samples were removed."
            catalog.record(load.path, REMOVED, outcome.reason, load.stamp)
            return
        if outcome.status == LOADED:
            outcome.reason = None if outcome.loci else _NOTHING_COUNTS
            self._warn_of_oddities(load, job)
            catalog.forget(load.path)
        elif outcome.status == UNCHANGED:
            outcome.reason = seen.reason if seen and seen.status == LOADED else None
            self._remember_options(load, job)
        catalog.record(load.path, LOADED, None if outcome.status == MOVED else outcome.reason, load.stamp)

    def _remember_options(self, load: Load, job: Job) -> None:
        """Keep options that would change nothing today, such as a --study that repeats the folder's name."""
        with suppress(InputError):
            if job.settings.to_json() != load.options and job.would_load_the_same(self._catalog):
                load.options = job.settings.to_json()
                self._catalog.changes.loads.add(load.load_id)

    def _warn_of_oddities(self, load: Load, job: Job) -> None:
        warnings = self.report.warnings
        if load.rows_rejected:
            warnings.append(f"{load.path}: {load.rows_rejected:,} bad rows were left out; see rejected_rows.")
        shares = [name for name in load.columns_left if re.search("(?i)freq|fraction|proportion", name)]
        if load.count_column == ONE_PER_ROW and shares:
            warnings.append(
                f"{load.path}: it has {shares[0]} but no count column, so each row counts once and diversity "
                "ignores clone sizes. Export it again with counts."
            )
        if load.unknown_genes:
            names = ", ".join(load.unknown_genes[:5]) + (", ..." if len(load.unknown_genes) > 5 else "")
            why = f"not {load.species} IMGT names" if load.species else "not known for certain without --species"
            warnings.append(
                f"{load.path}: {len(load.unknown_genes)} gene names are {why}, and stay as written: {names}"
            )
        before, samples = job.previous.sample_keys if job.previous else set(), self._catalog.samples
        for key in before - load.sample_keys:
            is_relabelled = len(before) == len(load.sample_keys) == 1
            outcome = f"but {samples[min(load.sample_keys)]}" if is_relabelled else "so its rows are gone"
            warnings.append(f"{load.path} no longer gives the sample {samples[key]}, {outcome}.")
        empty = [part.claimed_sample for part in load.parts if part.sample_key and not part.counted_loci]
        if 0 < len(empty) < len(load.sample_keys):
            warnings.append(f"{load.path}: nothing counts in {', '.join(empty[:10])}; see not_counted_reason.")

    def explain_empty_loads(self, db: Connection, outcomes: Iterable[FileOutcome]) -> None:
        for outcome in outcomes:
            if outcome.status == LOADED and not outcome.rows_counted:
                causes = {**outcome.not_counted, "rejected": outcome.rows_rejected}
                listed = "; ".join(f"{cause}: {rows:,}" for cause, rows in causes.items() if rows)
                outcome.reason = f"{_NOTHING_COUNTS} ({listed or 'it is empty below its header'})"
                self._catalog.seen[outcome.path].reason = outcome.reason
                db.execute("update seen_files set reason = ? where path = ?", [outcome.reason, outcome.path])

    def match_sheets(self, planner: Planner, listing: Listing, outer_folders: Collection[Path]) -> None:
        """Once every file is judged, let sheets reach stored files that are gone, then name what is left over."""
        catalog = self._catalog
        # Most rows of a sheet above this run's paths are about other folders.
        sheets = [sheet for folder, sheet in planner.sheets.items() if folder not in outer_folders]
        folders = [*listing.walked, *(sheet.path.parent for sheet in sheets)]
        earlier = {seen.path for folder in folders for seen in catalog.seen_under(str(folder))}
        for load in filter(None, map(catalog.by_path.get, self._outcomes)) if outer_folders else ():
            earlier |= {other.path for key in load.sample_keys for other in catalog.by_sample[key].values()}
        for path in sorted((earlier & catalog.by_path.keys()) - self._outcomes.keys()) if planner.sheets else ():
            job = planner.job_for_stored(catalog.by_path[path])
            with suppress(InputError):
                is_in_scope = any(map(Path(path).is_relative_to, listing.walked)) or bool(job.listing_rows)
                self._matching.meet(job, is_stored=is_in_scope and job.would_load_the_same(catalog))
        self.note(list(self._matching.unmatched(sheets)))
        for path in sorted((earlier & catalog.seen.keys()) - self._outcomes.keys()):
            self._close_if_gone(path)

    def _close_if_gone(self, path: str) -> None:
        """A file that was refused or waiting needs no more attention once it is gone."""
        catalog, seen = self._catalog, self._catalog.seen[path]
        is_out_of_reach = any(str(folder) in self._outcomes for folder in Path(path).parents)
        if seen.status not in (REFUSED, WAITING) or is_out_of_reach or not is_gone(path, seen.stamp or "0"):
            return
        if load := catalog.by_path.get(path):
            catalog.record(path, LOADED if load.sample_keys else REMOVED, None, load.stamp)
        elif seen.stamp:
            catalog.record(path, SKIPPED, f"it is gone, and was never loaded: {seen.reason}")
        else:
            catalog.forget(path)

    def apply_metadata(self) -> None:
        self._matching.apply()
        self._annotated |= self._metadata.changed - self._catalog.changes.samples

    def finished(self, sheet_warnings: list[str]) -> IngestReport:
        report = self.report
        report.files.sort(key=lambda outcome: outcome.path)
        empty = [f"{each.path}: {each.reason}." for each in report.with_status(LOADED) if each.reason]
        report.warnings = [*sheet_warnings, *self._matching.warnings, *empty, *report.warnings]
        report.samples_annotated = len(self._annotated)
        return report
