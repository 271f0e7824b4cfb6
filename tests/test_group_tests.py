"""Distances between samples, the test of --group, and --correct."""

import itertools
import pickle

import numpy as np
import pytest
from fingerprints import null_tests, recovery
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from support import query, run
from usage_tables import SCORES, centroids, drawn, factors, load_studies, load_usage, people, said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.stats.correction import batch_shifts
from airrhouse.warehouse.stats.distances import Pairs, rdi, separation_p_values
from airrhouse.warehouse.stats.permutations import shuffler


def through_pickle(function, tasks):
    return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(task))) for task in tasks]


def test_rdi_of_equally_deep_samples_is_the_hand_calculation(warehouse):
    load_usage(warehouse, [[50, 30, 20, 0], [10, 40, 25, 25]])
    warehouse.fingerprint("f", rdi=True)
    stored = "select round(distance, 6), depth, comparison from fingerprint_distances where measure = 'rdi'"
    assert query(warehouse, stored) == [(4.926930, 100, None)]


def test_rdi_averages_distances_over_draws_of_the_smallest_total():
    # One clone from the second sample is the first's with chance 1/4, and else differs in both genes.
    apart = 2**0.5 * (np.arcsinh(501) - np.arcsinh(1))
    counts = np.array([[1, 0]] + [[1, 3]] * 40)
    distances = rdi(counts, 1, np.random.default_rng(0).spawn(41), through_pickle)
    assert distances[:40].mean() == pytest.approx(0.75 * apart, rel=0.03)


def test_p_values_agree_with_every_labelling_written_out():
    labels = np.array([0, 0, 0, 1, 1, 2, 2])
    distances = squareform(pdist(np.random.default_rng(1).normal(size=(7, 2)) + labels[:, None]))

    def gaps(labelling):
        def gap(groups):
            pairs = [(a, b) for a, b in itertools.combinations(range(7), 2) if {labelling[a], labelling[b]} & groups]
            between = [distances[a, b] for a, b in pairs if labelling[a] != labelling[b]]
            return np.mean(between) - np.mean([distances[a, b] for a, b in pairs if labelling[a] == labelling[b]])

        return [gap(groups) for groups in ({0}, {1}, {2}, {0, 1, 2})]

    every = np.array([gaps(each) for each in set(itertools.permutations(labels))])
    exact = (every >= np.array(gaps(labels)) - 1e-12).mean(axis=0)
    found = separation_p_values(Pairs(1 - np.eye(7), distances), shuffler(labels, range(7)), 20_000, 0, through_pickle)
    assert found == pytest.approx(exact, abs=0.01)


def test_the_test_skips_pairs_of_one_subject_and_samples_without_a_label(warehouse):
    load_usage(warehouse, people(7), subject_id=list("aabcdde"), arm=[*"xxxyyy", None])
    result = warehouse.fingerprint("f", group="Arm")
    distances = squareform(pdist(centroids(result)[SCORES[:2]]))
    [overall] = query(
        warehouse,
        "select within_pairs, between_pairs, within_distance, between_distance from fingerprint_tests "
        "where group_value is null",
    )
    within = distances[[0, 1, 3, 3], [2, 2, 4, 5]].mean()
    assert overall == pytest.approx((4, 9, within, distances[:3, 3:6].mean()))
    assert query(warehouse, "select comparison, count(*) from fingerprint_distances group by all order by all") == [
        ("between", 9),
        ("within", 4),
        (None, 8),
    ]
    assert "Not in the test, because it has no arm: s/S06." in result.notes
    assert "only 6 arrangements" in said(result)


@pytest.mark.parametrize("is_paired", [False, True])
def test_a_planted_group_is_found(warehouse, is_paired):
    generator = np.random.default_rng(0)
    arm, subjects = np.repeat([0, 1], 10), np.arange(20) % (10 if is_paired else 20)
    weights = factors(generator, 20, 0.2)[subjects] * factors(generator, 2, 0.2)[arm]
    load_usage(warehouse, drawn(generator, weights), subject_id=subjects, arm=arm)
    result = warehouse.fingerprint("f", group="arm", rdi=True, permutations=999)
    assert (result.tables["fingerprint_tests"]["p_value"] < 0.01).all()
    assert ("samples within their subject" in said(result)) == is_paired


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.long
def test_labels_that_mean_nothing_are_not_significant(warehouse, tmp_path, corrected):
    permutation = null_tests(warehouse, tmp_path, 12, corrected)[:, 0]
    assert (permutation < 0.05).sum() <= 2
    assert 0.3 < permutation.mean() < 0.7


def test_a_label_that_is_the_study_or_the_subject_is_refused(warehouse):
    load_usage(warehouse, people(4), "a", arm="x", subject_id=list("ppqq"), drug=list("uuvv"), same="k")
    load_usage(warehouse, people(4, 1), "b", arm="y", same="k")
    refused = run("fingerprint", "f", "--group", "arm")
    assert (refused.exit_code, "arm coincides with study_id (a is all x, b is all y)" in refused.stderr) == (1, True)
    with pytest.raises(AirrhouseError, match="Each value of drug belongs to one subject"):
        warehouse.fingerprint("f", group="drug")
    with pytest.raises(AirrhouseError, match="two or more values of same"):
        warehouse.fingerprint("f", group="same")
    assert query(warehouse, "select count(*) from analyses") == [(0,)]
    by_subject = warehouse.fingerprint("f", group="subject_id", where="study_id = 'a'").tables["fingerprint_tests"]
    assert by_subject["within_pairs"].tolist() == [1, 1, 2]


