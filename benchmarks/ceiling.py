"""What the one writer still has to do when workers read the files."""

from collections.abc import Iterator
from functools import partial

from cohorts import SHAPES, cohort
from loopback import loopback_cluster
from measure import Bench, Figure

_DIGEST = "select count(*), sum(hash(sample_id, alpha, diversity)) from diversity_profiles"


def writers_ceiling(bench: Bench) -> Iterator[Figure]:
    for name in ("narrow", "wide"):
        folder, rows = cohort(bench.work, SHAPES[name], bench.seed), SHAPES[name].files * SHAPES[name].rows
        local = bench.ingest_anew(folder)
        wanted = bench.query(_DIGEST)
        with loopback_cluster(bench.work, workers=2) as (address, _):
            [writer] = bench.in_turn({"writer": partial(bench.ingest_anew, folder, "--scheduler", address)}).values()
        assert bench.query(_DIGEST) == wanted
        measured = f"{writer.cpu_seconds:.1f} CPU s; without workers {local.cpu_seconds:.1f}"
        yield Figure(f"The writer, {name}", measured, rows / 1e6 / writer.cpu_seconds, "million rows a CPU second")
