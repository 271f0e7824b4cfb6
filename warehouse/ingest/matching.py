"""Give samples the metadata of their sheet rows, and name every row and file that found no partner."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from airrhouse.errors import InputError
from airrhouse.loaders.sheets import Sheet, SheetRow, nearest
from airrhouse.warehouse.ingest.catalog import REFUSED, Catalog, Part, SampleId
from airrhouse.warehouse.ingest.jobs import Job
from airrhouse.warehouse.ingest.metadata import Metadata
from airrhouse.warehouse.ingest.planning import Verdict

_PATH_PATTERN = "--path-pattern"
# Past this many, a nearest match for each would take longer than the load.
_MOST_SUGGESTIONS = 20


class Matching:
    def __init__(self, catalog: Catalog, metadata: Metadata) -> None:
        self._catalog, self._metadata = catalog, metadata
        self._used: set[SheetRow] = set()
        self._met: dict[Sheet, list[Job]] = defaultdict(list)
        self._without_row: list[tuple[Job, Sheet, str | None]] = []
        # Sample -> file -> what its path and each of its rows say, as field -> (value, sheet).
        self._given: dict[int, dict[str, list[dict[str, tuple[str | None, str]]]]] = defaultdict(dict)
        self._sheets: dict[int, set[str]] = defaultdict(set)
        self._pending: set[int] = set()
        self.warnings: dict[str, None] = {}

    def meet(self, job: Job, is_stored: bool) -> None:
        """Note a file's rows. They give metadata only if the file is stored as they describe it."""
        if job.sheet:
            self._met[job.sheet].append(job)
        load = self._catalog.by_path.get(job.path)
        if not (is_stored and load):
            self._used.update(job.file_rows)
        for part in load.parts if load else ():
            with suppress(InputError):
                row = job.row_for(part.source_sample) or self._row_for_current_id(job, part)
                self._used.update((row and [each for each in job.file_rows if each.sample_id == row.sample_id]) or [])
                self._used.update([row] if row else [])
                if not is_stored or part.sample_key is None:
                    continue
                in_path = {name: (value, _PATH_PATTERN) for name, value in job.metadata_in_path().items()}
                given = [in_path]
                if job.sheet and row:
                    sheet, rows = str(job.sheet.path), job.sheet.rows_like(row)
                    self._used.update(rows)
                    if row.sample_id and not job.listing_rows:
                        self._used.update(job.sheet.rows_for_sample(row.sample_id, row.study_id))
                    given = [
                        in_path
                        | {
                            name: (value, sheet)
                            for name, value in each.metadata.items()
                            if value or name not in in_path
                        }
                        for each in rows
                    ]
                    self._sheets[part.sample_key].add(sheet)
                elif job.sheet and job.source.originals:
                    self._without_row.append((job, job.sheet, part.source_sample))
                self._given[part.sample_key][job.path] = given
                self._pending.add(part.sample_key)

    def _row_for_current_id(self, job: Job, part: Part) -> SheetRow | None:
        """After a rename, or under --sample-template, a sheet may call a sample by the id that it has here."""
        if not job.sheet or part.sample_key is None:
            return None
        study, sample = self._catalog.samples[part.sample_key]
        rows = job.sheet.rows_for_sample(sample, study)
        row = next((row for row in rows if row.study_id in (None, study, part.claimed_study)), None)
        if row and sample != part.claimed_sample:
            # The row belongs to the file that had this id first, if there is one.
            claims = (other.claim for load in self._catalog.loads.values() for other in load.parts)
            return None if SampleId(part.claimed_study, sample) in claims else row
        return row

    def apply(self) -> None:
        for key in sorted(self._pending):
            if self._catalog.by_sample[key]:
                self._metadata.apply(key, self._agreed(key), self._sheets[key])
        self._pending = set()

    def _agreed(self, key: int) -> dict[str, tuple[str | None, str]]:
        """Merge what the rows and paths of one sample say. Where they differ, the sample has no single value."""
        values: dict[str, dict[str | None, str]] = defaultdict(dict)
        for path, given in sorted(self._given[key].items()):
            if any(load.path == path for load in self._catalog.by_sample[key].values()):
                for name, (value, sheet) in (cell for row in given for cell in row.items()):
                    values[name].setdefault(value, sheet)
        agreed = {}
        for name, sheets in values.items():
            stated = [value for value in sheets if value is not None]
            if len(stated) > 1:
                sample = self._catalog.samples[key]
                warning = f"The rows or files of {sample} differ in {name} ({', '.join(stated)}), so it is left empty."
                self.warnings[warning] = None
            value = stated[0] if len(stated) == 1 else None
            agreed[name] = value, sheets.get(value) or next(iter(sheets.values()))
        return agreed

    def unmatched(self, sheets: list[Sheet]) -> Iterator[Verdict]:
        """Refuse the files that a sheet names and that are not there, and warn of every other gap."""
        for index, (job, sheet, name) in enumerate(self._without_row):
            spare = [
                row.sample_id if name else row.file or row.sample_id for row in sheet.rows if row not in self._used
            ]
            spare = spare or [row.file or row.sample_id for row in sheet.rows]
            hint = nearest(name or job.source.path.name, filter(None, spare)) if index < _MOST_SUGGESTIONS else ""
            subject = f'The sample "{name}" in {job.path}' if name else job.path
            self.warnings[f"{subject} has no row in {sheet.path.name}{hint}."] = None
        for sheet in sheets:
            rows = [row for row in sheet.rows if row not in self._used]
            yield from self._rows_without_file(sheet, rows)

    def _rows_without_file(self, sheet: Sheet, rows: list[SheetRow]) -> Iterator[Verdict]:
        jobs = self._met[sheet]
        lonely = [job for job, its_sheet, _ in self._without_row if its_sheet is sheet] or jobs
        loads = [load for job in lonely if (load := self._catalog.by_path.get(job.path))]
        listed = {row for job in jobs for row in job.listing_rows}
        elsewhere = [row for row in rows if row.file and row not in listed and Path(sheet.path_of(row)).exists()]
        if elsewhere and not all(job.source.is_named for job in jobs):
            more = f"{len(elsewhere)} more that this run was not given, such as {elsewhere[0].file}"
            self.warnings[f"{sheet.path.name} lists {more}."] = None
        for index, row in enumerate(row for row in rows if row not in elsewhere):
            if row.file and row not in listed:
                hint = nearest(row.file, (job.source.path.name for job in lonely)) if index < _MOST_SUGGESTIONS else ""
                reason = f"line {row.line} of {sheet.path.name} lists it, but there is no such file{hint}."
                yield Verdict(Path(sheet.path_of(row)), REFUSED, reason)
            else:
                samples = (part.claimed_sample for load in loads for part in load.parts)
                hint = nearest(row.sample_id or "", samples) if index < _MOST_SUGGESTIONS else ""
                self.warnings[f'Line {row.line} of {sheet.path.name}, "{row.sample_id}", matches no sample{hint}.'] = (
                    None
                )
