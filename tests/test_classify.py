import shutil

import numpy as np
import pandas as pd
import pytest
from classification import null_results
from loopback import loopback_cluster
from size_tables import load_sizes, unstored, zipf_sizes
from sklearn.metrics import balanced_accuracy_score, recall_score
from support import query, run
from usage_tables import PAIRS, drawn, factors, load_usage, said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.stats.estimators import PSVM

STATUS = ["healthy", "CLL"] * 4
TRAINING, WITH_LATER = "study_id = 's'", "study_id in ('s', 'later')"


def load_statuses(warehouse, statuses=STATUS, study="s", depth=1000, **columns):
    """Load samples in which CLL has far larger clones."""
    generator = np.random.default_rng(list(study.encode()))
    samples = [zipf_sizes(generator, depth, 0.1 if each == "CLL" else 0.003) for each in statuses]
    load_sizes(warehouse, samples, study, status=statuses, **columns)


@pytest.fixture
def arrivals(built_once, tmp_path):
    """A study s to learn from, and studies to score."""

    def build(new):
        load_statuses(new, noise=list("aabbbbaa"))
        load_statuses(new, ["CLL", "healthy"], "later", depth=5000)
        load_statuses(new, ["CLL"], "shallow", depth=999)
        load_statuses(new, ["CLL"], "umis", unit="umi_count")

    return Warehouse(shutil.copy(built_once("arrivals", build), tmp_path / "airrhouse.duckdb"))


@pytest.fixture
def planted(built_once, tmp_path):
    def build(new):
        new.simulate(tmp_path / "planted", subjects=24, expansion=3, depth=3000, depth_spread=0.3)
        new.ingest(tmp_path / "planted")

    return Warehouse(shutil.copy(built_once("expansion", build), tmp_path / "airrhouse.duckdb"))


@pytest.mark.parametrize("options", [{}, {"features": "evenness"}, {"model": "logistic"}])
def test_a_planted_expansion_is_classified(planted, options):
    result = planted.classify("c", label="group", permutations=19, folds=6, **options)
    assert result["balanced_accuracy"][0] >= 0.9
    assert query(planted, "select p_value, case_label, case_count from classifications") == [(1 / 20, "case", 12)]
    baselines = dict(query(planted, "select index_name, balanced_accuracy from classification_baselines"))
    assert list(baselines) == ["richness", "shannon", "simpson", "berger_parker"]
    assert baselines["simpson"] >= 0.9


def test_the_stored_figures_follow_from_the_stored_predictions_and_shuffles(planted):
    result = planted.classify("c", label="sex", permutations=39, folds=5)
    rows = planted.sql("from classification_predictions join samples using (study_id, sample_id)")
    assert (rows["actual"] == rows["sex"]).all()
    accuracy = balanced_accuracy_score(rows["sex"], rows["predicted"])
    shuffled = planted.sql("from classification_permutations")["balanced_accuracy"]
    expected = [accuracy, *recall_score(rows["sex"], rows["predicted"], labels=["M", "F"], average=None)]
    assert result.loc[0, ["balanced_accuracy", "sensitivity", "specificity"]].tolist() == pytest.approx(expected)
    assert result["p_value"][0] == (1 + (shuffled >= accuracy - 1e-9).sum()) / 40


@pytest.mark.long
def test_random_labels_of_resampled_subjects_stay_at_chance(tmp_path):
    results = null_results(tmp_path, 12, (0.5, 0.5), 0, permutations=19, folds=3, alphas=("0,1,2,5",))
    # One accuracy has a deviation near 0.11, so the mean of twelve is allowed three standard errors.
    assert results["balanced_accuracy"].mean() == pytest.approx(0.5, abs=0.1)
    # A fold rich in cases leaves a training set poor in them, so cross-validation falls a little short of a half.
    assert 0.42 < results["shuffled_accuracy"].mean() < 0.53
    assert (results["p_value"] <= 0.05).sum() <= 2
    assert results["p_value"].mean() > 0.4


@pytest.mark.long
def test_a_study_that_poses_as_the_label_is_not_significant(warehouse):
    load_statuses(warehouse, ["CLL"] * 8, "a", arm=list("xxxxxxxy"))
    load_statuses(warehouse, ["healthy"] * 8, "b", arm=list("yyyyyyyx"))
    result = warehouse.classify("c", label="arm", permutations=49)
    assert result.loc[0, ["balanced_accuracy", "shuffled_accuracy"]].tolist() == pytest.approx([0.5, 0.5], abs=0.08)
    assert result["p_value"][0] > 0.1
    by_paper = warehouse.classify("c", label="arm", permutations=0, preset="greiff2015")
    assert by_paper["balanced_accuracy"][0] > 0.75
    assert "Warning: studies differ in their share of cases" in said(by_paper)
    assert "knowing only the study gives a balanced accuracy of 88%" in said(by_paper)
    for label in ("status", "study_id"):
        refused = run("classify", "c", "--label", label)
        assert (refused.exit_code, "coincides with study_id" in refused.stderr) == (1, True)


