"""Short commands, and scheduled runs that find little to do."""

import sys
from collections.abc import Iterator
from functools import partial

from cohorts import SHAPES, cohort
from measure import AIRRHOUSE, Bench, Figure, run


def startup(bench: Bench) -> Iterator[Figure]:
    bench.ingest_anew(cohort(bench.work, SHAPES["narrow"], bench.seed))
    jobs = {
        "imports": partial(run, sys.executable, "-c", "import duckdb, typer"),
        "`--help`": partial(run, AIRRHOUSE, "--help"),
        "`status`": partial(bench.airrhouse, "status"),
        "A query on `clone_counts`": partial(bench.airrhouse, "sql", "select * from clone_counts"),
    }
    costs = bench.in_turn(jobs, 5 * bench.repeats)
    floor = costs.pop("imports")
    for (work, cost), target in zip(costs.items(), (1.5, 2.5, 2.5), strict=True):
        measured = f"{cost}; importing duckdb and typer {floor}"
        yield Figure(work, measured, cost.seconds / floor.seconds, "x the imports", at_most=target)


def nothing_new(bench: Bench) -> Iterator[Figure]:
    folder = cohort(bench.work, SHAPES["many"], bench.seed)
    again = partial(bench.airrhouse, "ingest", folder)
    costs = bench.in_turn({"first": partial(bench.ingest_anew, folder), "again": again})
    written = bench.db.stat().st_mtime_ns
    again()
    assert bench.db.stat().st_mtime_ns == written
    ratio, measured = costs["again"].seconds / costs["first"].seconds, f"{costs['again']}; first {costs['first']}"
    yield Figure("`ingest` with nothing new, 1,000 samples", measured, ratio, "of the first", at_most=0.25)
