"""annotate, rename, remove, check and refresh."""

import duckdb
import pytest
from support import query, row, run, write_table
from typer.testing import CliRunner

from airrhouse.cli import app

STALE = "select analysis from analyses where is_stale order by all"


@pytest.fixture
def study(warehouse, tmp_path):
    for number, name in enumerate("abc", 1):
        write_table(
            tmp_path / f"s/{name}.tsv", [row("CA" + "G" * at, v="TRBV9" if at < number else "TRBV2") for at in range(5)]
        )
    (tmp_path / "s/samples.tsv").write_text("sample_id\tage\tarm\na\t1\tx\nb\t2\tx\nc\t3\ty\n")
    warehouse.ingest("s")
    return tmp_path / "s"


def test_an_annotation_stands_until_the_sheet_says_something_new(warehouse, study, tmp_path):
    (tmp_path / "fix.csv").write_text("sample_id,age,arm\na,10,\nb,,NA\n")
    assert run("annotate", "fix.csv").exit_code == 0
    warehouse.ingest(study)
    assert query(warehouse, "select age, arm from samples order by sample_id") == [(10, "x"), (2, None), (3, "y")]
    (study / "samples.tsv").write_text("sample_id\tage\tarm\na\t11\tx\nb\t2\tx\nc\t3\ty\n")
    warehouse.ingest(study)
    assert query(warehouse, "select age, arm from samples order by sample_id") == [(11, "x"), (2, None), (3, "y")]


def test_annotate_applies_every_row_or_none(warehouse, study, tmp_path):
    (tmp_path / "fix.csv").write_text("sample_id,age\na,10\nbb,20\n")
    assert 'line 3: There is no sample "bb"; the nearest is "b"' in run("annotate", "fix.csv").stderr
    assert query(warehouse, "select max(age) from samples") == [(3,)]


def test_renames_reach_results_and_later_files(warehouse, study):
    warehouse.fingerprint("f")
    warehouse.rename(sample="a", to="it's")
    warehouse.rename(study="s", to="t")
    write_table(study / "a.tsv", [row(count=9)]), write_table(study / "d.tsv", [row(count=4)])
    warehouse.ingest(study)
    assert query(warehouse, "select study_id, sample_id, age from samples order by all") == [
        ("t", "b", 2),
        ("t", "c", 3),
        ("t", "d", None),
        ("t", "it's", 1),
    ]
    assert query(warehouse, "select abundance from clone_counts where sample_id = 'it''s'") == [(9,)]
    assert query(warehouse, "select distinct sample_id from fingerprints where study_id = 't' order by 1") == [
        ("b",),
        ("c",),
        ("it's",),
    ]
    assert "already a sample t/c" in run("rename", "--sample", "b", "--to", "c").stderr
    assert warehouse.check().empty


def test_a_rename_does_not_split_a_subject(warehouse, study, tmp_path):
    (tmp_path / "fix.csv").write_text("sample_id,subject_id\nb,a\n")
    warehouse.annotate("fix.csv")
    warehouse.rename(sample="a", to="z")
    assert query(warehouse, "select subject_count from studies") == [(2,)]


def test_remove_asks_first_and_the_next_run_does_not_undo_it(warehouse, study):
    warehouse.fingerprint("f")
    assert run("remove", "--sample", "a").exit_code == 1
    assert query(warehouse, "select sample_count from studies") == [(3,)]
    assert CliRunner().invoke(app, ["remove", "--where", "age = 1"], input="y\n").exit_code == 0
    warehouse.ingest(study)
    for relation in ("samples", "rearrangements", "diversity_profiles", "fingerprints"):
        assert query(warehouse, f"select distinct sample_id from {relation} order by 1") == [("b",), ("c",)]
    assert query(warehouse, STALE) == [("f",)]
    assert warehouse.check().empty
    assert run("remove", "--study", "s", "--yes").exit_code == 0
    assert query(warehouse, "from stored_rows") == query(warehouse, "from fingerprint_loadings") == []
    warehouse.ingest(study, restore=True)
    assert query(warehouse, "select sum(age) from samples") == [(6,)]


@pytest.mark.long
def test_only_analyses_that_a_change_touches_go_stale(warehouse, study, tmp_path):
    warehouse.fingerprint("all")
    warehouse.fingerprint("x", where="arm = 'x'", seed=5)
    write_table(study / "c.tsv", [row("CA" + "S" * at) for at in range(5)])
    warehouse.ingest(study)
    assert query(warehouse, STALE) == [("all",)]
    (tmp_path / "fix.csv").write_text("sample_id,arm\nc,x\n")
    warehouse.annotate("fix.csv")
    assert query(warehouse, STALE) == [("all",), ("x",)]
    assert run("ingest", study, "--refresh").exit_code == 0
    assert query(warehouse, "select sample_count, seed, is_stale from analyses where analysis = 'x'") == [(3, 5, False)]
    warehouse.remove(sample=["a", "b"])
    result = run("refresh")
    assert (result.exit_code, result.stderr.count("stays stale")) == (1, 2)


@pytest.mark.parametrize(
    ("damage", "message", "can_repair"),
    [
        ("update vj_summaries set clone_count = 9", "vj_summaries differ", True),
        ("update diversity_profiles set diversity = 2 where alpha = 1", "diversity_profiles differ", True),
        ("delete from plain_rows where source_row = 2", "5 rows were read, but 4 are stored", False),
        ("delete from load_samples", "15 rows have lost their file", False),
    ],
)
def test_check_finds_damage(warehouse, study, damage, message, can_repair):
    assert run("check").exit_code == 0
    with duckdb.connect(warehouse.path) as db:
        db.execute(damage)
    result = run("check")
    assert (result.exit_code, message in result.stdout) == (1, True), result.stdout
    assert warehouse.check(repair=True).empty == can_repair
