"""Batch checks. Reference values are from adonis2 in R's vegan 2.6."""

import numpy as np
import pytest
from calibration import batch_p_values
from hypothesis import given, settings
from hypothesis import strategies as st
from support import query, row, run, write_table
from usage_tables import EQUAL_DEPTH, PAIRS, drawn, factors, load_studies, load_usage, people, said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.stats.batch_tests import FactorTest
from airrhouse.warehouse.stats.permanova import permanova
from airrhouse.warehouse.stats.permutations import seeded_chunks, shuffler


def of_usage(result):
    return result[result["feature_set"] == "vj_usage"].set_index("factor")


def test_stored_shares_of_variance_agree_with_adonis2(warehouse):
    load_studies(warehouse, **EQUAL_DEPTH)
    warehouse.batch("b", group="arm")
    columns = "r_squared, r_squared_alone, verdict"
    study, arm = query(warehouse, f"select {columns} from batch_effects where feature_set = 'vj_usage' order by role")
    assert study == (pytest.approx(0.21930291), pytest.approx(0.21600223), "batch_effect")
    assert (arm[0], arm[2]) == (pytest.approx(0.01366051), "none_detected")
    assert query(warehouse, "select list(subject_count order by level, group_value) from batch_crosstabs") == [
        ([8, 4, 6, 6, 6, 6],)
    ]


@settings(max_examples=12)
@given(st.integers(0, 999), st.booleans(), st.sampled_from([1, 30]))
def test_the_p_value_is_that_of_refitting_each_shuffle_by_least_squares(seed, is_trend, width):
    generator, subjects = np.random.default_rng(seed), np.repeat(range(9), [1, 2, 3] * 3)
    labels = generator.permutation(np.arange(9) % 3)[subjects] * (1.0 if is_trend else 1)
    features, age = generator.normal(size=(18, width)), generator.normal(size=18)

    def unexplained(term):
        model = np.column_stack([np.ones(18), age, term if is_trend else np.eye(3)[term][:, 1:]])
        return np.linalg.lstsq(model, features)[1].sum()

    shuffles = shuffler(labels, subjects)
    null = np.array([unexplained(each) for each in shuffles.shuffles(*seeded_chunks(39, seed)[0])])
    expected = (1 + (null <= unexplained(labels) + 1e-9).sum()) / 40
    assert permanova(features, shuffles, 39, seed, [age]).p_value == expected


def test_depth_and_repeats_do_not_pose_as_a_batch_effect():
    p_values = np.array([batch_p_values(seed, 99)["p_value"] for seed in range(6)])
    assert (p_values < 0.05).sum() <= 2
    assert 0.25 < p_values.mean() < 0.75


def test_a_deeper_batch_does_not_look_less_variable(warehouse, tmp_path):
    generator, rows = np.random.default_rng(0), []
    for at, depth in enumerate([100, 5000] * 20):
        sizes = generator.multinomial(depth, np.full(40, 1 / 40))
        rows += [row(f"CAS{'G' * length}F", size, sample_id=f"S{at}") for length, size in enumerate(sizes) if size]
    write_table(tmp_path / "s" / "rows.tsv", rows)
    write_table(tmp_path / "s" / "samples.tsv", [{"sample_id": f"S{at}", "kit": "ab"[at % 2]} for at in range(40)])
    warehouse.ingest(tmp_path / "s")
    found = warehouse.batch("b", by="kit", permutations=199).set_index("feature_set").loc["diversity"]
    assert found["depth"] == 100
    assert min(found["p_value"], found["spread_p_value"]) > 0.05


