import numpy as np
import pandas as pd
import pytest
from support import query, real, row, write_table
from usage_tables import feature_means, load_usage, people, said

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.stats.draws import log_z_scores

HEALTHY = "\"group\" = 'healthy'"


def ratios(result):
    return result.tables["fingerprint_components"]["explained_variance_ratio"].to_numpy()


def splits_the_cohorts(points):
    return ((points["cluster"] == 1) == points["sample_id"].str.startswith("hip")).all()


def heavy(junction_aa, sample, v="IGHV3-23", **more):
    return row(junction_aa, 1, v, "IGHJ4", sample_id=sample, **more)


def test_the_transform_uses_the_population_deviation_within_a_replicate():
    # The logs are -2, 1 and 1: mean 0, deviation the root of 2.
    expected = 10 ** (np.array([-2, 1, 1]) / 2**0.5)
    assert log_z_scores(np.array([[0, 10, 10], [7, 7, 7]])) == pytest.approx(np.array([expected, [1, 1, 1]]))


def test_three_healthy_donors_fit_in_two_components(cohorts):
    warehouse = cohorts("sevy2020")
    assert 0.95 < ratios(warehouse.fingerprint("f", preset="sevy2020", where=HEALTHY))[:2].sum() < 0.985
    shallow = ratios(warehouse.fingerprint("f", preset="sevy2020", where=HEALTHY, depth=10_000))
    assert shallow[:2] == pytest.approx([0.58, 0.30], abs=0.02)


def test_eight_donors_give_the_papers_variance_clusters_and_tests(cohorts):
    warehouse = cohorts("sevy2020")
    result = warehouse.fingerprint("f", preset="sevy2020", group="group")
    assert 0.55 <= ratios(result)[:2].sum() <= 0.57
    assert ratios(result)[:3].sum() == pytest.approx(0.72, abs=0.01)
    assert len(result) == 80
    assert splits_the_cohorts(result)
    assert "PC2 is driven by IGHV3-30-3 IGHJ4" in said(result)
    listed = pd.read_csv(real().parent / "papers" / "sevy2020_vj_pairs.tsv", sep="\t")
    assert set(feature_means(result)) == set(listed["v_gene"] + " " + listed["j_gene"])

    tests = result.tables["fingerprint_tests"].fillna({"group_value": "all"}).set_index(["measure", "group_value"])
    ranks = tests["mann_whitney_p"]
    assert [ranks["fingerprint", "healthy"], ranks["rdi", "healthy"]] == pytest.approx([0.009, 0.009], abs=3e-4)
    assert 0.025 <= ranks["fingerprint", "HIV/Flu"] <= 0.11
    assert 0.25 <= ranks["rdi", "HIV/Flu"] <= 0.29
    # The true labelling is the best of the 56 ways to choose three donors from eight.
    assert tests["p_value"]["fingerprint", "all"] == pytest.approx(1 / 56, abs=0.005)


@pytest.mark.parametrize("depth", [300, 1000, 10_000, None])
def test_the_default_splits_the_cohorts_at_any_depth(cohorts, depth):
    assert splits_the_cohorts(cohorts("sevy2020").fingerprint("f", depth=depth))


def test_shallow_samples_stay_with_a_warning_and_other_pairs_are_counted_out(warehouse):
    pairs = [("IGHV3-23", "IGHJ4"), ("IGHV1-2", "IGHJ6"), ("IGHV3-23D", "IGHJ4")]
    load_usage(warehouse, [[9000, 1000, 7], [1, 3, 0], [0, 0, 5]], pairs=pairs)
    result = warehouse.fingerprint("f", preset="sevy2020", features="v_usage")
    assert len(feature_means(result)) == 51
    assert "10,004 of 10,016 clones have one of the paper's 306" in said(result)
    assert "down to 4 in s/S01" in said(result)
    assert "none of its clones has one of the paper's 306 V-J pairs: s/S02" in said(result)
    assert query(warehouse, "select depth, parameters::json->>'genes' from analyses") == [(100_000, "exact")]


def test_filters_apply_where_columns_are_kept_and_the_rest_is_said(warehouse, tmp_path):
    supports = [("CARAW", "1e-30", "1e-9"), ("CARCW", "1e-3", "1e-9"), ("CARDW", "1e-30", "1e-6")]
    rows = [heavy(junction, "a", v_support=v, j_support=j) for junction, v, j in supports]
    write_table(tmp_path / "s" / "a.tsv", rows)
    write_table(tmp_path / "s" / "b.tsv", [heavy("CARAW", "b", "IGHV1-2"), heavy("CARCW", "b", "IGHV1-2")])
    warehouse.ingest(tmp_path / "s")
    notes = said(warehouse.fingerprint("f", preset="sevy2020"))
    assert "v_support, j_support, vj_in_frame, stop_codon are not applied to 2 of 2 samples" in notes
    assert "--keep v_support,j_support." in notes
    warehouse.ingest(tmp_path / "s" / "a.tsv", keep="v_support,j_support")
    notes = said(warehouse.fingerprint("f", preset="sevy2020"))
    assert "3 of 5 clones pass the paper's filter on v_support, j_support" in notes
    assert "on v_support, j_support are not applied to 1 of 2 samples" in notes
    assert "--keep" not in notes


@pytest.mark.parametrize(
    ("features", "count", "name", "share"),
    [("cdr3_length", 27, "length 4", 0.5), ("cdr3_charge", 13, "charge +1", 0.25), ("amino_acids", 20, "R", 1 / 24)],
)
@pytest.mark.long
def test_cdr3_features_have_the_papers_bins_and_five_percent_noise(warehouse, features, count, name, share):
    rows = [heavy("CARGGW", "a"), heavy("CAAAAAAAAW", "a"), heavy("CGGGGW", "b"), heavy("CAAAAAW", "b")]
    warehouse.ingest(pd.DataFrame(rows), study="s")
    result = warehouse.fingerprint("f", preset="sevy2020", features=features, replicates=400)
    means = feature_means(result)
    assert len(means) == count
    assert means[name] == pytest.approx(share, rel=0.01)
    if features == "cdr3_length":
        # Both samples have half of their clones at length 4, so the second component is that bin's noise alone.
        assert result["pc2"].std() == pytest.approx(0.05 * 0.5, rel=0.1)


def test_mice_are_refused(warehouse):
    load_usage(warehouse, people(2)[:, :12], species="mouse")
    with pytest.raises(AirrhouseError, match="counts human genes"):
        warehouse.fingerprint("f", preset="sevy2020")
