import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from diversity import interval_counts
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from size_tables import by_alpha, load_sizes, unstored, zipf_sizes
from support import query, row, run, write_table
from usage_tables import load_usage, people, said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.stats.crossings import crossings, cumulative_frequencies, do_cross
from airrhouse.warehouse.stats.hill import ALPHAS, hill_numbers

FIGURE_2 = [[33, 29, 28, 5, 4, 1], [42, 30, 10, 8, 5, 5]]
CHAO = [50, 20, 10, 5, 3, 2, 2, 1, 1, 1, 1, 1]


def stored_profiles(warehouse):
    return by_alpha(warehouse.sql("from diversity_profiles"))


def test_figure_2_of_greiff_in_the_stored_profiles_and_the_crossings(warehouse):
    load_sizes(warehouse, [*FIGURE_2, [95, 5]])
    expected = np.array([[6, 4.079058, 3.628447, 3.284405], [6, 4.294916, 3.474635, 2.611992]])
    result = warehouse.profile("p")
    for profiles in (stored_profiles(warehouse), by_alpha(warehouse.sql("from analysis_profiles"))):
        assert list(profiles) == list(ALPHAS)
        assert profiles[[0, 1, 2, 10]][:2].to_numpy() == pytest.approx(expected, abs=1e-6)
    assert by_alpha(result, "evenness")[2]["S00"] == pytest.approx(3.628447 / 6)
    # The cumulative curves are 62 and 72 at rank 2, and 90 and 82 at rank 3. The third sample crosses neither.
    columns = "first_sample_id, second_sample_id, crossing_alpha, is_first_higher_before, crossing_rank"
    assert query(warehouse, f"select {columns} from profile_crossings") == [
        ("S00", "S01", pytest.approx(1.5375, abs=1e-4), False, pytest.approx(2 + 10 / 18))
    ]
    assert "1 of 3 pairs" in said(result)
    assert by_alpha(unstored(warehouse, "profile", alphas="inf"))[np.inf].tolist() == pytest.approx(
        [100 / 33, 100 / 42, 100 / 95]
    )


@given(st.lists(st.lists(st.integers(1, 50), min_size=1, max_size=8), min_size=2, max_size=4))
def test_profiles_cross_only_if_cumulative_frequencies_do(samples):
    profiles = np.log([hill_numbers(each, np.ones(len(each)), ALPHAS) for each in samples])
    of_frequencies = crossings(*cumulative_frequencies([np.unique(each, return_counts=True) for each in samples]))
    assert (of_frequencies.counts[do_cross(profiles)] > 0).all()
    assert ((crossings(profiles, ALPHAS).counts > 0) == do_cross(profiles)).all()


def test_diversity_falls_with_age(cohorts):
    warehouse = cohorts("britanova_aging_10k")
    stored, ages = stored_profiles(warehouse), warehouse.sql("from samples").set_index("sample_id")["age"]
    assert stored.loc["A4-i125", [0, 1, 2, 10]].tolist() == pytest.approx([2387, 84.657648, 11.835578, 5.687144])

    def trends(profiles):
        return [spearmanr(profiles[alpha], ages[profiles.index]).statistic for alpha in (0, 1, 2)]

    assert trends(stored) == pytest.approx([-0.65, -0.63, -0.64], abs=0.01)
    assert by_alpha(unstored(warehouse, "profile", observed=True)).to_numpy() == pytest.approx(stored.to_numpy())
    assert max(trends(by_alpha(unstored(warehouse, "profile")))) < -0.6
    paper = warehouse.profile("p", min_abundance=2, observed=True)
    assert trends(by_alpha(paper))[0] == pytest.approx(0.37, abs=0.01)
    assert "(95%).\nWarning: --min-abundance is for deep read counts" in said(paper)


def test_rarefaction_coverage_and_the_facts_of_a_sample(warehouse):
    load_sizes(warehouse, [CHAO, [12, 6, 4, 3]])
    result = warehouse.profile("p", depth=40, alphas="0,1,2")
    assert result["diversity"].tolist() == pytest.approx([8.109426, 4.296626, 2.995127], abs=1e-6)
    assert "it has under 40 reads, the depth that --depth sets: s/S01" in said(result)
    assert query(warehouse, "select abundance, clone_count, compared_depth, coverage, chao1 from profile_samples") == [
        pytest.approx((97, 12, 40, 0.948880, 12 + 96 / 97 * 25 / 4), abs=1e-6)
    ]
    # Sizes of 12 / rank are Zipf's law exactly.
    warehouse.profile("p", where="sample_id = 'S01'")
    assert query(warehouse, "select zipf_exponent, zipf_intercept, zipf_r_squared from profile_samples") == [
        pytest.approx((1, np.log10(12 / 25), 1))
    ]