def test_repeats_of_a_subject_are_not_evidence():
    generator, subjects, p_values = np.random.default_rng(0), np.repeat(range(12), 4), []
    for seed in range(60):
        features = generator.normal(size=(12, 5))[subjects] + generator.normal(0, 0.1, (48, 5))
        p_values.append(FactorTest(39, seed)(features, subjects % 2, subjects, {}).p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.12


def test_unequal_spread_is_found_where_the_centres_agree():
    half = np.random.default_rng(0).normal(size=(10, 4))
    features = np.vstack([half, -half, 4 * half, -4 * half])
    outcome = FactorTest(199, 0)(features, np.repeat([0, 1], 20), np.arange(40), {})
    assert (outcome.finding, outcome.spread_p_value) == ("none_detected", 1 / 200)


def test_driving_and_absent_genes_and_unequal_depth_are_named(warehouse):
    generator, genes = np.random.default_rng(0), np.array(PAIRS)[:, 0]
    bias = np.select([genes == "IGHV4-34", genes == "IGHV1-8"], [4, 0], 1)
    counts = [drawn(generator, factors(generator, 6, 0.1) * each, depth) for each, depth in ((1, 2000), (bias, 6000))]
    load_usage(warehouse, np.vstack(counts), kit=["old"] * 6 + ["new"] * 6)
    result = warehouse.batch("b", by="kit", permutations=199)
    found = result.tables["batch_genes"].query("segment == 'V'").set_index("gene")
    assert found["contribution"].nlargest(2).index.tolist() == ["IGHV4-34", "IGHV1-8"]
    assert {gene: places for gene, places in found["absent_from"].items() if places} == {"IGHV1-8": ["new"]}
    assert "the median clone count is 2,000 in old, and 6,000 in new" in said(result)


def test_designs_that_cannot_be_tested_say_so(warehouse):
    load_usage(warehouse, people(6), kit=list("aaabbb"), own=list("uvwxyz"), blank=["NA"] * 6)
    found = of_usage(warehouse.batch("b", by=["kit", "own", "study_id"]))
    # Three against three can be split in ten ways, so p cannot fall under 0.1.
    assert set(found["verdict"]) == {"too_few_samples"}
    assert found["p_value"].isna().all()
    with pytest.raises(UsageError, match="both --by and --group"):
        warehouse.batch("b", by="kit", group="KIT")
    with pytest.raises(AirrhouseError, match=r"no column|No selected sample has a value"):
        warehouse.batch("b", by="blank")


def test_diversity_is_not_compared_across_count_units(warehouse, tmp_path):
    for study, column in (("a", "duplicate_count"), ("b", "umi_count")):
        rows = [
            row(f"CAS{'G' * length}F", count=None, sample_id=f"S{at}") | {column: 2 + (at if length == 1 else 0)}
            for at in range(5)
            for length in range(1, 51 + (study == "b"))
        ]
        write_table(tmp_path / "in" / study / "rows.tsv", rows)
    warehouse.ingest(tmp_path / "in")
    result = warehouse.batch("b", permutations=99)
    assert result.set_index("feature_set")["verdict"]["diversity"] == "confounded"
    assert "The count unit differs by study_id: reads in a; umis in b" in said(result)
    assert "few clones were seen once in 10 of the samples" in said(result)


def test_the_aging_cohort_has_a_batch_effect_and_ms_is_confounded_with_lane(cohorts):
    warehouse = cohorts("britanova_aging_10k", "immunarch_ms")
    found = of_usage(warehouse.batch("b", by="batch")).loc["batch"]
    assert (found["r_squared"], found["p_value"]) == (pytest.approx(0.16, abs=0.01), 0.001)
    assert (found["verdict"], found["depth"]) == ("batch_effect", 2387)
    shown = run("batch", "lanes", "--by", "lane", "--group", "status").stdout
    assert query(warehouse, "select distinct verdict, p_value from batch_effects where analysis = 'lanes'") == [
        ("confounded", None)
    ]
    table = [line.split() for line in shown.splitlines() if line[:2] in ("A ", "B ", "C ")]
    assert table == [["A", "4", "0"], ["B", "2", "0"], ["C", "0", "6"]]


@pytest.mark.long
def test_protocol_outweighs_donor(cohorts):
    found = of_usage(cohorts("barennes2021_protocols").batch("b", by=["protocol", "subject_id"], permutations=99))
    assert found["r_squared"].tolist() == pytest.approx([0.28, 0.10], abs=0.015)
    assert found["shuffled"].tolist() == ["within_subjects", "samples"]


def test_a_group_that_is_its_lane_is_confounded_even_if_by_omits_the_lane(cohorts):
    effects = cohorts("immunarch_ms").batch("b", group="status", permutations=20).query("factor == 'status'")
    assert set(effects["verdict"]) == {"confounded"}
    assert effects["p_value"].isna().all()
    assert effects["explanation"].str.contains("told apart from lane").all()
