"""Decide what `export` is asked for, and write it."""

import re
from dataclasses import replace
from pathlib import Path

from airrhouse.errors import UsageError
from airrhouse.warehouse.export.samples import Exported, Progress, export_samples
from airrhouse.warehouse.options.querying import ExportOptions, format_of
from airrhouse.warehouse.query.answers import asking
from airrhouse.warehouse.query.streaming import columns_of
from airrhouse.warehouse.storage.guarded import selected_samples, users_sql
from airrhouse.warehouse.storage.store import Store


def export(store: Store, source: str | None, options: ExportOptions, progress: Progress) -> Exported:
    output = Path(options.output).expanduser()
    if options.format in ("airr", "vdjtools"):
        from airrhouse.warehouse.export import airr, vdjtools

        if source is not None:
            raise UsageError(f"--format {options.format} writes samples, not a table. Select them with --where.")
        writer = airr.write_samples if options.format == "airr" else vdjtools.write_samples
        return export_samples(store, options.where, output, writer, progress)
    if source is None:
        raise UsageError("Name a table, a view or a query; or export samples with --format airr or vdjtools.")
    if not isinstance(source, str):
        raise UsageError(f"Name a table, a view or a query, not a {type(source).__name__}.")
    if not (format := format_of(output, options.format)):
        raise UsageError(f"The ending of {output.name} names no format. Use .csv, .tsv, .parquet, .xlsx or --format.")
    is_relation = re.fullmatch(r"""\s*("[^"]+"|[\w.]+(\(.*\))?)[\s;]*""", source)
    if options.where and not is_relation:
        raise UsageError("--where goes with a table or a view. A query can filter for itself.")
    with asking(store, f"select * from {source}" if is_relation else source) as answer:
        if options.where:
            if not {"study_id", "sample_id"} <= columns_of(answer.db, answer.relation).keys():
                raise UsageError(f"--where selects samples, and {source} has no study_id and sample_id.")
            with users_sql("--where"):
                columns_of(answer.db, selected_samples(options.where))
            selected = f"{answer.relation} semi join {selected_samples(options.where)} using (study_id, sample_id)"
            answer = replace(answer, relation=selected)
        rows = answer.write(format, output, options.escape_formulas)
    return [{"path": str(output), "rows": rows}], [f"Wrote {output}. Rows: {rows:,}.", *answer.notes]
