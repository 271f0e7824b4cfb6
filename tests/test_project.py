import numpy as np
import pandas as pd
import pytest
from support import query, row, run
from usage_tables import SCORES, drawn, factors, load_usage, people, said

from airrhouse.errors import AirrhouseError, UsageError

STALENESS = "select analysis, is_stale from analyses order by analysis"


@pytest.mark.parametrize("options", [{}, {"preset": "sevy2020"}, {"features": "v_usage", "genes": "family"}])
@pytest.mark.long
def test_stored_samples_land_where_the_fingerprint_put_them(warehouse, options):
    load_usage(warehouse, people(5, depth=[900, 1000, 1100, 1200, 1300]))
    stored = warehouse.fingerprint("f", **options)
    projected = warehouse.project("p", onto="f")
    assert projected[SCORES].to_numpy() == pytest.approx(stored[SCORES].to_numpy())
    assert projected["cluster"].tolist() == stored["cluster"].tolist()
    assert not projected["is_new"].any()
    others = "select count(*), count(*) filter (sample_id = neighbour_sample_id) from projection_neighbours"
    assert query(warehouse, others) == [(15, 0)]


def test_a_new_sample_is_placed_by_hand_calculation_without_a_refit(warehouse):
    load_usage(warehouse, [[36, 64], [64, 36]], "old")
    stored = warehouse.fingerprint("f", where="study_id = 'old'", replicates=1)
    load_usage(warehouse, [[64, 0, 36], [3, 4]], "new")
    load_usage(warehouse, [[60, 70]], "mice", species="mouse")
    result = warehouse.project("p", onto="f", where="study_id <> 'old'")
    # PC1 is (1, -1) over the root of 2. The new square roots are (0.8, 0), and 0.6 of a pair that PC1 lacks.
    assert result["pc1"].tolist() == pytest.approx([np.sign(stored["pc1"][1]) * 0.8 / 2**0.5])
    neighbours = result.tables["projection_neighbours"]
    assert neighbours["neighbour_sample_id"].tolist() == ["S01", "S00"]
    assert neighbours["distance"].tolist() == pytest.approx([0.6 / 2**0.5, 1 / 2**0.5])
    assert "36% of the clones have V-J pairs that f never saw" in said(result)
    assert "under 100 clones, the depth that f sets: new/S01" in said(result)
    assert query(warehouse, "select count(*) from fingerprints") == [(2,)]
    assert query(warehouse, STALENESS) == [("f", False), ("p", False)]


def test_a_later_deeper_sample_is_nearest_to_its_own_subject(warehouse):
    generator = np.random.default_rng(0)
    weights = factors(generator, 10, 0.3)
    load_usage(warehouse, drawn(generator, weights), "old")
    warehouse.fingerprint("f")
    load_usage(warehouse, drawn(generator, weights, 200_000), "new")
    printed = run("project", "p", "--onto", "f", "--where", "study_id = 'new'", "--neighbours", 1).stdout
    assert "f is stale, and is used as it was stored" in printed
    assert query(warehouse, "select sample_id = neighbour_sample_id from projection_neighbours") == [(True,)] * 10


def test_a_projection_takes_the_locus_and_rows_of_its_fingerprint(warehouse):
    clones = [("IGHV1-2", "IGHG1"), ("IGHV3-7", "IGHM"), ("IGHV4-34", "IGHG1")]
    rows = [
        row(f"CA{'G' * size}W", 1, v, "IGHJ4", c_call=c_call, sample_id=name)
        for name, sizes in (("a", (1, 5, 3)), ("b", (2, 1, 2)))
        for (v, c_call), count in zip(clones, sizes, strict=True)
        for size in range(1, count + 1)
    ]
    warehouse.ingest(pd.DataFrame(rows + [row(f"CAS{'S' * at}F", sample_id="a") for at in range(30)]), study="s")
    stored = warehouse.fingerprint("f", rows="isotype = 'IgG'")
    assert warehouse.project("p", onto="f")["pc1"].tolist() == pytest.approx(stored["pc1"].tolist())
    with pytest.raises(AirrhouseError, match="f is a fingerprint of IGH"):
        warehouse.project("p", onto="f", locus="TRB")


