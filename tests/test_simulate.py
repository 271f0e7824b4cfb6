"""Simulated repertoires follow their law, and cohorts hold the effects that were asked for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import query, run

from airrhouse.warehouse.options.simulate import SimulateOptions
from airrhouse.warehouse.simulation.cohorts import plan_study
from airrhouse.warehouse.stats.zipf import draw_ranks


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def summaries(study=0, **options):
    def summary(sample):
        rows = sample.rows().to_pandas()
        sizes = rows["duplicate_count"]
        gene = (rows["v_call"] == "IGHV3-21*01").mean()
        return {**sample.facts, "reads": sizes.sum(), "top": sizes.max() / sizes.sum(), "gene": gene}

    return pd.DataFrame(map(summary, plan_study(SimulateOptions(subject_spread=0, **options), study, "S")))


def test_draws_have_the_frequencies_of_zipfr():
    ranks = draw_ranks(0.5, 0.1, 400_000, np.random.default_rng(0))
    assert [(ranks == rank).mean() for rank in (1, 2, 3)] == pytest.approx([0.090909, 0.075758, 0.064103], abs=0.0015)


def test_group_effects_have_their_stated_size():
    found = summaries(subjects=8, depth=10_000, zipf_b=0.01, gene=["ighv3-21"], fold=3, expansion=4, depth_effect=2)
    means = found.groupby("group")[["reads", "top", "gene"]].mean()
    assert means["reads"].to_dict() == {"case": 20_000, "control": 10_000}
    assert means["top"].tolist() == pytest.approx([0.04, 0.01], rel=0.2)
    odds = means["gene"] / (1 - means["gene"])
    assert odds["case"] / odds["control"] == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(("effect", "low", "high"), [(0, 0, 0.15), (0.6, 0.3, 1)])
def test_studies_differ_only_with_a_batch_effect(effect, low, high):
    studies = [summaries(study, subjects=1, batch_effect=effect) for study in range(10)]
    assert low < np.log(pd.concat(studies)["gene"]).std() < high


def test_odd_and_even_studies_are_unbalanced_in_opposite_ways():
    cases = [(summaries(study, depth=5, case_share=0.7)["group"] == "case").sum() for study in (0, 1)]
    assert cases == [7, 3]


def test_both_formats_load_to_the_same_clones_which_repeats_share(warehouse):
    for format in ("airr", "imgt"):
        warehouse.simulate(format, subjects=2, repeats=2, depth=800, format=format)
        warehouse.ingest(format, study=format)
    clones = "select sample_id, v_gene, j_gene, junction_aa, abundance from clones where study_id = '{}' order by all"
    found = query(warehouse, clones.format("airr"))
    assert found == query(warehouse, clones.format("imgt"))
    held = {name: {clone[1:4] for clone in found if clone[0] == name} for name in ("S01_1", "S01_2", "S02_1")}
    assert len(held["S01_1"] & held["S01_2"]) > 30
    assert not held["S01_1"] & held["S02_1"]


def test_a_seed_gives_the_same_files_and_nothing_is_overwritten():
    small = ("--studies", 2, "--subjects", 2, "--depth", 50)
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert run("simulate", folder, *small, "--seed", seed).exit_code == 0
    assert contents("a") == contents("b") != contents("c")
    refused = run("simulate", "a", *small)
    assert (refused.exit_code, "never overwrites" in refused.stderr, contents("a")) == (1, True, contents("b"))
    assert not Path("airrhouse.duckdb").exists()


@pytest.mark.parametrize(("option", "value"), [("--gene", "TRBV19"), ("--zipf-alpha", 1), ("--fold", "nan")])
def test_a_bad_option_is_named_and_writes_nothing(option, value):
    refused = run("simulate", "a", option, value)
    assert (refused.exit_code, option in refused.stderr, Path("a").exists()) == (2, True, False)