def test_groups_that_never_meet_in_a_lane_are_not_compared(warehouse):
    load_usage(warehouse, people(6), "a", lane=list("AABBCC"), arm=list("xyxyzz"))
    load_usage(warehouse, people(4, 1), "b", lane=list("AABB"), arm=list("xxyy"))
    result = warehouse.fingerprint("f", group="arm", permutations=9, replicates=1)
    overall = result.tables["fingerprint_tests"].iloc[-1]
    assert (overall["within_pairs"], overall["between_pairs"]) == (2, 4)
    assert "Not in the test: a/S04, a/S05, b/S00, b/S01, b/S02, b/S03." in said(result)


def test_a_donor_in_two_studies_is_one_subject(warehouse):
    load_usage(warehouse, people(4), "a", arm=list("xxyy"), Donor_ID=list("pqrs"))
    load_usage(warehouse, people(4, 1), "b", arm=list("xxyy"), Donor_ID=list("pqrs"))
    # Four people can be split in 6 ways. Eight, in two studies, could be in 36.
    assert "only 6 arrangements" in said(warehouse.fingerprint("f", group="arm"))


def test_correction_of_an_unbalanced_design_removes_the_batch_and_keeps_the_group(warehouse, tmp_path):
    found = recovery(warehouse, tmp_path, seed=1)
    assert found.batch_removed > 0.9
    assert 0.9 < found.group_kept < 1.1
    assert found.group_kept_unprotected < 0.7


@given(st.lists(st.floats(-5, 5), min_size=5, max_size=5))
def test_additive_batch_effects_are_recovered_exactly(effects):
    batch, group = np.array([0, 0, 0, 1, 1, 2, 2, 2]), np.array([0, 0, 1, 0, 1, 1, 1, 0])
    age = np.array([1.0, 5, 2, 8, 3, 9, 4, 4])
    planted = np.array(effects[:3])[batch]
    values = (planted + effects[3] * group + effects[4] * age)[:, None]
    # The second batch column is nested in the first, and adds nothing.
    shifts = batch_shifts(values, [batch, batch > 0], [group, age])
    assert shifts.ravel() == pytest.approx(planted - planted.mean(), abs=1e-8)


@pytest.mark.long
def test_raw_values_stay_beside_corrected_ones(cohorts):
    warehouse = cohorts("britanova_aging_10k")
    plain, corrected = warehouse.fingerprint("plain"), warehouse.fingerprint("f", correct="batch", protect="age")
    assert corrected["raw_pc1"].tolist() == pytest.approx(plain["pc1"].tolist())
    shares = corrected.tables["fingerprint_corrections"].set_index("factor")
    assert 0.16 < shares["r_squared_before"]["batch"] < 0.22
    assert shares["r_squared_after"]["batch"] < 0.01
    assert shares["r_squared_after"]["age"] > 0.9 * shares["adjusted_r_squared_before"]["age"]
    assert "age is protected as a straight-line trend" in said(corrected)


def test_what_is_protected_does_not_reach_the_test(warehouse):
    load_usage(warehouse, people(8), lane=list("AAAABBBB"), arm=list("xxxyxyyy"))
    results = [warehouse.fingerprint("f", correct="lane", group="arm", protect=each) for each in ("arm", None)]
    assert not np.allclose(*(each["pc1"] for each in results))
    for table in ("fingerprint_tests", "fingerprint_distances"):
        assert results[0].tables[table].equals(results[1].tables[table])


def test_a_confounded_design_is_refused_with_its_cross_table(cohorts):
    warehouse = cohorts("immunarch_ms")
    refused = run("fingerprint", "f", "--correct", "lane", "--protect", "status")
    assert refused.exit_code == 1
    assert "status is confounded with lane" in refused.stderr
    assert [line.split() for line in refused.stderr.splitlines()[3:6]] == [list("A40"), list("B20"), list("C06")]
    with pytest.raises(AirrhouseError, match="status is confounded with study_id and lane"):
        warehouse.fingerprint("f", correct="lane", group="status")
    with pytest.raises(UsageError, match="cannot also be protected or tested"):
        warehouse.fingerprint("f", correct="lane", group="Lane")


def test_one_group_that_has_a_batch_to_itself_is_confounded(warehouse):
    load_usage(warehouse, people(10), lane=list("AAAABBBBCC"), arm=list("xxyyxxyyzz"))
    with pytest.raises(AirrhouseError, match="confounded"):
        warehouse.fingerprint("f", correct="lane", protect="arm")


def test_samples_that_cannot_be_corrected_are_named(warehouse):
    load_usage(warehouse, people(9), lane=[*"AAABBBCC", None], arm=[*"xxyxyyx", None, "x"])
    warehouse.fingerprint("f", correct="lane", protect="arm")
    assert query(warehouse, "select sample_id, reason from analysis_samples where not is_included order by all") == [
        ("S06", "it is alone in its lane, and correction would erase it"),
        ("S07", "it has no arm"),
        ("S08", "it has no lane"),
    ]


def test_correction_keeps_studies_reused_names_apart_and_spares_no_failed_library(warehouse):
    counts = people(13, depth=[*[3000] * 12, 20])
    names = [*"111222111222", "2"]
    load_studies(warehouse, counts, [*"s" * 6, *"t" * 7], subject_id=names, lane=names, age=range(20, 33))
    for column in ("subject_id", "lane"):
        result = warehouse.fingerprint("f", correct=column, protect="age", features="j_usage")
        assert "under a tenth of the median depth of 3,000 clones: t/S12" in said(result)
        values = result.tables["corrected_features"].pivot(index="sample_id", columns="feature")
        model = np.column_stack([np.eye(4).repeat(3, axis=0), np.arange(12)])
        levels = np.linalg.lstsq(model, values["corrected_value"].to_numpy())[0][:4]
        assert np.ptp(levels, axis=0) == pytest.approx(0, abs=1e-9)