@pytest.mark.long
def test_a_projection_follows_its_fingerprint(warehouse):
    load_usage(warehouse, people(4))
    warehouse.fingerprint("f")
    warehouse.project("a", onto="f")
    warehouse.fingerprint("f", features="j_usage")
    assert query(warehouse, STALENESS) == [("a", True), ("f", False)]
    warehouse.group_genes(["IGHJ4", "IGHJ5"])
    with pytest.raises(AirrhouseError, match="gene groups have changed"):
        warehouse.project("b", onto="f")
    assert warehouse.refresh()["analysis"].tolist() == ["f", "a"]
    assert query(warehouse, STALENESS) == [("a", False), ("f", False)]
    warehouse.remove(analysis="f")
    assert query(warehouse, STALENESS) == [("a", True)]
    assert 'no stored fingerprint "f"' in warehouse.refresh()["error"][0]


def test_a_corrected_fingerprint_is_refused(warehouse):
    load_usage(warehouse, people(4), lane=list("AABB"))
    warehouse.fingerprint("f", correct="lane")
    with pytest.raises(AirrhouseError, match="batch effect of a new sample is not known"):
        warehouse.project("p", onto="f")


def test_each_subject_has_its_own_path_in_the_order_of_numbers(warehouse):
    counts = [[36, 64], [64, 36], [100, 0], [0, 0, 36, 64], [0, 0, 64, 36], [50, 50], [49, 51]]
    load_usage(warehouse, counts, subject_id=list("aaabbcd"), day=[10, -1, 2.5, 7, 0, 0, None])
    path = warehouse.trajectory("t", time="day", replicates=2)
    assert list(zip(path["sample_id"], path["step"], path["time"], strict=True)) == [
        ("S01", 1, "-1"),
        ("S02", 2, "2.5"),
        ("S00", 3, "10"),
        ("S04", 1, "0"),
        ("S03", 2, "7"),
    ]
    # From (0.8, 0.6) to (1, 0) and to (0.6, 0.8).
    assert path["distance_from_start"].tolist() == pytest.approx([0, 0.4**0.5, 0.08**0.5, 0, 0.08**0.5])
    assert path.groupby("subject_id")["pc1"].mean().tolist() == pytest.approx([0, 0])
    components = "select trajectory, count(*) from trajectory_components group by all order by all"
    assert query(warehouse, components) == [(1, 2), (2, 1)]
    assert "it has no day: s/S06" in said(path)
    assert "no other sample has its subject_id and another day: s/S05" in said(path)


def test_dates_order_a_path_and_samples_of_one_time_share_a_step(warehouse):
    load_usage(warehouse, people(3), subject_id="a", taken=["2021-01-05", "2020-12-30", "2021-01-05"])
    path = warehouse.trajectory("t", time="taken")
    assert path[["step", "time"]].to_numpy().tolist() == [[1, "2020-12-30"], [2, "2021-01-05"], [2, "2021-01-05"]]


def test_text_needs_stated_levels(warehouse):
    load_usage(warehouse, people(4), subject_id="a", visit=["week 10", "before", "week 2", "extra"])
    with pytest.raises(AirrhouseError, match="has no order in time"):
        warehouse.trajectory("t", time="visit")
    with pytest.raises(UsageError, match="twice"):
        warehouse.trajectory("t", time="visit", levels=["before", "before"])
    with pytest.raises(AirrhouseError, match="values of visit, which are week 10, before"):
        warehouse.trajectory("t", time="visit", levels="pre,post")
    printed = run(
        "trajectory", "t", "--time", "visit", "--levels", "Before, week 2", "--levels", "week 10,extre"
    ).stdout
    assert 'no sample has visit "extre"; the nearest is "extra"' in printed
    assert "its visit is not in --levels: s/S03" in printed
    assert query(warehouse, "select list(time order by step) from trajectories") == [(["before", "week 2", "week 10"],)]


def test_the_vaccinated_donor_moves_further_than_draws_scatter(cohorts):
    path = cohorts("laserson2014_flu").trajectory("t", time="timepoint", levels="-1h,+7d")
    assert path["sample_id"].tolist() == ["-1h", "+7d"]
    scatter = path.tables["trajectory_points"].groupby("sample_id")["pc1"].std().max()
    assert path["distance_from_start"].iloc[1] > 10 * scatter
