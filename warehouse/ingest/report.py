"""What an ingest did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from airrhouse.warehouse.ingest.catalog import LOADED, REFUSED, SKIPPED
from airrhouse.warehouse.storage.statements import Connection, among

UNCHANGED, MOVED = "unchanged", "moved"
_BASES = {"stated": "as stated", "the file": "from the file", "gene names": "from gene names"}


@dataclass
class FileOutcome:
    path: str
    # A status of source_files, or unchanged or moved.
    status: str
    reason: str | None = None
    # False when the last run said the same of this file.
    is_new: bool = True
    format: str | None = None
    study_id: str | None = None
    sample_ids: list[str] = field(default_factory=list)
    loci: list[str] = field(default_factory=list)
    count_column: str | None = None
    count_unit: str | None = None
    species: str | None = None
    species_basis: str | None = None
    rows_read: int | None = None
    rows_rejected: int | None = None
    # These two are filled for the files that this run loaded.
    rows_counted: int | None = None
    not_counted: dict[str, int] = field(default_factory=dict)

    def refusal(self) -> str:
        return f"Cannot load {self.path}: {self.reason}"


@dataclass
class IngestReport:
    is_dry_run: bool = False
    # None when nothing was written.
    run_id: int | None = None
    files: list[FileOutcome] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    samples_annotated: int = 0

    def with_status(self, status: str) -> list[FileOutcome]:
        return [outcome for outcome in self.files if outcome.status == status]

    @property
    def refused(self) -> list[FileOutcome]:
        return self.with_status(REFUSED)

    def file_counts(self) -> dict[str, int]:
        counts = Counter(outcome.status for outcome in self.files)
        unchanged = counts[UNCHANGED] + counts[MOVED]
        others = len(self.files) - counts[LOADED] - counts[REFUSED] - unchanged
        return {LOADED: counts[LOADED], UNCHANGED: unchanged, SKIPPED: others, REFUSED: counts[REFUSED]}

    def summary(self) -> dict[str, Any]:
        loaded = self.with_status(LOADED)
        return {
            "run_id": self.run_id,
            "is_dry_run": self.is_dry_run,
            **{f"files_{status}": count for status, count in self.file_counts().items()},
            "new_refusals": sum(outcome.is_new for outcome in self.refused),
            "samples_loaded": len({(each.study_id, sample) for each in loaded for sample in each.sample_ids}),
            "samples_annotated": self.samples_annotated,
            "rows_read": sum(outcome.rows_read or 0 for outcome in loaded),
            "rows_counted": sum(outcome.rows_counted or 0 for outcome in loaded),
            "rows_rejected": sum(outcome.rows_rejected or 0 for outcome in loaded),
            "not_counted": dict(sum((Counter(outcome.not_counted) for outcome in loaded), Counter()).most_common()),
            "count_units": sorted({outcome.count_unit for outcome in loaded if outcome.count_unit}),
            "warnings": self.warnings,
            "files": [vars(outcome) for outcome in self.files],
        }

    def sentences(self) -> list[str]:
        """Return the summary in words."""
        summary, counts = self.summary(), self.file_counts()
        files = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count or status == LOADED)
        if self.refused:
            files += f" ({summary['new_refusals']:,} new, {counts[REFUSED] - summary['new_refusals']:,} as before)"
        if self.is_dry_run:
            return [f"Dry run; nothing was written. Files: {files.replace(LOADED, 'to load')}."]
        sentences = [f"Files: {files}."]
        if counts[LOADED]:
            sentences.append(
                f"Samples: {summary['samples_loaded']:,}. Rows read: {summary['rows_read']:,}. "
                f"Rows counted: {summary['rows_counted']:,}. Count unit: {', '.join(summary['count_units'])}."
            )
        if reasons := {**summary["not_counted"], **({"rejected": n} if (n := summary["rows_rejected"]) else {})}:
            sentences.append(f"Not counted: {'; '.join(f'{rows:,} {reason}' for reason, rows in reasons.items())}.")
        species = Counter((each.species, each.species_basis) for each in self.with_status(LOADED))
        if species:
            used = (f"{name} ({_BASES[str(basis)]})" if name else str(basis) for name, basis in species)
            sentences.append(f"Species: {', '.join(used)}.")
        if self.samples_annotated:
            sentences.append(f"Samples whose metadata was updated: {self.samples_annotated:,}.")
        return sentences


def add_tallies(db: Connection, outcomes: dict[int, FileOutcome]) -> None:
    """Fill in how many rows of each load counted, and why the rest did not."""
    query = f"""
        select load_id, not_counted_reason, sum(row_count) as total from row_tallies
        where {among("load_id", outcomes)} group by all order by total desc, not_counted_reason"""
    for outcome in outcomes.values():
        outcome.rows_counted = 0
    for load_id, reason, rows in db.execute(query).fetchall():
        if reason is None:
            outcomes[load_id].rows_counted = rows
        else:
            outcomes[load_id].not_counted[reason] = rows
