"""A scheduled run loads what is new, and neither loses nor doubles anything."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from support import COMMAND, query, row, run, write_table

from airrhouse.errors import RefusedFilesError
from airrhouse.loaders import streams
from airrhouse.warehouse.ingest import reading
from airrhouse.warehouse.ingest import run as ingest_run

pytestmark = pytest.mark.threaded

TOTALS = "select sample_id, abundance from clone_counts order by all"


@pytest.fixture
def put(tmp_path, warehouse):
    return lambda name, count, **more: write_table(tmp_path / name, [row(count=count, **more)])


def test_a_second_run_reads_nothing_and_writes_nothing(warehouse, put, tmp_path, monkeypatch):
    put("s/a.tsv", 1)
    warehouse.ingest("s", species="human", keep="all")
    (tmp_path / "s/notes.txt").write_text("not a table\n")
    warehouse.ingest("s")
    before = warehouse.path.stat()
    monkeypatch.setattr(streams, "Stream", None)
    assert list(warehouse.ingest("s")["status"]) == ["unchanged", "skipped"]
    assert (warehouse.path.stat().st_ino, warehouse.path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_options_persist_and_new_ones_reload(warehouse, put):
    put("s/a.tsv", 1, copies=5)
    warehouse.ingest("s")
    warehouse.ingest("s", count_column="copies")
    assert query(warehouse, TOTALS) == [("a", 5)]
    put("s/a.tsv", 1, copies=6)
    warehouse.ingest("s")
    assert query(warehouse, TOTALS) == [("a", 6)]


def test_a_copy_is_refused_unless_a_sheet_lists_both(warehouse, put, tmp_path):
    warehouse.ingest(put("s/a.tsv", 1))
    put("s/b.tsv", 1)
    assert "(1 new, 0 as before)" in run("ingest", "s").stdout
    result = run("ingest", "s")
    assert "(0 new, 1 as before)" in result.stdout
    assert f"identical to {tmp_path}/s/a.tsv" in result.stderr
    assert run("ingest", "s", "--exclude", "b.*").exit_code == 0
    (tmp_path / "s/samples.tsv").write_text("file\na.tsv\nb.tsv\n")
    warehouse.ingest("s")
    assert query(warehouse, TOTALS) == [("a", 1), ("b", 1)]


def test_other_content_from_another_path_needs_replace(warehouse, put):
    warehouse.ingest(old := put("s/a.tsv", 1))
    old.unlink()
    put("s/a.csv", 2)
    with pytest.raises(RefusedFilesError, match="--replace"):
        warehouse.ingest("s")
    assert query(warehouse, TOTALS) == [("a", 1)]
    warehouse.ingest("s", replace=True)
    assert query(warehouse, TOTALS) == [("a", 2)]


def test_a_sheet_adds_a_top_up(warehouse, put, tmp_path):
    warehouse.ingest(put("s/a.tsv", 1))
    put("s/a_more.tsv", 2)
    (tmp_path / "s/samples.tsv").write_text("file\tsample_id\na.tsv\ta\na_more.tsv\ta\n")
    assert list(warehouse.ingest("s")["status"]) == ["unchanged", "loaded"]
    assert query(warehouse, "select sample_id, abundance from clones") == [("a", 3)]
    put("s/a_more.tsv", 2, umi_count=1)
    with pytest.raises(RefusedFilesError, match="it counts umis"):
        warehouse.ingest("s")


def test_paths_give_ids_and_metadata(warehouse, put):
    put("in/flu/r1/S1.tsv", 1), put("in/flu/r2/S1.tsv", 2)
    pattern = "{study_id}/{run_id}/{sample_id}.tsv"
    assert "--sample-template" in run("ingest", "in", "--path-pattern", pattern).stderr
    warehouse.ingest("in", path_pattern=pattern, sample_template="{run_id}_{sample_id}")
    assert query(warehouse, "select study_id, sample_id, run_id from samples order by all") == [
        ("flu", "r1_S1", "r1"),
        ("flu", "r2_S1", "r2"),
    ]


def test_unsettled_and_unready_files_wait(warehouse, put, tmp_path):
    path = put("in/r1/a.tsv", 1)
    assert list(warehouse.ingest("in", settle=600)["status"]) == ["waiting"]
    os.utime(path, (0, 0))
    assert list(warehouse.ingest("in", settle=600, ready_file="DONE")["status"]) == ["waiting"]
    (tmp_path / "in/r1/DONE").touch()
    warehouse.ingest("in", settle=600, ready_file="DONE")
    assert query(warehouse, TOTALS) == [("a", 1)]


def test_a_file_that_changes_while_it_is_read_waits(warehouse, put, monkeypatch):
    warehouse.ingest(put("s/a.tsv", 1))
    put("s/a.tsv", 20)
    with monkeypatch.context() as patch:
        patch.setattr(reading.LoadSink, "close", lambda sink: put("s/a.tsv", 300))
        assert list(warehouse.ingest("s")["status"]) == ["waiting"]
    assert query(warehouse, TOTALS) == [("a", 1)]
    warehouse.ingest("s")
    assert query(warehouse, TOTALS) == [("a", 300)]


def test_a_long_load_publishes_as_it_goes(warehouse, put, monkeypatch):
    monkeypatch.setattr(ingest_run, "PUBLISH_EVERY_SECONDS", 0)
    monkeypatch.setattr(ingest_run, "_COPIED_BYTES_PER_SECOND", float("inf"))
    paths, seen = [put(f"s/{name}.tsv", count) for count, name in enumerate("abc", 1)], []
    warehouse.run_ingest(
        paths, ingest_run.IngestOptions(), lambda *progress: seen.append(len(query(warehouse, TOTALS)))
    )
    assert seen == [0, 1, 2]
    assert query(warehouse, "select files_loaded from ingest_runs order by run_id desc limit 1") == [(3,)]


def test_json_and_quiet(warehouse, put, tmp_path):
    write_table(tmp_path / "s/a.tsv", [row(), row(productive="F")])
    summary = json.loads(run("ingest", "s", "--json").stdout)
    assert [summary[name] for name in ("files_loaded", "rows_read", "not_counted")] == [1, 2, {"not productive": 1}]
    put("s/b.tsv", 2)
    assert run("ingest", "s", "--quiet").output == ""


def test_watch_loads_new_files_and_stops_on_sigterm(warehouse, put, tmp_path):
    written = put("s/fresh.tsv", 1).stat().st_mtime
    arguments = ["ingest", "s", "--watch", "--interval", "0.05"]
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as watcher:
        try:
            os.utime(put("old.tsv", 2), (0, 0))
            shutil.move("old.tsv", "s")
            while watcher.poll() is None and ("old", 2) not in query(warehouse, TOTALS):
                time.sleep(0.1)
        finally:
            watcher.send_signal(signal.SIGTERM)
        messages = watcher.stderr.read()
    assert watcher.returncode == 0, messages
    # On a very slow machine the fresh file has settled too.
    assert query(warehouse, TOTALS) == [("old", 2)] or time.time() - written >= 30
    assert "\x1b" not in messages


def test_a_watcher_refreshes_what_another_command_made_stale(warehouse, put, tmp_path, monkeypatch):
    put("s/a.tsv", 5)

    def poll_twice(job, interval):
        job()
        warehouse.profile("p")
        warehouse.annotate(write_table(tmp_path / "ages.tsv", [{"sample_id": "a", "age": 9}]))
        assert query(warehouse, "select is_stale from analyses") == [(True,)]
        job()

    monkeypatch.setattr("airrhouse.cli.repeat_until_stopped", poll_twice)
    assert run("ingest", "s", "--watch", "--settle", "0", "--refresh").exit_code == 0
    assert query(warehouse, "select is_stale from analyses") == [(False,)]


def test_a_refused_file_that_is_deleted_stays_on_record_but_needs_no_attention(warehouse, put):
    put("s/a.tsv", 1)
    warehouse.ingest("s")
    broken = [put("s/a.tsv", -1), put("s/b.tsv", -2)]
    assert run("ingest", "s").exit_code == 1
    for path in broken:
        path.unlink()
    assert run("ingest", "s").exit_code == 0
    found = query(warehouse, "select status, reason like 'it is gone%line 2%' from source_files order by path")
    assert found == [("loaded", None), ("skipped", True)]
    assert query(warehouse, TOTALS) == [("a", 1)]
