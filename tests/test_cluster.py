import numpy as np
import pytest
from diversity import figure_3
from scipy.cluster.hierarchy import cophenet, linkage
from size_tables import by_alpha, load_sizes, zipf_sizes
from support import query
from usage_tables import said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.stats import trees


def test_the_tree_joins_by_the_farthest_pair_and_is_stored_with_its_cut(warehouse):
    # Even samples of 1, 2, 4 and 12 clones have that diversity at every order, so four orders double each distance.
    load_sizes(warehouse, [[12 // count] * count for count in (4, 12, 1, 2)])
    result = warehouse.cluster("c", alphas="0,1,2,inf")
    node = dict(query(warehouse, "select sample_id, node from profile_clusters"))
    merges = query(warehouse, "select [left_node, right_node], height from cluster_merges order by node")
    assert [(set(pair), height) for pair, height in merges] == [
        ({node["S02"], node["S03"]}, pytest.approx(2)),
        ({node["S00"], 5}, pytest.approx(6)),
        ({node["S01"], 6}, pytest.approx(22)),
    ]
    assert sorted(result.groupby("cluster")["sample_id"].agg(list)) == [["S00", "S02", "S03"], ["S01"]]
    assert result.sort_values("node")["cluster"].is_monotonic_increasing
    with pytest.raises(AirrhouseError, match="5 clusters needs at least 5 samples"):
        warehouse.cluster("c", clusters=5)
    with pytest.raises(UsageError, match="three --alphas"):
        warehouse.cluster("c", features="evenness", alphas="0,1")


def test_evenness_and_frequencies_are_clustered_by_correlation(warehouse):
    generator = np.random.default_rng(0)
    samples = [zipf_sizes(generator, 500, top) for top in np.geomspace(0.003, 0.3, 7)]
    load_sizes(warehouse, [*samples, [5] * 100])
    result = warehouse.cluster("c", features="evenness")
    assert "a flat profile has no correlation: s/S07" in said(result)
    evenness = by_alpha(result.tables["analysis_profiles"], "evenness").to_numpy()
    assert result.tables["cluster_merges"]["height"].to_numpy() == pytest.approx(
        linkage(evenness, "complete", "correlation")[:, 2]
    )
    padded = [np.pad(np.sort(each)[::-1], (0, max(map(len, samples)) - len(each))) for each in samples]
    reference = cophenet(linkage(padded, "complete", "correlation"))
    stored = dict(query(warehouse, "select alpha_count, cophenetic_correlation from cluster_cophenetics"))
    assert stored[2] is None
    for count in (3, 15, 51):
        heights = cophenet(linkage(evenness[:, :count], "complete", "correlation"))
        assert stored[count] == pytest.approx(np.corrcoef(heights, reference)[0, 1])


def test_a_planted_expansion_is_the_cut_at_every_depth(warehouse):
    generator = np.random.default_rng(0)
    tops = [0.002, 0.05] * 4
    load_sizes(warehouse, [zipf_sizes(generator, 2000 * (1 + at % 3), top) for at, top in enumerate(tops)])
    result = warehouse.cluster("c", robustness=True)
    assert result["cluster"].tolist() in ([1, 2] * 4, [2, 1] * 4)
    assert query(warehouse, "select count(*), min(adjusted_rand_index) from profile_robustness") == [(10, 1)]


def test_figure_3_of_greiff():
    profiles, reference = figure_3(1000)
    for count in (40, 51):
        tree = trees.complete_linkage(profiles[:, :count], "correlation")
        assert trees.cophenetic_correlation(tree, reference) == pytest.approx(0.81, abs=0.005)


def test_rounding_alone_splits_no_profiles():
    rows = 1000 + 1e-12 * np.arange(12.0).reshape(4, 3) ** 2
    assert trees.cut(trees.complete_linkage(rows, "euclidean"), 2).tolist() == [1] * 4
