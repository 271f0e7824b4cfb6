import json
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from support import query, row, run, write_table
from usage_tables import PAIRS, SCORES, centroids, feature_means, load_usage, people, positions, said

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.simulation.repertoires import new_subject, rearrangements
from airrhouse.warehouse.stats.draws import draw_without_replacement
from airrhouse.warehouse.stats.zipf import draw_ranks


def nearest_others(points):
    distances = squareform(pdist(points)) + np.diag(np.full(len(points), np.inf))
    return distances.argmin(axis=1)


def test_two_samples_lie_half_their_hellinger_distance_from_the_origin(warehouse):
    load_usage(warehouse, [[36, 64], [64, 36]])
    result = warehouse.fingerprint("f")
    # The square roots are (0.6, 0.8) and (0.8, 0.6).
    assert result["pc1"].abs().tolist() == pytest.approx([0.2 / 2**0.5] * 20)
    assert query(warehouse, "select count(pc2), count(distinct cluster) from fingerprints") == [(0, 2)]
    assert query(warehouse, "select component, round(explained_variance_ratio, 9) from fingerprint_components") == [
        (1, 1)
    ]
    assert feature_means(result) == pytest.approx({"IGHV1-2 IGHJ1": 0.7, "IGHV1-2 IGHJ2": 0.7})


def test_components_agree_with_a_plain_singular_value_decomposition(warehouse):
    counts = people(6)
    load_usage(warehouse, counts)
    result = warehouse.fingerprint("f", replicates=1)
    roots = np.sqrt(counts / 3000)
    left, singular, right = np.linalg.svd(roots - roots.mean(axis=0), full_matrices=False)
    assert np.abs(result[SCORES]).to_numpy() == pytest.approx(np.abs(left * singular)[:, :3])
    ratios = result.tables["fingerprint_components"]["explained_variance_ratio"]
    assert ratios.tolist() == pytest.approx((singular**2 / (singular**2).sum())[:5])
    v_gene, j_gene = PAIRS[np.abs(right[0]).argmax()]
    assert any(note.startswith(f"PC1 is driven by {v_gene}") and j_gene in note for note in result.notes)


@pytest.mark.parametrize(
    "options", [{"group": "arm", "rdi": True}, {"features": "amino_acids"}, {"preset": "sevy2020"}]
)
@pytest.mark.threaded
@pytest.mark.long
def test_a_seed_gives_one_result_whatever_the_order_of_loading(warehouse, tmp_path, options):
    generator = np.random.default_rng(0)
    tables = [
        rearrangements(new_subject(generator), np.arange(size) + 1.0, np.ones(size, int)) for size in (60, 70, 80, 90)
    ]
    rows = pd.concat(each.to_pandas().assign(sample_id=f"S{at}") for at, each in enumerate(tables))
    sheet = write_table(tmp_path / "arms.tsv", [{"sample_id": f"S{at}", "arm": "xy"[at % 2]} for at in range(4)])
    other = Warehouse(tmp_path / "other.duckdb", threads=1)
    other.path.write_bytes(warehouse.path.read_bytes())
    warehouse.ingest(rows, study="s")
    for samples in (["S3", "S1"], ["S0", "S2"]):
        other.ingest(rows[rows["sample_id"].isin(samples)].iloc[::-1], study="s")
    for each in (warehouse, other):
        each.annotate(sheet)
    first, second = (each.fingerprint("f", seed=7, **options) for each in (warehouse, other))
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True)
    assert not np.allclose(first["pc1"], warehouse.fingerprint("f", seed=8, **options)["pc1"])


