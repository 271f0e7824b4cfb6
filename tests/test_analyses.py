"""What every analysis shares: selection, --rows, --pool, gene groups, names, staleness and refresh."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import query, row, run, write_table
from usage_tables import feature_means, load_usage, people, said

from airrhouse.errors import AirrhouseError, UsageError

LEFT_OUT = "select sample_id, reason from analysis_samples where not is_included order by all"


def load_rows(warehouse, samples, **columns):
    for name, rows in samples.items():
        write_table(Path("s", f"{name}.tsv"), rows)
    pd.DataFrame({"sample_id": list(samples), **columns}).to_csv("s/samples.csv", index=False)
    warehouse.ingest("s")


def heavy(v, c_call, junction_aa="CARDW"):
    return row(junction_aa, 1, v, "IGHJ4", c_call=c_call)


def stale(warehouse):
    return [name for (name,) in query(warehouse, "select analysis from analyses where is_stale order by all")]


@pytest.fixture
def isotypes(warehouse):
    samples = {
        "a": [heavy("IGHV1-2", "IGHG1"), heavy("IGHV1-2", "IGHM"), heavy("IGHV3-7", "IGHM")],
        "b": [heavy("IGHV4-34", "IGHG2"), row(), row("CASSF")],
        "c": [heavy("IGHV1-2", "IGHM")],
    }
    load_rows(warehouse, samples)
    return warehouse


def test_rows_forms_clones_from_the_passing_rows_and_settles_the_locus(isotypes):
    with pytest.raises(AirrhouseError, match=r"IGH \(4 clones\), TRB \(2 clones\). Choose one with --locus"):
        isotypes.fingerprint("f")
    result = isotypes.fingerprint("f", rows="isotype = 'IgG' -- switched")
    assert feature_means(result) == {"IGHV1-2 IGHJ4": 0.5, "IGHV4-34 IGHJ4": 0.5}
    assert "2 of 4 clones pass --rows." in result.notes
    assert query(isotypes, LEFT_OUT) == [("c", "none of its IGH rows that count passes --rows")]


@pytest.mark.parametrize("option", ["rows", "where"])
@pytest.mark.parametrize("sql", ["no_such_column = 1", "true); copy (select 1) to 'out.csv'; select (1"])
def test_a_bad_filter_is_the_users_error_and_writes_nothing(isotypes, option, sql):
    with pytest.raises(AirrhouseError, match=f"Cannot run --{option}"):
        isotypes.fingerprint("f", locus="IGH", **{option: sql})
    assert not Path("out.csv").exists()


def test_a_pool_counts_a_clone_of_two_replicates_once(warehouse):
    samples = {
        "a1": [row(v="TRBV2"), row(v="TRBV9")],
        "a2": [row(v="TRBV2", count=5)],
        "b1": [row(v="TRBV13"), row("CASSF", v="TRBV13")],
    }
    load_rows(warehouse, samples, subject_id=list("aab"), lane=list("xyx"))
    result = warehouse.fingerprint("f", pool="subject_id", features="v_usage")
    assert feature_means(result) == pytest.approx({"TRBV2": 0.5**0.5 / 2, "TRBV9": 0.5**0.5 / 2, "TRBV13": 0.5})
    roster = "select sample_id, pool_sample_id, is_included from analysis_samples order by all"
    assert query(warehouse, roster) == [("a1", "a1", True), ("a2", "a1", True), ("b1", None, True)]
    with pytest.raises(AirrhouseError, match="pooled as s/a1 differ in lane"):
        warehouse.fingerprint("f", pool="subject_id", group="lane")
    with pytest.raises(AirrhouseError, match="different subjects: a, b"):
        warehouse.fingerprint("f", pool="lane")


def test_samples_without_the_main_locus_are_named_and_no_pool_mixes_donors(warehouse):
    deep = [heavy("IGHV1-2", "IGHM", "CAR" + "A" * length) for length in range(30)]
    load_rows(warehouse, {"a": deep, "b": [row()], "c": [row("CASSF")]}, donor_id=list("xyz"), day=0)
    warehouse.profile("p")
    assert query(warehouse, "select sample_id from analysis_samples where not is_included order by 1") == [
        ("b",),
        ("c",),
    ]
    with pytest.raises(AirrhouseError, match="different donors: y, z"):
        warehouse.profile("p", locus="TRB", pool="day")


def test_rows_and_pool_work_together(warehouse):
    samples = {
        "a1": [heavy("IGHV1-2", "IGHG1"), heavy("IGHV3-7", "IGHM")],
        "a2": [heavy("IGHV1-2", "IGHG1", "CARGGW"), heavy("IGHV1-2", "IGHG1")],
        "b1": [heavy("IGHV4-34", "IGHG1"), heavy("IGHV4-34", "IGHG1", "CAKDW"), heavy("IGHV3-7", "IGHM", "CW")],
    }
    load_rows(warehouse, samples, subject_id=list("aab"))
    result = warehouse.fingerprint("f", pool="subject_id", rows="isotype = 'IgG'", features="cdr3_length")
    assert feature_means(result) == pytest.approx({"length 3": (0.5**0.5 + 1) / 2, "length 4": 0.5**0.5 / 2})


def test_pooled_count_tables_are_added_up_within_a_study(warehouse):
    load_usage(warehouse, [[30, 20], [6, 44]], "one", subject_id="p")
    load_usage(warehouse, [[64, 36]], "two", subject_id="p")
    result = warehouse.fingerprint("f", pool="subject_id")
    assert list(feature_means(result).values()) == pytest.approx([0.7, 0.7])
    assert "counts twice" in said(result)


def test_identical_samples_count_once_or_not_at_all(warehouse):
    counts = people(5)[[0, 0, 1, 2, 3, 4]]
    load_usage(warehouse, counts, arm=list("xyxxyy"), sex=list("ffmfmf"))
    warehouse.fingerprint("f", group="sex")
    assert query(warehouse, LEFT_OUT) == [("S01", "it is identical to s/S00, which is counted once")]
    warehouse.fingerprint("f", group="arm")
    reason = "s/S00 and s/S01 are identical but labelled differently"
    assert query(warehouse, LEFT_OUT) == [("S00", reason), ("S01", reason)]


@pytest.fixture
def twins(warehouse):
    genes = ["TRBV12-3", "TRBV12-4", "TRBV12-5", "TRBV6-5", "TRBV6-6"]
    load_usage(warehouse, [[6, 0, 1, 2, 1], [0, 6, 2, 1, 1]], pairs=[(gene, "TRBJ2-7") for gene in genes])
    return warehouse


def v_features(warehouse, name="f", **options):
    return sorted(feature_means(warehouse.fingerprint(name, features="v_usage", **options)))


def test_genes_are_grouped_by_default(twins):
    assert v_features(twins) == ["TRBV12-3+TRBV12-4", "TRBV12-5", "TRBV6-5", "TRBV6-6"]
    assert len(v_features(twins, genes="exact")) == 5
    families = twins.fingerprint("f", genes="family")
    assert feature_means(families) == pytest.approx(
        {"TRBV12 TRBJ2": (0.7**0.5 + 0.8**0.5) / 2, "TRBV6 TRBJ2": (0.3**0.5 + 0.2**0.5) / 2}
    )


@pytest.mark.long
def test_added_groups_join_others_outdate_only_their_users_and_can_be_undone(twins):
    before = v_features(twins, "grouped")
    v_features(twins, "exact", genes="exact")
    twins.group_genes(["IGHV1-2", "IGHV1-3"])
    assert stale(twins) == []
    assert "Stale analyses: 1" in run("group-genes", "trbv12-4*01", "TCRBV12-05").stdout
    assert stale(twins) == ["grouped"]
    assert v_features(twins) == ["TRBV12-3+TRBV12-4+TRBV12-5", "TRBV6-5", "TRBV6-6"]
    assert "TRBV12-4+TRBV12-5" in run("group-genes").stdout
    assert "already" in said(twins.group_genes("TRBV12-5+TRBV12-4"))
    twins.group_genes("TRBV12-5", remove=True)
    assert v_features(twins) == before


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["TRBV6-5"], 2, "two or more"),
        (["TRBV6-5", "TRBJ2-7"], 2, "of one locus"),
        (["TRBV6-5", "TRBV6"], 1, "is a family"),
        (["TRBV6-5", "TRBV6-66"], 1, 'the nearest is "TRBV6-6"'),
        (["TRBV12-3", "--remove"], 1, "Built-in groups stay"),
    ],
)
def test_a_group_that_cannot_be_meant_is_refused(twins, arguments, code, message):
    refused = run("group-genes", *arguments)
    assert (refused.exit_code, message in refused.stderr) == (code, True)
    assert query(twins, "select count(*) from added_gene_groups") == [(0,)]


def test_species_are_never_mixed(twins):
    load_usage(twins, [[5, 5]], "mice", pairs=[("TRBV1", "TRBJ2-7"), ("TRBV2", "TRBJ2-7")], species="mouse")
    with pytest.raises(AirrhouseError, match="human and mouse"):
        twins.fingerprint("f")
    with pytest.raises(AirrhouseError, match="--species"):
        twins.group_genes(["TRBV6-5", "TRBV6-6"])


def test_a_name_is_replaced_whole_by_its_own_kind_or_not_at_all(warehouse):
    load_usage(warehouse, people(4), arm=list("xxyy"), day=range(4), subject_id=list("aabc"))
    warehouse.fingerprint("f", group="arm")
    warehouse.fingerprint("f", replicates=2)
    counts = (
        "select (select count(*) from fingerprints), (select count(*) from fingerprint_tests), count(*) from analyses"
    )
    assert query(warehouse, counts) == [(8, 0, 1)]
    with pytest.raises(AirrhouseError, match="a trajectory cannot replace it"):
        warehouse.trajectory("f", time="day")
    with pytest.raises(AirrhouseError, match='no column "amr"; the nearest is "arm"'):
        warehouse.fingerprint("f", group="amr")
    with pytest.raises(UsageError):
        warehouse.fingerprint(" ")
    assert query(warehouse, counts) == [(8, 0, 1)]


@pytest.fixture
def analysed(warehouse):
    samples = {
        name: [row(v=v), row("CASSF")] for name, v in zip("abcd", ("TRBV2", "TRBV9", "TRBV13", "TRBV14"), strict=True)
    }
    load_rows(warehouse, samples, age=[20, 30, 40, 70])
    warehouse.fingerprint("all")
    warehouse.fingerprint("young", where="age < 50", seed=3, replicates=2, genes="exact")
    return warehouse


def annotate(warehouse, sample, **values):
    warehouse.annotate(write_table(Path("sheet.tsv"), [{"sample_id": sample, **values}]))


def rewrite(warehouse, sample):
    write_table(Path("s", f"{sample}.tsv"), [row(v="TRBV19"), row("CASSF")])
    warehouse.ingest("s")


CHANGES = {
    "nothing new": (lambda each: each.ingest("s"), []),
    "the same value": (lambda each: annotate(each, "a", age=20), []),
    "rows of a member": (lambda each: rewrite(each, "a"), ["all", "young"]),
    "rows of another": (lambda each: rewrite(each, "d"), ["all"]),
    "metadata of a member": (lambda each: annotate(each, "a", sex="f"), ["all", "young"]),
    "metadata of another": (lambda each: annotate(each, "d", age=71), ["all"]),
    "a sample joins the selection": (lambda each: annotate(each, "d", age=41), ["all", "young"]),
    "a new sample outside it": (lambda each: each.ingest(write_table(Path("t/e.tsv"), [row(), row("CAF")])), ["all"]),
    "a member is removed": (lambda each: each.remove(sample="b"), ["all", "young"]),
    "a member is renamed": (lambda each: each.rename(sample="b", to="z"), ["all", "young"]),
}


@pytest.mark.parametrize(("change", "expected"), CHANGES.values(), ids=CHANGES)
@pytest.mark.long
def test_a_change_makes_stale_just_the_analyses_that_it_touches(analysed, change, expected):
    change(analysed)
    assert stale(analysed) == expected


def test_refresh_reruns_with_the_stored_parameters(analysed):
    parameters = "select parameters from analyses where analysis = 'young'"
    before = query(analysed, parameters)
    annotate(analysed, "d", age=41)
    assert run("refresh").exit_code == 0
    assert (stale(analysed), query(analysed, parameters)) == ([], before)
    assert json.loads(before[0][0])["seed"] == 3
    refreshed = query(analysed, "select pc1 from fingerprints where analysis = 'young' order by sample_id, replicate")
    anew = analysed.fingerprint("anew", seed=3, replicates=2, genes="exact")
    assert [pc1 for (pc1,) in refreshed] == anew["pc1"].tolist()
    assert run("refresh").stdout == "No analysis is stale.\n"


def test_an_analysis_that_cannot_be_refreshed_stays_stale_and_the_others_go_on(analysed):
    pd.DataFrame({"sample_id": list("abcd"), "age": [20, 60, 61, 70]}).to_csv("s/samples.csv", index=False)
    done = run("ingest", "s", "--refresh")
    assert (done.exit_code, "Cannot refresh young" in done.stderr) == (1, True)
    assert stale(analysed) == ["young"]
    assert query(analysed, "select count(*) from fingerprints where analysis = 'young'") == [(6,)]
