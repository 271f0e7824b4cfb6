"""Options of `ingest`."""

from collections.abc import Sequence
from dataclasses import dataclass

from airrhouse.warehouse.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class IngestOptions(Options):
    study: str | None = option(None, "The study. By default the sheet's study_id, else the file's folder.", "ID")
    sample: str | None = option(None, "The sample, when one is loaded. By default from the sheet or the file.", "ID")
    samples: str | None = option(None, "A sample sheet. By default a samples.* or metadata.* in the folder.", "SHEET")
    format: str | None = option(None, "Read every file as this format, instead of recognising it.", "NAME")
    map: Sequence[str] = option((), "Name the columns, as in junction_aa=CDR3,v_call=V,j_call=J.", "FIELD=COLUMN")
    keep: Sequence[str] = option((), "Also store these source columns, or all, or none.", "COLUMNS")
    species: str | None = option(None, "human, mouse or another. By default from the sheet or the file.", "NAME")
    count_column: str | None = option(None, "Take abundance from this column.", "COLUMN")
    count_unit: str | None = option(None, "What abundance counts: cells, umis, templates, reads or rows.", "UNIT")
    barcodes: str | None = option(None, "Split a pooled single-cell file by this barcode, sample_id table.", "TABLE")
    data_processing: Sequence[str] = option((), "Where reads were annotated twice, the annotation to count.", "ID")
    encoding: str | None = option(None, "The encoding of files and sheets. UTF-8 by default.", "NAME")
    skip_bad_rows: bool | None = option(None, "Load a file's good rows, and list the bad ones in rejected_rows.")
    dry_run: bool = option(False, "Show each file's format, sample, locus and count column, and write nothing.")
    replace: bool = option(False, "Let a file replace the stored sample that another file gave.")
    restore: bool = option(False, "Load files again whose samples were removed or replaced.")
    exclude: Sequence[str] = option((), "Leave out files and folders that match, such as '*_old.tsv'.", "GLOB")
    path_pattern: str | None = option(
        None, "Take ids and metadata from paths, as in '{study_id}/{run_id}/{sample_id}.tsv'.", "PATTERN"
    )
    sample_template: str | None = option(None, "Build sample ids, as in '{run_id}_{sample_id}'.", "TEMPLATE")
    settle: float | None = option(None, "Leave files changed in the last SECONDS for the next run.", "SECONDS", 0)
    ready_file: str | None = option(None, "Leave a folder until it, or one above it, holds this file.", "NAME")
    refresh: bool = option(False, "Afterwards, run stale analyses again.")
