"""Meta-analysis. Reference values are from R: metafor 3.8's rma, escalc and leave1out, and t.test, lm and p.adjust."""

import numpy as np
import pytest
from calibration import NO_GROUP_EFFECT, pooled
from hypothesis import given, settings
from hypothesis import strategies as st
from support import query, row, run, write_table
from usage_tables import EQUAL_DEPTH, load_studies, people, said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.stats.effect_sizes import Design
from airrhouse.warehouse.stats.pooling import pool, q_values

POOLED = ["estimate", "hartung_knapp_low", "hartung_knapp_high", "hartung_knapp_p", "tau_squared", "i_squared"]
POOLED += ["wald_low", "wald_high", "wald_p"]
ARMS = {"label": "arm", "case": "x", "control": "y", "features": "v_usage"}
VALUES = np.array([5.1, 6.3, 4.8, 7.2, 6.6, 5.9, 4.2, 5.0, 3.9, 5.5, 4.4])
IS_CASE = np.repeat([1.0, 0.0], [6, 5])
AGES = np.array([30.0, 45, 28, 61, 50, 39, 33, 52, 25, 48, 41])


def pool_one(effects, variances):
    return {name: values[0] for name, values in pool(np.array([effects]), np.array([variances])).items()}


def effect(values, labels, subjects, is_numeric=False, covariates=()):
    found = Design.of(labels, np.array(subjects), is_numeric, covariates).effects(values[:, None])
    return found["estimate"][0], found["standard_error"][0] ** 2, found["p_value"][0]


@pytest.mark.parametrize(
    ("effects", "variances", "expected"),
    [
        (
            [0.1, 0.9, 0.35, -0.2, 1.4, 0.6],
            [0.05, 0.12, 0.08, 0.2, 0.15, 0.03],
            [0.514976, -0.031478, 1.061431, 0.059932, 0.142144, 0.648122, 0.128175, 0.901778, 0.009069],
        ),
        (
            [0.42, 0.5, np.nan, 0.46],
            [0.1, 0.2, np.nan, 0.15],
            [0.450769, 0.353483, 0.548055, 0.002507, 0, 0, 0.029701, 0.871837, 0.035886],
        ),
        (
            [-1, 0.8],
            [0.02, 0.3],
            [-0.177778, -11.570579, 11.215024, 0.875392, 1.46, 0.901235, -1.935146, 1.579590, 0.842832],
        ),
        (
            [0.05, 1.2, 0.9, 1.6, -0.4],
            [0.002, 0.3, 0.25, 0.4, 0.35],
            [0.579805, -0.395824, 1.555435, 0.174286, 0.380539, 0.703881, -0.099711, 1.259321, 0.094453],
        ),
    ],
    ids=["six studies", "alike, with one missing", "two", "one dominant"],
)
def test_pooling_agrees_with_metafor_and_reports_the_wider_interval(effects, variances, expected):
    found = pool_one(effects, variances)
    assert [found[name] for name in POOLED] == pytest.approx(expected, abs=1e-6)
    wider = min(expected[1], expected[6]), max(expected[2], expected[7]), max(expected[3], expected[8])
    assert (found["ci_low"], found["ci_high"], found["p_value"]) == pytest.approx(wider, abs=1e-6)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0.01, 2)), min_size=2, max_size=8), st.floats(-5, 5))
def test_pooling_follows_a_shift_and_a_change_of_sign_whatever_the_order(studies, shift):
    effects, variances = np.array(studies).T
    plain, moved = pool_one(effects, variances), pool_one(shift - effects[::-1], variances[::-1])
    assert moved["ci_low"] == pytest.approx(shift - plain["ci_high"], abs=1e-5)
    assert effects.min() - 1e-9 <= plain["estimate"] <= effects.max() + 1e-9
    assert (plain["p_value"] < 0.05) == (plain["ci_low"] * plain["ci_high"] > 0)


def test_q_values_agree_with_p_adjust():
    found = q_values(np.array([0.01, 0.04, 0.03, 0.5, 0.002, 0.04]))
    assert found == pytest.approx([0.03, 0.048, 0.048, 0.5, 0.012, 0.048])