@pytest.mark.long
def test_a_study_that_cannot_test_the_label_is_left_out_and_sets_no_depth(warehouse):
    load_statuses(warehouse, study="a", lane=[1, 1, 2, 2] * 2)
    load_statuses(warehouse, study="b", depth=500, lane=[1, None] * 4)
    load_sizes(warehouse, [[500, 100], [400, 200], [5, 1]], "c", status=["CLL", "CLL", "healthy"])
    result = warehouse.classify("c", label="status", permutations=0, alphas="0,2")
    assert query(warehouse, "select distinct study_id, reason from analysis_samples order by all") == [
        ("a", None),
        ("b", "status is confounded with lane in b"),
        ("c", "it has under a tenth of the median depth of 1,000 reads"),
        ("c", "its study has only one class of status"),
    ]
    assert [note[:29] for note in result.notes if "compared at" in note] == ["Samples are compared at 1,000"]
    assert "Warning: status is confounded with lane in b" in said(result)


def test_a_label_that_is_its_lane_is_refused_unless_lanes_are_held_out(cohorts):
    warehouse = cohorts("immunarch_ms")
    for command in (["classify", "c", "--label"], ["fingerprint", "f", "--group"]):
        refused = run(*command, "status")
        assert refused.exit_code == 1
        assert "with lane in immunarch_ms (lane A is all C, lane B is all C, lane C is all MS)" in refused.stderr
    assert query(warehouse, "select count(*) from analyses") == [(0,)]
    load_statuses(warehouse, lane=[1, 2, 3, 4] * 2, run_id=list("abcd") * 2)
    result = warehouse.classify("c", label="status", where=TRAINING, hold_out="lane", permutations=9, alphas="0,2")
    # Four lanes can be split in 6 ways, and eight subjects in 70.
    assert "only 6 arrangements" in said(result)


@pytest.mark.long
def test_folds_keep_a_donor_whole_across_studies_and_hold_out_takes_a_study(warehouse):
    load_statuses(warehouse, study="a", donor_id=list("ABCDEFGH"), site=[1, 2] * 4)
    load_statuses(warehouse, study="b", donor_id=list("ABCDWXYZ"))
    folds = "select list(fold order by study_id, sample_id) from classification_predictions"
    warehouse.classify("c", label="status", permutations=0)
    assert query(warehouse, folds) == [([1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 9, 10, 11, 12],)]
    assert query(warehouse, "select p_value, subject_count from classifications") == [(None, 12)]
    result = warehouse.classify("c", label="status", permutations=9, hold_out="study_id")
    assert query(warehouse, folds) == [([1] * 8 + [2] * 8,)]
    assert result["balanced_accuracy"][0] == 1
    with pytest.raises(AirrhouseError, match="nothing to learn from"):
        warehouse.classify("c", label="status", hold_out="site")


@pytest.mark.long
def test_classes_are_found_or_named_and_the_rest_is_left_out(warehouse):
    load_statuses(warehouse, [*STATUS, "flu", None], day=[0, 7] * 4 + [None] * 2, is_ill=[False, True] * 5)

    def classes(label, **options):
        result = unstored(warehouse, "classify", label=label, permutations=0, folds=3, alphas="0,2", **options)
        return result.loc[0, ["case_label", "control_label", "case_count", "control_count"]].tolist()

    assert classes("status", where="status <> 'flu'") == ["CLL", "healthy", 4, 4]
    assert classes("status", control="Healthy") == ["CLL or flu", "healthy", 5, 4]
    assert classes("day") == ["7", "0", 4, 4]
    assert classes("day", case=[0]) == ["0", "7", 4, 4]
    assert classes("is_ill", case="true") == ["True", "False", 5, 5]
    assert (
        warehouse.classify("c", label="STATUS", case="healthy", control="cll", permutations=0)["case_label"][0]
        == "healthy"
    )
    assert query(warehouse, "select reason from analysis_samples where not is_included order by sample_id") == [
        ("its status is in neither class",),
        ("it has no STATUS",),
    ]
    for options, message in [
        ({}, "Name two classes"),
        ({"case": "CML"}, 'status "CML"'),
        ({"case": "CLL", "control": "CLL"}, "values of their own"),
        ({"case": "flu"}, "3 subjects in each class, and flu has 1"),
    ]:
        with pytest.raises(AirrhouseError, match=message):
            classes("status", **options)
    with pytest.raises(UsageError, match="--observed is for profiles"):
        classes("status", features="vj_usage", observed=True)


