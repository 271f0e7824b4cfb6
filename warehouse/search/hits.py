"""Run a search: one row per query and clone that it matches, with the query's annotations and the sample's metadata."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from airrhouse.errors import AirrhouseError, InputError, UsageError
from airrhouse.loaders.grids import Grid
from airrhouse.loaders.junction_lists import JunctionList, junction_list, listed, read_junction_file
from airrhouse.loaders.metadata_values import INTEGER, MISSING, NUMBER, type_of
from airrhouse.warehouse.options.querying import SearchOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.query.answers import Answer
from airrhouse.warehouse.query.streaming import columns_of
from airrhouse.warehouse.search.genes import accepted_genes
from airrhouse.warehouse.search.neighbours import neighbours
from airrhouse.warehouse.storage.guarded import lock_settings, selected_samples, users_sql
from airrhouse.warehouse.storage.statements import Connection, among, identifier, insert, literal, records
from airrhouse.warehouse.storage.store import Store

_HIT = "query, distance, study_id, sample_id, locus, v_gene, j_gene, junction_aa, abundance, frequency"
_ORDER = "query_id, distance, frequency desc, study_id, sample_id, locus, junction_aa, v_gene, j_gene"


@contextmanager
def searching(store: Store, junctions: Any, options: SearchOptions) -> Iterator[Answer]:
    """``junctions`` is a list of them, a DataFrame, or None when the options name a file."""
    notes: list[str] = []
    wanted = _read_queries(junctions, options, notes)
    with store.read() as db:
        lock_settings(db)
        keys = _searched_repertoires(db, options, notes)
        _stage(db, wanted)
        texts = {query.junction_aa for query in wanted.queries}
        matches = "(select distinct query, query as junction_aa, 0 as distance from queries)"
        if options.distance:
            stored = f"(select junction_aa from stored_rows where {among('repertoire_key', keys)})"
            matches = neighbours(db, stored, texts, options.distance, bool(options.edit))
            texts = {text for (text,) in db.execute(f"select distinct junction_aa from {matches}").fetchall()}
        # Filtering comes before grouping, so that only the rows that match are formed into clones.
        db.execute(f"""
            create temp table hits as
            with found as (
                select repertoire_key, v_gene, j_gene, junction_aa, sum(abundance)::bigint as abundance
                from rearrangements
                where is_counted and {among("repertoire_key", keys)} and {_is_one_of(texts)}
                group by all
            )
            select
                queries.query_id, queries.query_row, query, distance, study_id, sample_id, locus, v_gene, j_gene,
                junction_aa, found.abundance, found.abundance / repertoires.abundance as frequency
            from found
            join repertoires using (repertoire_key)
            join sample_records using (study_id, sample_id)
            join {matches} using (junction_aa)
            join queries using (query)
            where {_gene_filter(db, wanted, options, notes)}""")
        counts = "select count(*), count(distinct query_id), count(distinct (study_id, sample_id)) from hits"
        [(hits, queries, samples)] = db.execute(counts).fetchall()
        asked = len(wanted.queries)
        summary = f"Hits: {hits:,}. Samples with one: {samples:,}. Queries with one: {queries:,} of {asked:,}."
        yield Answer(store, db, _annotated(db, wanted), [summary, *notes])


def _is_one_of(texts: set[str]) -> str:
    return f"junction_aa in (select unnest(string_split({literal(' '.join(texts))}, ' ')))"


def _read_queries(junctions: Any, options: SearchOptions, notes: list[str]) -> JunctionList:
    if (junctions is None) == (options.file is None):
        raise UsageError("Give either junctions, or a file of them with --file.")
    source, is_listed = options.file or "the queries", not options.file and not hasattr(junctions, "columns")
    try:
        if options.file:
            grid = read_junction_file(Path(options.file).expanduser(), options.encoding, options.column)
        else:
            grid = listed(_texts_of(junctions)) if is_listed else _grid_of(junctions)
        wanted = junction_list(grid, options.column)
    except (InputError, OSError) as error:
        raise AirrhouseError(f"Cannot read {source}: {getattr(error, 'strerror', None) or error}") from None
    if wanted.unusable and (is_listed or not wanted.queries):
        raise UsageError(
            f'"{wanted.unusable[0][1][:80]}" is not an amino-acid junction. Give a file with --file; for nucleotides, '
            "query the junction column of rearrangements."
        )
    if not wanted.queries:
        raise AirrhouseError(f"There is no junction in {source}.")
    if wanted.unusable:
        lines = some_of([f'line {line} ("{text[:40]}")' for line, text in wanted.unusable])
        notes.append(f"Not searched, for lack of an amino-acid junction: {lines}.")
    if bare := [query.junction_aa for query in wanted.queries if not query.junction_aa.startswith("C")]:
        notes.append(f"A junction runs from C to F or W, and these may be CDR3s without their ends: {some_of(bare)}.")
    for segment in set(options.match_genes or "") - wanted.segments:
        raise UsageError(
            f"--match-genes needs a {segment}_call column in {source}. For one gene, use --{segment}-gene."
        )
    if not wanted.header:
        # Nothing would tell the hits of a repeated junction apart, and they would be added up twice.
        wanted = replace(wanted, queries=list({query.junction_aa: query for query in wanted.queries}.values()))
    stated = {name: call for name, call in (("v_call", options.v_gene), ("j_call", options.j_gene)) if call}
    return replace(wanted, queries=[replace(query, **stated) for query in wanted.queries]) if stated else wanted  # type: ignore[arg-type]


def _texts_of(junctions: Any) -> list[str]:
    texts = list(junctions) if isinstance(junctions, Iterable) else [junctions]
    for odd in (each for each in texts if not isinstance(each, str)):
        raise UsageError(f"{odd!r} is not an amino-acid junction. Drop missing values, and name a file with file=.")
    return texts


def _grid_of(frame: Any) -> Grid:
    frame = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
    cells = frame.astype("string").fillna("").to_numpy().tolist()
    return Grid(list(map(str, frame.columns)), [(line, [*map(str.strip, row)]) for line, row in enumerate(cells, 1)])


def _searched_repertoires(db: Connection, options: SearchOptions, notes: list[str]) -> list[int]:
    with users_sql("--where"):
        query = f"select * from repertoires semi join {selected_samples(options.where)} using (study_id, sample_id)"
        found = [each for each in records(db, query) if each["clone_count"]]
    found = [each for each in found if not options.locus or each["locus"].lower() == options.locus.lower()]
    keys = [each["repertoire_key"] for each in found if each["abundance"]]
    if not keys:
        raise AirrhouseError("No selected sample has junctions to search. Check --where and --locus.")
    if tables := {(each["study_id"], each["sample_id"]) for each in found if not each["abundance"]}:
        notes.append(f"Samples not searched, because V x J count tables have no junctions: {len(tables):,}.")
    return keys


def _stage(db: Connection, wanted: JunctionList) -> None:
    db.execute(
        "create temp table queries (query_id integer, query_row integer, query varchar, v_call varchar, j_call varchar)"
    )
    rows = [
        {"query_id": at, "query_row": each.row, "query": each.junction_aa, "v_call": each.v_call, "j_call": each.j_call}
        for at, each in enumerate(wanted.queries)
    ]
    insert(db, "queries", rows)


def _gene_filter(db: Connection, wanted: JunctionList, options: SearchOptions, notes: list[str]) -> str:
    tests = ["true"]
    for segment in "vj":
        if segment not in (options.match_genes or "") and not getattr(options, f"{segment}_gene"):
            continue
        calls = [getattr(query, f"{segment}_call") for query in wanted.queries]
        if unknown := accepted_genes(db, segment, set(filter(None, calls))):
            notes.append(f"No stored clone has these {segment.upper()} genes: {some_of(sorted(unknown))}.")
        if None in calls:
            notes.append(f"Queries that give no {segment.upper()} gene, and so match nothing: {calls.count(None):,}.")
        tests.append(f"""exists (
            from accepted_{segment} as accepted
            where accepted.call = queries.{segment}_call and accepted.gene = found.{segment}_gene
                and accepted.species is not distinct from sample_records.species)""")
    return " and ".join(tests)


def _annotation(wanted: JunctionList, at: int) -> str:
    """Return SQL for a column of the queries: numbers if that loses nothing, as it would of 007 or 1.10, else text."""
    cell, texts = f"annotations.cells[{at + 1}]", {row[at] for row in wanted.rows} - MISSING
    kind = type_of(wanted.header[at], texts)
    if kind in (INTEGER, NUMBER) and all(text in (str(float(text)), f"{float(text):.0f}") for text in texts):
        return f"case when {cell} not in ({', '.join(map(literal, sorted(MISSING)))}) then {cell}::{kind} end"
    return f"nullif({cell}, '')"


def _annotated(db: Connection, wanted: JunctionList) -> str:
    """Return the hits with every other column. One whose name is taken gets the prefix query_ or sample_."""
    db.execute("create temp table annotations (query_row integer, cells varchar[])")
    if wanted.header:
        rows = db.execute("select distinct query_row from hits").fetchall()
        insert(db, "annotations", [{"query_row": row, "cells": wanted.rows[row]} for (row,) in rows])
    taken = set(_HIT.split(", "))

    def named(cell: str, name: str, prefix: str) -> str:
        while name.lower() in taken:
            name = prefix + name
        taken.add(name.lower())
        return f"{cell} as {identifier(name)}"

    fields = [name for name in columns_of(db, "samples") if name not in ("study_id", "sample_id")]
    metadata = [named(f"samples.{identifier(name)}", name, "sample_") for name in fields]
    given = [named(_annotation(wanted, at), name, "query_") for at, name in enumerate(wanted.header)]
    return f"""(
        select {", ".join([*(f"hits.{name}" for name in _HIT.split(", ")), *given, *metadata])}
        from hits
        left join annotations on annotations.query_row = hits.query_row
        join samples on samples.study_id = hits.study_id and samples.sample_id = hits.sample_id
        order by {", ".join(f"hits.{name}" for name in _ORDER.split(", "))})"""
