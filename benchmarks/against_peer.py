"""The main job beside vdjtools, the fastest peer, with the results checked equal."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from cohorts import SHAPES, cohort
from measure import Bench, Cost, Figure, run

PEER = "vdjtools==5.2.2"
_ROUTES = ("store", "tuned")


def against_peer(bench: Bench, script: Path) -> Iterator[Figure]:
    peer = partial(run, _peer_python(bench.work), script)
    for name, shape in SHAPES.items():
        folder, answers = cohort(bench.work, shape, bench.seed), bench.work / "peer-hill.tsv"

        def main_job(folder: Path = folder) -> Cost:
            return bench.ingest_anew(folder) + bench.airrhouse("fingerprint", "first")

        jobs = {"ours": main_job, "store": partial(peer, "store", folder)}
        jobs["tuned"] = partial(peer, "tuned", folder, answers)
        if name == "narrow":
            jobs |= {route: partial(peer, route, folder) for route in ("api", "overlap")}
            jobs |= {f"our {kind}": partial(bench.airrhouse, kind, kind) for kind in ("profile", "overlap")}
        # Once untimed, so that both sides have their bytecode and find the files in the page cache.
        bench.in_turn({route: jobs[route] for route in ("ours", "tuned")}, 1)
        costs = bench.in_turn(jobs)
        _check_hill_numbers(bench, answers)

        comparisons = [("`ingest` then `fingerprint`", "ours", route, 2 * (route == "store")) for route in _ROUTES]
        if name == "narrow":
            comparisons += [
                ("`ingest` then `fingerprint`", "ours", "api", 7),
                ("`profile` of the stored cohort", "our profile", "api", 25),
                ("All-pairs `overlap`", "our overlap", "overlap", 4),
            ]
        for work, ours, route, target in comparisons:
            ratio = costs[route].seconds / costs[ours].seconds
            yield Figure(f"{work}, {name}", f"{costs[ours]}; `{route}` {costs[route]}", ratio, "x faster", target)
        yield Figure(f"Peak memory, {name}", "", costs["ours"].peak_megabytes / 1e3, "GB", at_most=1.5)
        if name == "narrow":
            main_job()
            size, given = bench.db.stat().st_size / 1e6, sum(file.stat().st_size for file in folder.iterdir()) / 1e6
            yield Figure("Size on disk, narrow", f"{size:.0f} MB of {given:.0f} MB", size / given, "", at_most=1 / 3)


def _peer_python(work: Path) -> Path:
    python, installed = work / "peer" / "bin" / "python", work / "peer" / PEER
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peer"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
        installed.touch()
    return python


def _check_hill_numbers(bench: Bench, answers: Path) -> None:
    ours = dict(bench.query("select sample_id, list(diversity order by alpha) from diversity_profiles group by all"))
    theirs = {sample: numbers for sample, *numbers in map(str.split, answers.read_text().splitlines())}
    assert ours.keys() == theirs.keys()
    for sample, numbers in theirs.items():
        np.testing.assert_allclose(ours[sample], np.array(numbers, float), rtol=1e-9, err_msg=sample)
