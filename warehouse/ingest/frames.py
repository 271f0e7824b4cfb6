"""Load a DataFrame as a sample, under the same rules as a file."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.loaders.folders import Listing
from airrhouse.loaders.format import SAMPLE_FIELDS, Header
from airrhouse.loaders.sources import DATAFRAMES, Source, stamp_of
from airrhouse.warehouse.ingest.reading import Files
from airrhouse.warehouse.ingest.report import IngestReport
from airrhouse.warehouse.ingest.run import ingest_listing
from airrhouse.warehouse.options.ingest import IngestOptions
from airrhouse.warehouse.storage.store import Store


def ingest_frame(store: Store, frame: Any, options: IngestOptions) -> IngestReport:
    """``frame`` is any table that Arrow can read: pandas, polars or Arrow's own."""
    try:
        table = pa.table(frame).replace_schema_metadata()
    except (pa.ArrowException, ValueError) as error:
        raise AirrhouseError(f"Cannot load the DataFrame: {error}. Give each column one name and one type.") from error
    names_samples = (
        options.sample or options.map or options.barcodes or Header(table.column_names).has("|".join(SAMPLE_FIELDS))
    )
    if not (options.study and names_samples):
        raise UsageError("A DataFrame needs study=, and sample= unless it has a sample_id column.")
    with tempfile.TemporaryDirectory(prefix="airrhouse-") as folder:
        file = Path(folder, "frame.parquet")
        parquet.write_table(table, file)
        source = Source(file, (file,), (file,), stamp_of(file), is_named=True)
        # Its content is part of its path, so another frame never replaces the sample without replace=True.
        ids = (text.replace("/", "_") for text in (options.study, options.sample or "frame"))
        source = replace(source, path=Path(DATAFRAMES, source.checksum(), "/".join(ids) + ".parquet"))
        return ingest_listing(store, lambda: Listing([source]), [str(source.path)], options, Files())