def test_depth_does_not_pose_as_biology(warehouse):
    generator = np.random.default_rng(0)
    counts = []
    for subject in (new_subject(generator) for _ in range(10)):
        for depth in (10_000, 1_000_000):
            ranks, sizes = np.unique(draw_ranks(0.5, 0.001, depth, generator), return_counts=True)
            clones = rearrangements(subject, ranks, sizes).group_by(["v_call", "j_call"]).aggregate([([], "count_all")])
            tally = {(v[:-3], j[:-3]): count for v, j, count in zip(*clones.to_pydict().values(), strict=True)}
            counts.append([tally.get(pair, 0) for pair in PAIRS])
    load_usage(warehouse, counts)
    points = warehouse.fingerprint("f")
    assert (nearest_others(positions(points)) // 2).tolist() == (np.arange(20) // 2).tolist()
    scores = positions(points).to_numpy()
    assert 20 * np.square(scores[1::2].mean(axis=0)).sum() / np.square(scores).sum() < 0.1


@pytest.mark.long
def test_each_replicate_of_briney_is_nearest_to_its_own_donor(cohorts):
    warehouse = cohorts("briney2019")
    means = positions(warehouse.fingerprint("f", depth=3000))
    donors = means.index.str.rsplit("_", n=1).str[0]
    assert len(donors) == 180
    assert (donors[nearest_others(means)] == donors).all()
    # On exact genes at this depth, an independent implementation finds 90%, with a deviation of 3.5% between seeds.
    runs = (warehouse.fingerprint("f", depth=300, replicates=1, genes="exact", seed=seed) for seed in range(3))
    found = [donors[nearest_others(centroids(draws))] == donors for draws in runs]
    assert np.mean(found) == pytest.approx(0.90, abs=0.05)


def test_the_default_reads_no_rows(warehouse):
    warehouse.ingest(pd.DataFrame([row(v=v, sample_id=v) for v in ("TRBV2", "TRBV9", "TRBV13")]), study="s")
    before = warehouse.fingerprint("f")
    with duckdb.connect(warehouse.path) as db:
        db.execute("create or replace view stored_rows as select error('rows were read')")
    pd.testing.assert_frame_equal(pd.DataFrame(warehouse.fingerprint("f")), pd.DataFrame(before))


@pytest.mark.parametrize(
    ("features", "shares"),
    [
        ("v_usage", {"TRBV2": (1, 0.5), "TRBV9": (0, 0.5)}),
        ("j_usage", {"TRBJ1-1": (0.5, 0), "TRBJ2-7": (0.5, 1)}),
        ("cdr3_length", {"length 2": (0.5, 0), "length 3": (0.5, 1)}),
        ("cdr3_charge", {"charge -2": (0, 0.5), "charge +0": (0.5, 0.5), "charge +2": (0.5, 0)}),
        (
            "amino_acids",
            {"A": (0.2, 1 / 6), "D": (0, 2 / 6), "E": (0, 1 / 6), "H": (0.4, 0), "K": (0.2, 1 / 6), "R": (0.2, 0)}
            | {"G": (0, 1 / 6)},
        ),
    ],
)
@pytest.mark.long
def test_each_feature_set_counts_clones_once_and_leaves_out_the_anchors(warehouse, features, shares):
    first = [row("CKRF", 90, "TRBV2", "TRBJ1-1"), row("CAHHF", 1, "TRBV2"), row("CAHHF", 1, "TRBV2")]
    second = [row("CADEF", 5, "TRBV2"), row("CGKDF", 1, "TRBV9")]
    rows = [each | {"sample_id": name} for name, clones in (("a", first), ("b", second)) for each in clones]
    warehouse.ingest(pd.DataFrame(rows), study="s")
    means = {name: mean for name, mean in feature_means(warehouse.fingerprint("f", features=features)).items() if mean}
    assert means == pytest.approx({name: np.sqrt(pair).mean() for name, pair in shares.items()})


def test_a_failed_library_is_named_and_does_not_set_the_depth(warehouse):
    load_usage(warehouse, people(4, depth=[1000, 2000, 3000, 90]))
    printed = run("fingerprint", "f").stdout
    assert "compared at 1,000 clones, which is the depth of s/S00" in printed
    assert "under a tenth of the median depth of 1,500 clones: s/S03" in printed
    assert query(warehouse, "select depth, sample_count from analyses") == [(1000, 3)]
    assert "under 2,000 clones, the depth that --depth sets: s/S00, s/S03" in said(
        warehouse.fingerprint("f", depth=2000)
    )


def test_a_shallow_group_lowers_the_depth_and_stays(warehouse):
    load_usage(warehouse, people(6, depth=[5000, 5000, 5000, 5000, 100, 120]), arm=list("xxxxyy"))
    assert "lowered to keep y" in said(warehouse.fingerprint("f", group="arm"))
    assert query(warehouse, "select depth, sample_count from analyses") == [(100, 6)]


def test_samples_that_do_not_differ_are_refused(warehouse):
    load_usage(warehouse, [[5], [9]])
    with pytest.raises(AirrhouseError, match="same shares of V-J pairs"):
        warehouse.fingerprint("f")
    with pytest.raises(AirrhouseError, match="3 clusters needs at least 3 samples"):
        warehouse.fingerprint("f", clusters=3)
    with pytest.raises(AirrhouseError, match="count table, and a CDR3 feature needs rows"):
        warehouse.fingerprint("f", features="amino_acids")


@pytest.mark.parametrize(
    "options",
    [
        {"protect": "arm"},
        {"preset": "sevy2020", "genes": "family"},
        {"preset": "sevy2020", "locus": "TRB"},
        {"preset": "sevy2020", "correct": "lane"},
        {"preset": "sevy2020", "features": "cdr3_length", "depth": 5},
        {"features": "amino_acids", "rdi": True},
        {"features": "kmers"},
    ],
)
def test_options_that_contradict_each_other_are_wrong_usage(warehouse, options):
    with pytest.raises(UsageError):
        warehouse.fingerprint("f", **options)


@given(st.lists(st.integers(0, 400), min_size=1, max_size=8).filter(any), st.floats(0, 1))
def test_a_draw_has_the_depth_and_no_more_than_there_is(counts, share):
    depth = round(share * sum(counts))
    draws = draw_without_replacement(np.array(counts), depth, 3, np.random.default_rng(0))
    assert draws.sum(axis=1).tolist() == [depth] * 3
    assert (draws <= counts).all()


@pytest.mark.long
def test_the_command_skips_unused_modules_and_gives_the_same_numbers(warehouse):
    load_usage(warehouse, people(4, depth=[500, 600, 700, 800]), arm=list("xxyy"))
    script = """if True:
        import json, sys
        from airrhouse.cli import main
        try:
            main()
        except SystemExit:
            print(json.dumps(list(sys.modules)))"""

    def modules(*arguments):
        done = subprocess.run([sys.executable, "-c", script, "fingerprint", *arguments], capture_output=True, text=True)
        assert not done.stderr
        return set(json.loads(done.stdout.splitlines()[-1]))

    unused = {"scipy.stats", "sklearn.linear_model", "altair", "airrhouse.warehouse.analyses.distances"}
    assert not unused & modules("plain")
    assert "scipy.stats" in modules("tested", "--group", "arm")
    expected = warehouse.fingerprint("f")["pc1"].tolist()
    for name in ("plain", "tested"):
        stored = query(
            warehouse, f"select pc1 from fingerprints where analysis = '{name}' order by sample_id, replicate"
        )
        assert [pc1 for (pc1,) in stored] == pytest.approx(expected, abs=1e-12)
