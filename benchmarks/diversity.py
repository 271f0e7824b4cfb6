"""How often the intervals of profiles cover, and the simulations of Greiff et al. 2015."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from cohorts import SHAPES, cohort
from measure import Bench, Figure

from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.stats import trees, zipf
from airrhouse.warehouse.stats.hill import ALPHAS, hill_numbers
from airrhouse.warehouse.stats.jackknife import interval_factors
from airrhouse.warehouse.stats.rarefaction import Spectrum, rarefied_hill_numbers

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from size_tables import load_sizes, zipf_sizes

ORDERS = np.array([0, 1, 2, 3.0])


def interval_counts(alpha: float, top: float, size: int, depth: int, samples: int, seed: int = 0) -> np.ndarray:
    """Return, for each order, how many samples of ``size`` get an interval at ``depth``, and how many of those cover.

    The truth is not rarefied: it comes from the clone sizes of many direct samples of that depth.
    """
    generator = np.random.default_rng(seed)
    shares = np.concatenate([zipf_sizes(generator, depth, top, alpha) for _ in range(4 * samples)]) / depth
    shares, counts = np.unique(shares, return_counts=True)
    truth = hill_numbers(shares, counts / (4 * samples), ORDERS)
    given, covering = np.zeros((2, len(ORDERS)), int)
    for _ in range(samples):
        spectrum = Spectrum.of(zipf_sizes(generator, size, top, alpha))
        factors = interval_factors(spectrum, depth, ORDERS)
        given += ~np.isnan(factors)
        covering += np.abs(np.log(rarefied_hill_numbers(spectrum, depth, ORDERS) / truth)) <= np.log(factors)
    return np.array([given, covering])


def figure_3(clones: int) -> tuple[np.ndarray, trees.Tree]:
    """Return the profiles of the paper's 1,000 Zipf distributions, and the tree of the distributions themselves."""
    frequencies = [zipf.probabilities(0.1, top, clones)[::-1] for top in np.linspace(0.001, 0.1, 1000)]
    profiles = np.array([hill_numbers(each, np.ones(clones), ALPHAS) for each in frequencies])
    return profiles, trees.frequency_tree([(each, np.ones(clones)) for each in frequencies])


def intervals(bench: Bench) -> Iterator[Figure]:
    designs = itertools.product((0.3, 0.5, 0.8), (0.001, 0.02, 0.3), ((500, 500), (5000, 5000), (5000, 1000)))
    counts = np.array([interval_counts(alpha, top, *sizes, 400, bench.seed) for alpha, top, sizes in designs])
    for order, (given, covering) in zip(ORDERS, counts.transpose(2, 1, 0), strict=True):
        worst = (covering[given >= 100] / given[given >= 100]).min()
        measured = f"given to {given.mean() / 400:.0%} of samples; the worst design covers {worst:.1%}"
        yield Figure(f"95% intervals, alpha {order:g}", measured, 100 * covering.sum() / given.sum(), "%", at_least=92)


def greiff2015(bench: Bench) -> Iterator[Figure]:
    for clones in (1000, 10_000):
        profiles, reference = figure_3(clones)
        correlations = trees.cophenetic_by_orders(profiles, "correlation", reference)
        fewer = ", ".join(f"{correlations[count - 2]:.2f} with {count}" for count in (2, 3, 5, 15, 40))
        yield Figure(f"Fig. 3, {clones:,} clones", fewer, correlations[-1], "with 51 alphas")
    generator = np.random.default_rng(bench.seed)
    with tempfile.TemporaryDirectory() as folder:
        warehouse = Warehouse(Path(folder, "depth.duckdb"))
        samples = [zipf_sizes(generator, 10**6, top, 0.1) for top in np.linspace(0.001, 0.1, 20)]
        load_sizes(warehouse, samples, folder=Path(folder))
        steps = warehouse.profile("depth", robustness=True).tables["profile_robustness"]
    for row in steps[steps["depth_share"].isin([0.1, 0.3, 0.9])].itertuples():
        measured = f"changes by {row.relative_change:.1%}; {row.crossing_agreement:.0%} of pairs cross or not as before"
        work = f"20 repertoires, {row.feature_set} at {row.depth_share:.0%} of a million reads"
        yield Figure(work, measured, row.adjusted_rand_index, "adjusted Rand index")


def profile(bench: Bench) -> Iterator[Figure]:
    bench.ingest_anew(cohort(bench.work, SHAPES["narrow"], bench.seed))
    cost = bench.in_turn({"profile": partial(bench.airrhouse, "profile", "timed")}, 3 * bench.repeats)["profile"]
    yield Figure("`profile`, 24 samples of 200,000 rows", "the whole process", cost.seconds, "s")