def test_a_common_coverage_is_that_of_the_least_covered_sample(warehouse):
    load_sizes(warehouse, [CHAO, [3, 2, 1, 1], [9, 9]])
    result = warehouse.profile("p", coverage=True, alphas="0")
    assert "would be a false 100%: s/S02" in said(result)
    depths = result.tables["profile_samples"]["compared_depth"]
    assert (depths[1], result["diversity"][1]) == (7, 4)

    def gain(depth):
        """A further draw is a new clone as often as coverage falls short, so richness rises by that much."""
        richness = [
            unstored(warehouse, "profile", depth=each, alphas="0")["diversity"][0] for each in (depth, depth + 1)
        ]
        return richness[1] - richness[0]

    whole = int(depths[0])
    assert np.interp(depths[0], [whole, whole + 1], [gain(whole), gain(whole + 1)]) == pytest.approx(2 / 7 * 12 / 14)


def test_ten_thousand_and_a_million_reads_of_one_repertoire_agree(warehouse):
    generator = np.random.default_rng(0)
    load_sizes(warehouse, [zipf_sizes(generator, depth, 0.001) for depth in (10_000, 1_000_000)])
    shallow, deep = by_alpha(warehouse.profile("p", depth=10_000, alphas="0,1,2")).to_numpy()
    assert shallow == pytest.approx(deep, rel=0.05)
    assert stored_profiles(warehouse)[0].iloc[1] > 5 * shallow[0]


def test_one_failed_library_does_not_set_the_depth(warehouse):
    load_sizes(warehouse, [[500, 400], [700, 300], [600, 600], [5, 1]])
    result = warehouse.profile("p")
    assert query(warehouse, "select depth, sample_count from analyses") == [(900, 3)]
    assert "under a tenth of the median depth of 950 reads: s/S03" in said(result)


def test_clone_definitions_and_filters(warehouse, tmp_path):
    rows = [
        row("CASSLF", 1, "TRBV2", junction="TGTGCCAGCAGCCTGTTC", clone_id="1"),
        row("CASSLF", 1, "TRBV2", junction="TGCGCCAGCAGCCTGTTC", clone_id="1"),
        row("CASSLF", 4, "TRBV9", junction="TGTGCCAGCAGCCTGTTC", clone_id="1"),
        row("CASSF", 8, "TRBV9", junction="TGTGCCAGCAGCTTC", clone_id="1"),
        row("CASSLGGF", 1, "TRBV9", clone_id="2"),
    ]
    warehouse.ingest(write_table(tmp_path / "s" / "a.tsv", rows))
    for options, sizes in [
        ({}, [2, 4, 8, 1]),
        ({"clone": "junction_aa"}, [6, 8, 1]),
        ({"clone": "vj_nt"}, [1, 1, 4, 8]),
        ({"clone": "clone_id"}, [14, 1]),
        ({"min_abundance": 3}, [4, 8]),
        ({"min_length": 6, "max_length": 7}, [2, 4]),
        ({"preset": "greiff2015"}, [6]),
    ]:
        result = unstored(warehouse, "profile", alphas="0,2", **options)
        assert result["diversity"].tolist() == pytest.approx([len(sizes), sum(sizes) ** 2 / np.square(sizes).sum()])


def test_mixed_units_are_refused_with_ways_out_that_work(warehouse):
    load_sizes(warehouse, FIGURE_2)
    load_sizes(warehouse, [CHAO], "t", unit="umi_count")
    load_usage(warehouse, people(1), "tables", pairs=[("TRBV2", "TRBJ2-7")])
    with pytest.raises(AirrhouseError, match=r"(?s)reads in 2.*--observed") as refusal:
        warehouse.profile("p")
    assert len(unstored(warehouse, "profile", alphas="0", where=str(refusal.value).split('"')[1])) == 2
    result = warehouse.profile("p", alphas="0", observed=True)
    assert result["diversity"].tolist() == [6, 6, 12]
    assert "V x J count table, and diversity needs rows: tables/S00" in said(result)


