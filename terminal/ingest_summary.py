"""Print what an ingest did."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from airrhouse.terminal.printing import say, show, show_records
from airrhouse.warehouse.phrases import some_of

if TYPE_CHECKING:
    from airrhouse.warehouse.ingest.report import FileOutcome, IngestReport

_MOST_SKIPS_SHOWN = 20


def show_ingest(report: IngestReport, as_json: bool = False, quiet: bool = False) -> None:
    if as_json:
        print(json.dumps(report.summary(), indent=2))
    elif not quiet:
        _show_files(report)
        show(report.sentences())
    for warning in report.warnings:
        say(f"Warning: {warning}")
    for outcome in report.refused:
        say(outcome.refusal() + ("" if outcome.is_new else " (Refused before, too.)"))
    if report.refused and not report.is_dry_run:
        say("Nothing new was stored from the refused files.")


def _show_files(report: IngestReport) -> None:
    stored = [each for each in report.files if each.format and (report.is_dry_run or each.status == "loaded")]
    folder = os.path.commonpath([each.path.rpartition("/")[0] or "/" for each in stored]) if stored else ""
    rows = [_row(outcome, folder, report.is_dry_run) for outcome in stored]
    show_records(rows, None if report.is_dry_run else "source_files")
    if rows:
        show([""])
    quiet_statuses = ("loaded", "unchanged", "refused")
    # Old skips are not news. A file that was removed stays worth a line, since someone may be trying to load it.
    others = [
        each
        for each in report.files
        if each.status not in quiet_statuses and (each.is_new or each.status != "skipped" or report.is_dry_run)
    ]
    shown = others if report.is_dry_run else others[:_MOST_SKIPS_SHOWN]
    for outcome in shown:
        say(f"{outcome.status.capitalize()} {outcome.path}: {outcome.reason}")
    if len(others) > len(shown):
        say(f"... and {len(others) - len(shown):,} more, in source_files.")


def _row(outcome: FileOutcome, folder: str, is_dry_run: bool) -> dict[str, object]:
    samples = outcome.sample_ids
    row: dict[str, object] = {
        "file": outcome.path.removeprefix(folder).lstrip("/"),
        "format": outcome.format,
        "study": outcome.study_id,
        "sample": some_of(samples, 3),
        "locus": ", ".join(outcome.loci),
        "species": outcome.species,
        "count column": outcome.count_column,
        "unit": outcome.count_unit,
        "rows": outcome.rows_read,
    }
    action = "load" if outcome.status == "loaded" else outcome.status
    return row | ({"action": action} if is_dry_run else {"counted": outcome.rows_counted})
