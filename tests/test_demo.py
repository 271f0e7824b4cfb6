"""The demo finds what was planted, and harms nothing."""

import shlex
from pathlib import Path

import pytest
from support import query, run

from airrhouse.terminal import demo
from airrhouse.warehouse import Warehouse


def test_studies_separate_before_correction_and_groups_after_it(demo_warehouse):
    points = "select * from fingerprints join samples using (study_id, sample_id) where analysis = 'corrected'"
    found = Warehouse(demo_warehouse).sql(points)

    def explained(score, factor):
        return found.groupby(factor)[score].transform("mean").var() / found[score].var()

    assert explained("raw_pc1", "study_id") > 0.8 > 0.05 > explained("raw_pc1", "group")
    assert explained("pc1", "group") > 0.7 > 0.05 > explained("pc1", "study_id")


def test_the_meta_analysis_finds_the_planted_genes_in_both_formats(demo_warehouse):
    warehouse, planted = Warehouse(demo_warehouse), ["IGHV1-3", "IGHV2-5", "IGHV6-1"]
    raised = "select feature from meta_effects where feature_set = 'v_usage' and q_value < 0.05 and estimate > 0"
    assert sorted(gene for (gene,) in query(warehouse, raised)) == planted
    printed = demo_warehouse.with_suffix(".txt").read_text().splitlines()
    assert sorted(line.split()[1] for line in printed if line.startswith("v_usage")) == planted
    assert query(warehouse, "select distinct format from source_files where status = 'loaded' order by 1") == [
        ("airr",),
        ("imgt",),
    ]


def test_it_ends_with_a_report_and_three_queries_that_work(demo_warehouse):
    assert "IGHV6-1" in (demo_warehouse.parent / "airrhouse-demo" / "report.html").read_text()
    suggestions = demo_warehouse.with_suffix(".txt").read_text().partition("Three queries to try:\n")[2].splitlines()
    results = [run(*shlex.split(line)[1:], "--format", "csv") for line in suggestions]
    assert [(each.exit_code, len(each.stdout.splitlines()) - 1) for each in results] == [(0, 188), (0, 10), (0, 6)]


@pytest.mark.parametrize("arguments", [["demo", "--db", "mine.duckdb"], ["--db", "mine.duckdb", "demo"]])
def test_an_existing_file_is_refused(arguments):
    Path("mine.duckdb").write_text("mine")
    refused = run(*arguments)
    assert (refused.exit_code, "never touches an existing file" in refused.stderr) == (1, True)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"mine.duckdb": "mine"}


def test_each_run_has_a_new_folder_whatever_the_usual_warehouse(warehouse, monkeypatch):
    monkeypatch.setenv("AIRRHOUSE_DB", str(warehouse.path))
    # One small study is enough to see where things are written.
    monkeypatch.setattr(demo, "write_demo_cohort", lambda folder: warehouse.simulate(folder, subjects=1, depth=20))
    monkeypatch.setattr(demo, "_story", lambda folder, whole=demo._story: whole(folder)[:1])
    before = warehouse.path.read_bytes()
    Path("airrhouse-demo").mkdir()
    assert run("demo").exit_code == 0
    assert query(Warehouse("airrhouse-demo-2/demo.duckdb"), "select count(*) from samples") == [(1,)]
    assert (warehouse.path.read_bytes(), list(Path("airrhouse-demo").iterdir())) == (before, [])