@pytest.mark.parametrize(
    "options",
    [
        *({"alphas": each} for each in ("-1", "nan", "x", "0:1:0", "2:1:1", "0:inf:1", "5000", "0:10:0.001")),
        {"depth": 5, "observed": True},
        {"target_coverage": 95},
        {"coverage": True, "preset": "greiff2015"},
        {"intervals": True, "min_abundance": 2},
        {"min_length": 9, "max_length": 8},
    ],
)
def test_options_that_cannot_be_meant_are_refused(warehouse, options):
    with pytest.raises(UsageError):
        warehouse.profile("p", **options)


@pytest.mark.parametrize("size", [1000, 4000])
def test_intervals_cover_and_are_not_idly_wide(size):
    given, covering = interval_counts(0.5, 0.02, size, 1000, 200)[:, :3]
    assert (given > 150).all()
    assert (covering / given >= 0.91).all()
    assert (covering < given).all()


def test_the_interval_of_simpsons_diversity_is_the_jackknifes_and_a_tiny_sample_has_none(warehouse):
    sizes = zipf_sizes(np.random.default_rng(0), 2000)
    load_sizes(warehouse, [sizes, CHAO[2:]])
    result = warehouse.profile("p", observed=True, intervals=True, alphas="0,2,4")
    low, value, high = (by_alpha(result, f"diversity{end}") for end in ("_low", "", "_high"))
    without_one = ((sizes**2).sum() - 2 * np.repeat(sizes, sizes) + 1) / 1999**2
    factor = np.exp(1.96 * np.sqrt(1999 * without_one.var()) / without_one.mean())
    assert [value[2]["S00"] / low[2]["S00"], high[2]["S00"] / value[2]["S00"]] == pytest.approx([factor] * 2, rel=1e-4)
    assert low.isna().to_numpy().tolist() == [[False, False, True], [True, True, True]]
    assert "4 of 6 values have none" in said(result)


def test_robustness_follows_each_tenth_of_the_depth(warehouse):
    load_sizes(warehouse, FIGURE_2)
    result = warehouse.profile("p", alphas="2", robustness=True)
    depths, same_clone = np.arange(10, 101, 10), np.array([sum(n * (n - 1) for n in each) / 9900 for each in FIGURE_2])
    expected = 1 / (1 / depths + np.outer(same_clone, 1 - 1 / depths))
    found = warehouse.sql("from profile_depths").pivot(index="sample_id", columns="depth_share", values="diversity")
    assert found.to_numpy() == pytest.approx(expected)
    steps = result.tables["profile_robustness"].query("feature_set == 'diversity'")
    assert steps["relative_change"].to_numpy() == pytest.approx((1 - expected / expected[:, -1:]).mean(axis=0))
    assert steps["mean_distance"].to_numpy() == pytest.approx(expected[0] - expected[1])
    # The second sample is the richer until both are seen whole, and always has the lower Simpson diversity.
    steps = warehouse.profile("p", alphas="0,2", robustness=True).tables["profile_robustness"][:10]
    assert steps["crossing_share"].tolist() == [1] * 9 + [0]
    assert steps["crossing_agreement"].tolist() == [0] * 9 + [1]


def test_the_defaults_read_no_rows(warehouse):
    load_sizes(warehouse, [[size, 3, 1] for size in range(4, 10)], group=list("ababab"))
    jobs = {"profile": {}, "cluster": {}, "classify": {"label": "group", "permutations": 0}}
    before = [unstored(warehouse, kind, **options) for kind, options in jobs.items()]
    with duckdb.connect(warehouse.path) as db:
        db.execute("create or replace view stored_rows as select error('rows were read')")
    for (kind, options), expected in zip(jobs.items(), before, strict=True):
        pd.testing.assert_frame_equal(unstored(warehouse, kind, **options), expected)
    with pytest.raises((duckdb.Error, AirrhouseError)):
        warehouse.profile("p", clone="junction_aa")


@pytest.mark.long
def test_the_command_prints_its_result_and_imports_nothing_heavy(warehouse):
    load_sizes(warehouse, FIGURE_2)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "airrhouse", "profile", "p"], capture_output=True, text=True
    )
    assert "100 reads" in done.stdout + done.stderr
    assert "4.07906" in done.stdout
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "pandas" in imported
    assert not imported & {"sklearn", "scipy", "numba", "altair", "alembic"}
    assert run("profile", "p", "--alphas", "-1").exit_code == 2