@pytest.mark.parametrize("options", [{"features": "evenness"}, {"preset": "greiff2015"}, {"coverage": True}])
@pytest.mark.long
def test_later_samples_are_scored_as_the_estimator_would_score_them(arrivals, options):
    model = arrivals.classify("c", label="status", where=TRAINING, permutations=0, **options).iloc[0]
    result = unstored(arrivals, "predict", classifier="c", where=WITH_LATER)
    assert result["is_new"].tolist() == [True] * 2 + [False] * 8
    feature_set, is_paper = options.get("features", "diversity"), "preset" in options
    profiles = unstored(
        arrivals, "profile", where=WITH_LATER, **{name: options[name] for name in options.keys() - {"features"}}
    )
    values = profiles[feature_set].to_numpy().reshape(10, -1)
    values = values if is_paper else np.log(values)
    estimator = PSVM(model["cost"], model["epsilon"], not is_paper).fit(values[2:], np.array(STATUS) == "CLL")
    assert result["score"].to_numpy() == pytest.approx(estimator.decision_function(values))
    assert is_paper or result["predicted"].tolist() == ["CLL", "healthy", *STATUS]


def test_predict_leaves_out_or_refuses_what_it_cannot_score(arrivals):
    arrivals.classify("c", label="status", where=TRAINING, permutations=0)
    arrivals.classify("empty", label="noise", permutations=0, alphas="0")
    notes = said(arrivals.predict("p", classifier="c"))
    assert "under 1,000 reads, the depth that c sets: shallow/S00" in notes
    assert "Warning: c had a balanced accuracy of 100.0%, which was not tested against chance" in notes
    assert "it does not count reads, as c does: umis/S00" in notes
    for options, message in [
        ({"classifier": "empty"}, "No feature helped"),
        ({"classifier": "p"}, "no stored classifier"),
        ({"classifier": "c", "locus": "IGH"}, "classifier of TRB"),
        ({"classifier": "c", "where": "study_id = 'shallow'"}, "0 can be used"),
    ]:
        with pytest.raises(AirrhouseError, match=message):
            arrivals.predict("p", **options)


@pytest.mark.long
def test_usage_finds_the_planted_pair_and_scores_a_sample_whatever_comes_with_it(warehouse):
    generator = np.random.default_rng(0)
    weights = factors(generator, 16, 0.1)
    weights[1::2, 3] *= 30
    counts = drawn(generator, weights)
    load_usage(warehouse, counts[:12], status=["healthy", "CLL"] * 6)
    with pytest.raises(AirrhouseError, match="Use --features vj_usage"):
        warehouse.classify("c", label="status")
    result = warehouse.classify("c", label="status", features="vj_usage", genes="exact", permutations=0)
    assert result["balanced_accuracy"][0] == 1
    assert f"The stored model uses {' '.join(PAIRS[3])}." in said(result)
    load_usage(warehouse, 3 * counts[12:], "later")
    together = warehouse.predict("p", classifier="c")
    assert together["predicted"][:4].tolist() == ["healthy", "CLL"] * 2
    alone = unstored(warehouse, "predict", classifier="c", where="study_id = 'later' and sample_id = 'S01'")
    assert alone["score"][0] == pytest.approx(together["score"][1])


def test_stray_clones_of_rare_pairs_do_not_hide_the_papers_cohorts(cohorts):
    # Sevy et al. separate these cohorts completely. With every pair, a single clone in two controls wins some folds.
    result = unstored(cohorts("sevy2020"), "classify", label="group", features="vj_usage", permutations=0)
    assert result["balanced_accuracy"][0] >= 0.9


@pytest.mark.long
def test_a_scheduler_gives_the_local_shuffles(arrivals, tmp_path):
    def shuffles(**settings):
        result = Warehouse(arrivals.path, **settings).classify("c", label="status", where=TRAINING, permutations=120)
        return result.tables["classification_permutations"]

    expected = shuffles(threads=2)
    assert expected["balanced_accuracy"].nunique() > 3
    with loopback_cluster(tmp_path, workers=1) as (address, _):
        pd.testing.assert_frame_equal(shuffles(scheduler=address), expected)
