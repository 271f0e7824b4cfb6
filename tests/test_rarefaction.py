import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from airrhouse.warehouse.stats import zipf
from airrhouse.warehouse.stats.hill import ALPHAS, hill_numbers
from airrhouse.warehouse.stats.rarefaction import Spectrum, chao1, coverage, depth_at_coverage, rarefied_hill_numbers

EXAMPLE = Spectrum.of([50, 20, 10, 5, 3, 2, 2, 1, 1, 1, 1, 1])
abundances = st.lists(st.integers(1, 3000) | st.integers(1, 4), min_size=1, max_size=12)


def zipf_sample(alpha, top, size, generator):
    return Spectrum.of(np.unique(zipf.draw_ranks(alpha, top, size, generator), return_counts=True)[1])


def test_the_grid_is_the_papers_and_holds_one_exactly():
    assert (len(ALPHAS), ALPHAS[0], ALPHAS[5], ALPHAS[-1]) == (51, 0, 1, 10)


def test_hill_numbers_of_the_two_repertoires_of_greiffs_figure_2():
    first, second = (hill_numbers(each, [1] * 6, [1, 2, 10]) for each in ([33, 29, 28, 5, 4, 1], [42, 30, 10, 8, 5, 5]))
    assert first == pytest.approx([4.079058, 3.628447, 3.284405], abs=1e-6)
    assert second == pytest.approx([4.294916, 3.474635, 2.611992], abs=1e-6)


def test_zipf_mandelbrot_probabilities_are_those_of_zipfr():
    assert zipf.probabilities(0.5, 0.1, 3) == pytest.approx([0.090909, 0.075758, 0.064103], abs=1e-6)
    assert 1 - zipf.probabilities(0.9, 0.1, 10**6).sum() == pytest.approx(0.22, abs=0.005)


def test_rarefaction_and_coverage_follow_inexts_formulas():
    assert rarefied_hill_numbers(EXAMPLE, 40, [0, 1, 2]) == pytest.approx([8.109426, 4.296626, 2.995127], abs=1e-6)
    assert coverage(EXAMPLE) == pytest.approx(0.948880, abs=1e-6)


def test_chao1_with_and_without_doubletons():
    assert chao1(EXAMPLE) == pytest.approx(12 + 96 / 97 * 25 / 4)
    assert chao1(Spectrum.of([7, 1, 1, 1])) == pytest.approx(4 + 0.9 * 3)


@given(abundances, st.floats(0, 1))
def test_rarefaction_equals_the_full_hypergeometric_sum(counts, share):
    total, alphas = sum(counts), [0, 0.4, 1, 2, 10, 100]
    depth = max(1, int(share * total))
    copies = np.arange(1, min(depth, max(counts)) + 1)
    expected = sum(np.exp(hypergeom.logpmf(copies, total, count, depth)) for count in counts)
    found = rarefied_hill_numbers(Spectrum.of(counts), depth, alphas)
    assert found == pytest.approx(hill_numbers(copies, expected, alphas), rel=1e-8)


def test_simpson_keeps_its_closed_form_at_a_billion_reads():
    counts = np.array([600_000_000, 300_000_000, 99_000_000, *range(1, 1400)])
    total, depth = float(counts.sum()), 123_456_789
    same_clone = (counts * (counts - 1.0)).sum() / (total * (total - 1))
    expected = 1 / (1 / depth + (1 - 1 / depth) * same_clone)
    assert rarefied_hill_numbers(Spectrum.of(counts), depth, [2]) == pytest.approx([expected], rel=1e-10)


@pytest.mark.parametrize(("top", "depth"), [(0.001, 1000), (0.001, 10_000), (0.5, 1000)])
def test_order_infinity_follows_the_largest_clone_of_random_subsamples(top, depth):
    generator = np.random.default_rng(0)
    spectrum = zipf_sample(0.5, top, 20_000, generator)
    draws = generator.multivariate_hypergeometric(np.repeat(spectrum.sizes, spectrum.clone_counts), depth, 500, "count")
    assert rarefied_hill_numbers(spectrum, depth, [np.inf]) == pytest.approx(depth / draws.max(axis=1).mean(), rel=0.02)


def test_coverage_of_a_subsample_is_the_chance_that_the_next_draw_is_not_new():
    reads = "aaabbcd"
    orders = list(itertools.permutations(reads, 4))
    expected = sum(order[3] in order[:3] for order in orders) / len(orders)
    assert coverage(Spectrum.of([3, 2, 1, 1]), 3) == pytest.approx(expected)


def test_the_depth_at_a_coverage_inverts_coverage_and_never_extrapolates():
    assert depth_at_coverage(EXAMPLE, coverage(EXAMPLE, 40)) == pytest.approx(40)
    assert depth_at_coverage(EXAMPLE, (coverage(EXAMPLE, 40) + coverage(EXAMPLE, 41)) / 2) == pytest.approx(40.5)
    assert depth_at_coverage(EXAMPLE, coverage(EXAMPLE)) == 97
    assert np.isnan(depth_at_coverage(EXAMPLE, 0.99))
    assert np.isnan(rarefied_hill_numbers(EXAMPLE, 98, [0])).all()
