"""What `classify` finds where there is nothing to find, what it finds where there is, and how long it takes."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Bench, Figure

from airrhouse.warehouse import Warehouse

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from size_tables import load_sizes, unstored, zipf_sizes

_SUBJECTS, _REPEATS = 20, 3
# Each study's share of cases, the folds, and the number of cohorts.
_NULL_DESIGNS = (((0.5,), _SUBJECTS, 2), ((0.5, 0.5), _SUBJECTS, 1), ((0.5, 0.5), 5, 4), ((0.7, 0.3), 5, 4))


def null_results(folder: Path, labellings: int, shares: tuple[float, ...], seed: int, **stated: object) -> pd.DataFrame:
    """Classify labels that mean nothing. One or two studies have these ``shares`` of cases, and differ in depth.

    Each subject has its own clone sizes and is sampled three times, so a fold that split a subject would know it.
    """
    generator, warehouse = np.random.default_rng(seed), Warehouse(folder / "null.duckdb")
    count = _SUBJECTS // len(shares)
    subjects = np.repeat(np.arange(count), _REPEATS)
    for study, share, top, depth in zip("ab", shares, (0.004, 0.04), (2000, 4000), strict=False):
        samples = [zipf_sizes(generator, depth, own) for own in (top * generator.lognormal(0, 0.6, count))[subjects]]
        is_case = np.arange(count) < round(share * count)
        labels = {f"label{at}": generator.permutation(is_case)[subjects] for at in range(labellings)}
        load_sizes(warehouse, samples, study, folder, subject_id=subjects, **labels)
    return pd.concat(unstored(warehouse, "classify", label=name, seed=at, **stated) for at, name in enumerate(labels))


def classify_null(bench: Bench) -> Iterator[Figure]:
    for shares, folds, cohorts in _NULL_DESIGNS:
        results = []
        for seed in range(bench.seed, bench.seed + cohorts):
            with tempfile.TemporaryDirectory() as folder:
                results.append(null_results(Path(folder), 50, shares, seed, permutations=19, folds=folds))
        found = pd.concat(results)
        accuracy, p_value = found["balanced_accuracy"].mean(), found["p_value"]
        work = f"`classify`, {len(found)} random labels, {folds} folds, shares of cases {shares}"
        measured = f"mean balanced accuracy {accuracy:.1%}; mean p {p_value.mean():.2f}"
        yield Figure(work, measured, 100 * (p_value <= 0.05).mean(), "% with p <= 0.05", at_most=7.5)
        yield Figure(work, measured, 100 * abs(accuracy - 0.5), "points from 50%", at_most=5)


def classify_planted(bench: Bench) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        Warehouse(bench.db).simulate(Path(folder, "cohort"), subjects=24, expansion=3, seed=bench.seed)
        bench.ingest_anew(Path(folder, "cohort"))
    for model in ("psvm", "logistic"):
        job = partial(bench.airrhouse, "classify", "planted", "--label", "group", "--model", model)
        cost = bench.in_turn({model: job})[model]
        ((accuracy, p_value),) = bench.query("select balanced_accuracy, p_value from classifications")
        work = f"`classify --model {model}`, 24 samples, 1,000 permutations"
        yield Figure(work, f"balanced accuracy {accuracy:.1%}, p = {p_value:.3f}", cost.seconds, "s", at_most=120)