def test_a_studys_effects_agree_with_escalc_and_lm():
    everyone = range(11)
    assert effect(VALUES, IS_CASE, everyone) == pytest.approx((1.57365337, 0.47922962, 0.01928580))
    assert effect(VALUES, AGES, everyone, True) == pytest.approx((0.99862374, 0.125, 0.006523267))
    assert effect(VALUES, IS_CASE, everyone, covariates=[AGES])[2] == pytest.approx(6.013153e-05)
    adjusted = effect(VALUES, AGES, everyone, True, [np.where(IS_CASE, "x", "y")])
    assert (adjusted[0], adjusted[2]) == pytest.approx((1.83953812, 2.424792e-05))
    paired = effect(np.delete(VALUES, 5), IS_CASE[1:], [*range(5)] * 2)
    assert paired[2] == pytest.approx(0.004920044)


def test_a_feature_that_few_subjects_have_gets_the_p_value_of_counting_labellings():
    # One case of 3 in 40 has the first, which the t-test puts at 0.0001. All cases and no control have the second.
    values = np.zeros((40, 2))
    values[0, 0], values[:3, 1] = 1, [1, 1.1, 1.2]
    found = Design.of((np.arange(40) < 3) * 1.0, np.arange(40), False).effects(values)
    assert found["p_value"] == pytest.approx([3 / 40, 1 / 9880], rel=0.7)
    assert (found["ci_low"] > 0).tolist() == [False, True]


def test_repeats_are_averaged_and_add_no_certainty():
    twice = effect(np.concatenate([VALUES - 1, VALUES + 1]), np.tile(IS_CASE, 2), [*range(11)] * 2)
    assert twice == pytest.approx(effect(VALUES, IS_CASE, range(11)))


@pytest.mark.parametrize("g", [0, 0.8])
@pytest.mark.parametrize("paired_share", [0, 0.3, 1])
def test_intervals_cover_the_truth_in_400_cohorts_of_normal_measurements(g, paired_share):
    generator, studies = np.random.default_rng(1), []
    for cases, controls in generator.integers(10, 21, (6, 2)):
        controls = cases if paired_share else controls
        subjects = np.tile(np.r_[:cases, np.arange(controls) + cases - round(paired_share * cases)], 2)
        labels = np.tile(np.repeat([1.0, 0.0], [cases, controls]), 2)
        # The mean of a subject's two repeats has a variance of 1.
        own, noise = (generator.normal(size=(len(labels), 400)) for _ in range(2))
        values = 0.6**0.5 * own[subjects] + 0.8**0.5 * noise + g * labels[:, None]
        studies.append(Design.of(labels, subjects, False).effects(values * generator.lognormal() + generator.normal()))
    estimates, errors = (np.column_stack([each[name] for each in studies]) for name in ("estimate", "standard_error"))
    found = pool(estimates, errors**2)
    assert 0.925 <= ((found["ci_low"] <= g) & (g <= found["ci_high"])).mean() < 0.995
    # A larger g has a larger variance, and so less weight, which pulls the pooled one down a little.
    assert -0.06 < found["estimate"].mean() - g < 0.02


def test_study_effects_and_deeper_cases_do_not_pose_as_a_group_effect():
    p_values = np.concatenate([pooled(NO_GROUP_EFFECT, seed)["p_value"].dropna() for seed in range(2)])
    assert len(p_values) > 500
    assert (p_values < 0.05).mean() <= 0.075


def test_the_stored_analysis_agrees_with_metafor(warehouse):
    load_studies(warehouse, **EQUAL_DEPTH)
    result = warehouse.meta("m", **ARMS)

    def stored(columns, table, order):
        return np.ravel(query(warehouse, f"select {columns} from {table} where feature = 'IGHV1-2' order by {order}"))

    expected = [0.351415, -1.375743, 2.078574, 0.473658, 0.108516, 0.228986, -0.427469, 1.130299, 0.376538]
    assert stored(", ".join(POOLED), "meta_effects", 1) == pytest.approx(expected, abs=1e-6)
    own = [-0.474309, 0.320405, 0.775546, 0.338232, 0.706204, 0.341362]
    assert stored("estimate, weight", "meta_study_effects", "study") == pytest.approx(own, abs=1e-6)
    without = stored("estimate", "meta_leave_one_out", "left_out")
    assert without == pytest.approx([0.740667, 0.128764, 0.161011], abs=1e-6)
    assert "With only 3 studies" in said(result)


