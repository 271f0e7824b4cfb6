"""`batch` and `meta` on 1,000 samples in 20 studies."""

from collections.abc import Iterator
from functools import partial

from cohorts import written_once
from measure import Bench, Figure

from airrhouse.warehouse.options.simulate import SimulateOptions
from airrhouse.warehouse.simulation.cohorts import simulate

_ARMS = ("--label", "group", "--case", "case", "--control", "control")


def comparisons(bench: Bench) -> Iterator[Figure]:
    options = SimulateOptions(studies=20, subjects=50, batch_effect=0.4, depth_spread=0.3, seed=bench.seed)
    bench.ingest_anew(written_once(bench.work / f"20-studies-seed{bench.seed}", partial(simulate, options=options)))
    jobs = {
        "`batch`, 1,000 samples, 999 permutations": partial(bench.airrhouse, "batch", "labs"),
        "The same with `--group`": partial(bench.airrhouse, "batch", "labs", "--group", "group"),
        "`meta`, 20 studies of 50 samples": partial(bench.airrhouse, "meta", "disease", *_ARMS),
    }
    for work, cost in bench.in_turn(jobs).items():
        yield Figure(work, f"Peak memory {cost.peak_megabytes:.0f} MB", cost.seconds, "s", at_most=10)
