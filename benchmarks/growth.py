"""Time and memory at ten times the size. This writes about 25 GB."""

import os
from collections.abc import Iterator
from functools import partial

from cohorts import Shape, cohort
from measure import Bench, Cost, Figure

_LIMIT = ("--memory-limit", "1GB")
_LARGEST = Shape(500, 200_000)
_STEPS = {
    "One file of 20 million rows": (Shape(1, 2_000_000), Shape(1, 20_000_000)),
    "10,000 samples": (Shape(1_000, 2_000), Shape(10_000, 2_000)),
    "100 million rows": (Shape(50, 200_000), _LARGEST),
}
_QUERIES = {
    "`clone_counts`": "select * from clone_counts",
    "`vj_tallies`": "select v_gene, j_gene, avg(clone_fraction) from vj_tallies group by all",
    "One sample's top clones": "select * from clones where sample_id = 'S00123' order by abundance desc limit 10",
}


def growth(bench: Bench) -> Iterator[Figure]:
    for work, shapes in _STEPS.items():
        tenth, whole = (_main_job(bench, shape) for shape in shapes)
        yield Figure(work, f"{whole}; a tenth {tenth}", whole.seconds / tenth.seconds, "x a tenth", at_most=12)
        yield Figure(f"{work}, peak memory", "", whole.peak_megabytes / 1e3, "GB", at_most=2)
    [(junction,)] = bench.query("select junction_aa from clones where sample_id = 'S00321' limit 1")
    jobs = {work: partial(bench.airrhouse, "sql", query, *_LIMIT) for work, query in _QUERIES.items()}
    jobs["Exact `search`"] = partial(bench.airrhouse, "search", junction, *_LIMIT)
    for work, cost in bench.in_turn(jobs).items():
        yield Figure(f"{work}, 100 million rows", "", cost.seconds, "s", at_most=1 if work in _QUERIES else 5)
    yield _one_more_file(bench)


def _main_job(bench: Bench, shape: Shape) -> Cost:
    cost = bench.ingest_anew(cohort(bench.work, shape, bench.seed), *_LIMIT)
    assert bench.query("select sum(rows_stored) from source_files") == [(shape.files * shape.rows,)]
    # One sample has no fingerprint.
    return cost + bench.airrhouse("fingerprint" if shape.files > 1 else "profile", "first", *_LIMIT)


def _one_more_file(bench: Bench) -> Figure:
    """Grow the warehouse to 5 GB by loading its files again, which a sheet that lists both copies allows."""
    files, links = sorted(cohort(bench.work, _LARGEST, bench.seed).iterdir()), bench.work / "second-copy"
    links.mkdir(exist_ok=True)
    needed = files[: int(len(files) * (5e9 / bench.db.stat().st_size - 1)) + 5]
    for file in needed:
        if not (links / file.name).exists():
            os.link(file, links / file.name)
    listed = [f"{folder / file.name}\n" for file in needed for folder in (file.parent, links)]
    (sheet := bench.work / "both-copies.tsv").write_text("file\n" + "".join(listed))
    bench.airrhouse("ingest", *(links / file.name for file in needed), "--samples", sheet)
    size = bench.db.stat().st_size / 1e9
    cost = bench.airrhouse("ingest", cohort(bench.work, Shape(1, 2_000), bench.seed + 1))
    return Figure(f"Adding a small file to {size:.1f} GB", "", cost.seconds, "s", at_most=10)