def test_a_level_of_by_that_spans_studies_takes_no_scale_and_no_confounding_from_them(warehouse):
    lanes = [*"1" * 24, *EQUAL_DEPTH["arm"][24:]]
    load_studies(warehouse, **EQUAL_DEPTH, tissue="blood", lane=lanes, batch=1)
    result = warehouse.meta("m", **ARMS, by="tissue")
    # lm(value ~ arm + study) on studies a and b, with the slope over sigma made unbiased.
    found = result.set_index("feature").loc["IGHV1-2", ["estimate", "p_value"]]
    assert found.tolist() == pytest.approx([0.198438652, 0.629123612])
    assert "because c has a label that is confounded with lane: c/S24" in said(result)
    assert warehouse.meta("m", **ARMS, by="batch").tables["meta_studies"]["study"].tolist() == ["a/1", "b/1", "c/1"]


def test_a_donor_id_holds_when_its_sample_is_not_selected(warehouse, tmp_path):
    subjects, donors = [*"aabcdef"] * 2, ["D", *[None] * 6] * 2
    columns = {"subject_id": subjects, "arm": [*"xxxxyyy"] * 2, "day": [0, *[7] * 6] * 2, "Donor ID": donors}
    load_studies(warehouse, people(14), [*"s" * 7, *"t" * 7], **columns)
    assert "already counts in another study_id: t/S08." in said(warehouse.meta("m", **ARMS, where="day = 7"))
    warehouse.annotate(write_table(tmp_path / "links.tsv", [{"sample_id": "S07", "donor_id": "E"}]))
    assert query(warehouse, "select is_stale from analyses") == [(True,)]


def test_identical_samples_must_agree_in_their_arm_and_not_in_its_wording(warehouse):
    counts = people(10)
    counts[8], counts[9] = counts[0], counts[1]
    columns = {"arm": [*"xxxxyyyy", "ms", None], "diagnosis": [*[None] * 9, "y"]}
    load_studies(warehouse, counts, [*"s" * 8, *"tt"], **columns)
    notes = said(warehouse.meta("m", **ARMS | {"label": ["arm", "diagnosis"], "case": ["x", "ms"]}))
    assert "identical to s/S00, which is counted once: t/S08" in notes
    assert "s/S01 and t/S09 are identical but labelled differently" in notes


def test_controls_from_another_pipeline_are_confounded_and_unlabelled_mice_are_no_obstacle(warehouse, tmp_path):
    for at, column in enumerate(["umi_count"] * 3 + ["duplicate_count"] * 4):
        rows = [
            row(f"CASS{'A' * length}F", None, "TRBV2" if length > at else "TRBV5") | {column: 1} for length in range(9)
        ]
        write_table(tmp_path / "s" / f"{at}.tsv", rows)
    sheet = [{"sample_id": at, "arm": arm, "species": "human"} for at, arm in enumerate("xxxyyy")]
    write_table(tmp_path / "s" / "samples.tsv", [*sheet, {"sample_id": 6, "species": "mouse"}])
    warehouse.ingest(tmp_path / "s")
    with pytest.raises(AirrhouseError, match="s is left out: it has a label that is confounded with the count unit"):
        warehouse.meta("m", **ARMS)


def test_studies_that_cannot_give_an_effect_are_left_out_and_named(warehouse):
    designs = {
        # study: arm, lane, sex, donor
        "good": ("xxxxyyyy", "12121212", "FMFMMFFM", "abcdefgh"),
        "good_again": ("xxxyyy", "111111", "FMFMMF", "abcefg"),
        "one_arm": ("xxxx", "1111", "FMFM", "ijkl"),
        "one_lane_each": ("xxxyyy", "111222", "FMFMFM", "mnopqr"),
        "one_sex_each": ("xxxyyy", "111111", "FFFMMM", "stuvwz"),
    }
    study = [name for name, (arms, *_) in designs.items() for _ in arms]
    arm, lane, sex, donor = (list("".join(each)) for each in zip(*designs.values(), strict=True))
    load_studies(warehouse, people(len(study)), study, arm=arm, lane=lane, sex=sex, donor_id=donor)
    result = warehouse.meta("m", **ARMS, adjust="sex")
    assert query(warehouse, "select study, reason from meta_studies order by study") == [
        ("good", None),
        ("good_again", "it has no sample that can be used (for each, its subject already counts in another study_id)"),
        ("one_arm", "it has only cases"),
        ("one_lane_each", "it has a label that is confounded with lane"),
        ("one_sex_each", "it has a label that is confounded with sex"),
    ]
    assert "its subject already counts in another study_id" in said(result)
    assert "There is one study, good" in said(result)
    assert set(result["interval"]) == {"single_study"}
    assert query(warehouse, "select count(*), count(reason) from analysis_samples") == [(30, 22)]


