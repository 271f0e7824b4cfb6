"""Run an analysis on a snapshot of the warehouse, then store it under its name in one step."""

import importlib
import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass

import pandas as pd
from threadpoolctl import threadpool_limits

from airrhouse.errors import AirrhouseError, BusyError, UsageError
from airrhouse.version import utc_now, version
from airrhouse.warehouse.analyses.findings import Findings
from airrhouse.warehouse.analyses.identical import leave_out_identical
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.analyses import AnalysisOptions, analysis_kinds
from airrhouse.warehouse.parallel import Spread, spreading
from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.storage.guarded import lock_settings
from airrhouse.warehouse.storage.inputs import OUTDATED
from airrhouse.warehouse.storage.staleness import drifted
from airrhouse.warehouse.storage.statements import Connection, insert, tables_with, value
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import publishing, write


@dataclass(frozen=True)
class Analysis:
    name: str
    kind: str
    findings: Findings
    notes: list[str]


def run_analysis(store: Store, name: str, options: AnalysisOptions) -> Analysis:
    if not name.strip():
        raise UsageError("An analysis needs a name.")
    with store.read() as db:
        _check_name(db, name, options.kind)
        lock_settings(db)
        method = importlib.import_module(f"{__package__}.{options.kind}")
        # A method that builds on a stored analysis may take over its options, such as its locus.
        selecting = method.selecting(db, options) if hasattr(method, "selecting") else options
        selection = _select(db, selecting, spreading(store), getattr(method, "labels_to_agree", _named_columns))
        with _numerical_threads(value(db, "select current_setting('threads')")):
            findings: Findings = method.run(selection, options)
    notes = [*selection.notes, *selection.left_out_notes()]
    record = {
        "analysis": name,
        "kind": options.kind,
        "parameters": json.dumps(asdict(options)),
        "seed": options.seed,
        "version": version(),
        "created_at": utc_now(),
        "selection": options.where,
        "selection_version": selection.version,
        **asdict(selection.inputs),
        "analysed_locus": selection.locus,
        "depth": findings.depth,
        "sample_count": len(selection),
        "notes": notes,
    }
    with write(store) as db, publishing(db):
        _check_name(db, name, options.kind)
        delete_analysis(db, name)
        insert(db, "analyses", [record])
        for table, rows in {**findings.tables, "analysis_samples": selection.roster()}.items():
            insert(db, table, rows.assign(analysis=name))
    heading = f"Stored {options.kind} {name}: {counted(len(selection), 'sample')}, {selection.locus}."
    return Analysis(name, options.kind, findings, [heading, *notes])


def _numerical_threads(threads: int) -> AbstractContextManager[object]:
    """BLAS and OpenMP take every core that they can see, whatever --threads or a container's quota allows."""
    return threadpool_limits(threads) if threads < (os.cpu_count() or 1) else nullcontext()


def _named_columns(selection: Selection, options: AnalysisOptions) -> pd.DataFrame:
    """Return what identical samples must agree in, unless the method has a ``labels_to_agree`` of its own."""
    return pd.DataFrame({name: selection.column(name) for name in options.label_columns}, selection.samples.index)


def _select(
    db: Connection, options: AnalysisOptions, spread: Spread, labels_of: Callable[..., pd.DataFrame]
) -> Selection:
    selection = Selection(db, options, spread)
    # Whole samples are compared, since two small subsets of rows can be the same by chance.
    labels = labels_of(selection, options)
    if not options.keeps_identical:
        leave_out_identical(selection, labels)
    if options.rows:
        selection.require_rows("--rows")
        selection.require(1, "An analysis")
        selection.filter_rows(options.rows, "--rows")
    if options.pool:
        selection.pool(options.pool)
    return selection


def delete_analysis(db: Connection, name: str) -> None:
    """Delete an analysis's rows. Those that build on it become stale."""
    for table in tables_with(db, "analysis"):
        db.execute(f"delete from {table} where analysis = ?", [name])
    db.execute("update analyses set selection_version = null where based_on = ?", [name])


def _check_name(db: Connection, name: str, kind: str) -> None:
    stored = value(db, "select kind from analyses where analysis = ?", [name])
    if stored not in (None, kind):
        raise AirrhouseError(
            f"{name} is a stored {stored} analysis, and a {kind} cannot replace it. Choose another name."
        )


def refresh(store: Store) -> dict[str, Analysis | AirrhouseError]:
    """Run every stale analysis again with its stored parameters, oldest first. One that fails stays stale."""
    results: dict[str, Analysis | AirrhouseError] = {}
    query = f"""
        select analysis, kind, parameters from analyses where is_stale or {OUTDATED} or list_contains(?, analysis)
        order by based_on is not null, created_at, rowid"""
    # The list is read again each time, since running one analysis outdates those that build on it.
    while True:
        with store.read() as db:
            waiting = [each for each in db.execute(query, [drifted(db)]).fetchall() if each[0] not in results]
        if not waiting:
            return results
        name, kind, parameters = waiting[0]
        try:
            results[name] = run_analysis(store, name, analysis_kinds()[kind].of(json.loads(parameters)))
        except BusyError:
            raise
        except AirrhouseError as error:
            results[name] = error