def test_labels_may_be_worded_differently_and_must_make_sense(warehouse):
    arms = EQUAL_DEPTH["arm"]
    later = [{"x": "MS", "y": "Healthy"}[each] for each in arms[24:]]
    columns = {"arm": [*arms[:24], *[None] * 12], "diagnosis": [*[None] * 24, *later]}
    load_studies(warehouse, **EQUAL_DEPTH | columns)
    options = {"label": ["arm", "diagnosis"], "case": ["x", "ms"], "control": ["y", "healthy"]}
    found = warehouse.meta("m", **ARMS | options).set_index("feature")
    assert found["estimate"]["IGHV1-2"] == pytest.approx(0.351415, abs=1e-6)
    for changed, error, message in [
        ({"case": "z"}, AirrhouseError, "arm is z, which --case names. The values are x, y"),
        ({"case": ["x", "y"]}, UsageError, "y is given as both"),
        ({"case": [], "control": []}, UsageError, "does not hold numbers"),
        ({"adjust": "ARM"}, UsageError, "cannot also be --adjust"),
    ]:
        with pytest.raises(error, match=message):
            warehouse.meta("m", **ARMS | changed)


def test_each_study_is_compared_at_its_own_depth_and_in_its_own_unit(warehouse, tmp_path):
    for study, column, depth in (("a", "duplicate_count", 60), ("b", "umi_count", 600)):
        # Two clones, the larger holding 1/2, 2/3 and 3/4 in cases, and 4/5, 5/6 and 9/10 in controls.
        sizes = {f"S{part}": (depth // part, depth - depth // part) for part in (2, 3, 4, 5, 6, 10)}
        rows = [
            row(junction, count=None, sample_id=name) | {column: size}
            for name, pair in sizes.items()
            for junction, size in zip(("CASSLF", "CASSPF"), pair, strict=True)
        ]
        write_table(tmp_path / "in" / study / "rows.tsv", rows)
        sheet = [{"sample_id": name, "arm": arm} for name, arm in zip(sizes, "xxxyyy", strict=True)]
        write_table(tmp_path / "in" / study / "samples.tsv", sheet)
    warehouse.ingest(tmp_path / "in")
    result = warehouse.meta("m", **ARMS | {"features": "diversity", "alpha": 2})
    means = (2 + 9 / 5 + 16 / 10) / 3, (25 / 17 + 36 / 26 + 100 / 82) / 3
    found = query(warehouse, "select depth, case_mean, control_mean from meta_study_effects order by study")
    assert found == [pytest.approx((60, *means)), pytest.approx((600, *means))]
    assert result.tables["meta_studies"]["count_unit"].tolist() == ["reads", "umis"]


def test_the_manuals_meta_analysis_of_age_and_the_refusal_of_ms(cohorts, tmp_path):
    warehouse = cohorts("britanova_aging_10k", "immunarch_ms")
    lanes = query(warehouse, "select study_id, sample_id, lane from samples")
    links = [{"study_id": study, "sample_id": name, "donor_id": name, "batch": lane} for study, name, lane in lanes]
    warehouse.annotate(write_table(tmp_path / "links.tsv", links))
    result = warehouse.meta("m", label="age", by="batch", features="diversity")
    used = result.tables["meta_studies"].dropna(subset="subject_count")
    assert dict(zip(used["study"], used["subject_count"], strict=True)) == {"A2": 10, "A3": 7, "A4": 22, "C": 6}
    # What metafor makes of the four batches' effects.
    found = result.set_index("feature").loc["alpha 1", ["estimate", "ci_low", "ci_high", "p_value"]]
    assert found.tolist() == pytest.approx([-0.565818, -1.230043, 0.098406, 0.073105], abs=1e-4)
    without = result.tables["meta_leave_one_out"]
    assert (without["ci_high"][without["left_out"] == "C"] < 0).tolist() == [True] * 3
    refused = run("meta", "ms", "--label", "status", "--case", "MS", "--control", "C")
    assert refused.exit_code == 1
    assert "immunarch_ms is left out: it has a label that is confounded with" in refused.stderr
