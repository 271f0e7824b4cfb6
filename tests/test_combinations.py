"""Features of scheduled ingestion in combination. Each file has its own count, so a total names its files."""

import os
import shutil
import time
from pathlib import Path

import duckdb
import pytest
from support import query, row, run, write_table

from airrhouse.warehouse.options.ingest import IngestOptions

PATTERN = "{study_id}/{run_id}/{sample_id}.tsv"
ALPHA = {"v": "TRAV1-2*01", "j": "TRAJ33*01"}


def put(name, count, **more):
    return write_table(Path(name), [row(count=count, **more)])


def sheet(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")


def totals(warehouse):
    """Return each sample's abundance, once its summaries and its rows agree on it."""
    sums = "select study_id || '/' || sample_id, sum(abundance) from {} group by all"
    found = dict(query(warehouse, sums.format("clone_counts")))
    assert found == dict(query(warehouse, sums.format("clones")))
    return found


@pytest.mark.parametrize("is_at_once", [True, pytest.param(False, marks=pytest.mark.long)])
def test_a_top_up_follows_a_renamed_sample_whose_folder_moved(warehouse, is_at_once):
    warehouse.ingest(put("s/a.tsv", 1))
    warehouse.rename(sample="a", to="z")
    shutil.move("s", "t")
    if not is_at_once:
        warehouse.ingest("t")
    put("t/more.tsv", 20)
    sheet("t/samples.csv", "file,sample_id", "a.tsv,a", "more.tsv,a")
    warehouse.ingest("t")
    assert totals(warehouse) == {"s/z": 21}
    assert warehouse.check().empty


@pytest.mark.long
def test_a_later_chain_joins_a_renamed_sample(warehouse):
    warehouse.ingest(put("s/a.clones_TRB.tsv", 1))
    warehouse.rename(sample="a", to="z")
    put("s/a.clones_TRA.tsv", 20, **ALPHA)
    warehouse.ingest("s")
    assert totals(warehouse) == {"s/z": 21}


@pytest.mark.long
def test_a_chain_that_vanishes_is_not_counted_again_from_its_sibling(warehouse):
    write_table(Path("s/a.clones_TRB.tsv"), [row(count=1), row(count=20, **ALPHA)])
    alpha = put("s/a.clones_TRA.tsv", 20, **ALPHA)
    warehouse.ingest("s")
    assert list(warehouse.ingest("s/a.clones_TRB.tsv")["status"]) == ["unchanged"]
    alpha.unlink()
    warehouse.ingest("s")
    assert totals(warehouse) == {"s/a": 21}


@pytest.mark.long
def test_ids_from_a_sheet_outlast_it_under_a_path_pattern(warehouse):
    put("in/flu/r1/S1.tsv", 1)
    sheet("ids.csv", "file,study_id,sample_id", "S1.tsv,trial,P7")
    warehouse.ingest("in", samples="ids.csv", path_pattern=PATTERN)
    assert warehouse.run_ingest([Path("in")], IngestOptions(path_pattern=PATTERN)).run_id is None
    put("in/flu/r1/S1.tsv", 20)
    warehouse.ingest("in")
    assert totals(warehouse) == {"trial/P7": 20}


@pytest.mark.long
def test_a_sub_folder_is_loaded_under_the_sheet_of_the_folder_loaded_before(warehouse):
    put("s/r1/a.tsv", 1)
    sheet("s/samples.csv", "file,study_id,sample_id", "r1/a.tsv,flu,P7")
    warehouse.ingest("s")
    put("s/r2/b.tsv", 20)
    sheet("s/samples.csv", "file,study_id,sample_id", "r1/a.tsv,flu,P7", "r2/b.tsv,flu,P7", "r3/c.tsv,flu,P8")
    assert list(warehouse.ingest("s/r2")["status"]) == ["loaded"]
    assert totals(warehouse) == {"flu/P7": 21}


@pytest.mark.long
def test_a_folder_that_moved_behind_a_link_is_the_same_folder(warehouse):
    put("s/a.tsv", 1), put("s/b.tsv", 20), put("packed/c.tsv", 300)
    shutil.make_archive("s/run", "zip", "packed")
    warehouse.ingest("s")
    Path("s").rename("bigger_disk")
    Path("s").symlink_to("bigger_disk")
    put("s/a.tsv", 4000)
    warehouse.ingest("s")
    assert totals(warehouse) == {"s/a": 4000, "s/b": 20, "run/c": 300}
    assert query(warehouse, "select status, path like '%/bigger_disk/%' from source_files") == [("loaded", True)] * 3


@pytest.mark.long
def test_a_sheet_corrects_two_swapped_samples(warehouse):
    put("s/a.tsv", 1), put("s/b.tsv", 20)
    warehouse.ingest("s")
    sheet("s/samples.csv", "file,sample_id", "a.tsv,b", "b.tsv,a")
    Path("s/b.tsv").write_text(Path("s/a.tsv").read_text().splitlines()[0] + "\n")
    assert run("ingest", "s").stderr.count("Cannot load") == 2
    assert totals(warehouse) == {"s/a": 1, "s/b": 20}
    put("s/b.tsv", 20)
    warehouse.ingest("s")
    assert totals(warehouse) == {"s/a": 20, "s/b": 1}


def test_files_that_a_sheet_lists_under_different_ids_or_none_never_merge(warehouse):
    warehouse.ingest(put("s/a.tsv", 1))
    warehouse.rename(sample="a", to="b")
    put("s/b.tsv", 20), put("s/r1/S1.tsv", 300), put("s/r2/S1.tsv", 4000)
    sheet("s/samples.csv", "file,sample_id", "a.tsv,a", "b.tsv,b", "r1/S1.tsv,", "r2/S1.tsv,")
    assert run("ingest", "s", "--study", "s").stderr.count("Cannot load") == 3
    assert totals(warehouse) == {"s/b": 1}


@pytest.mark.long
def test_the_files_of_one_sample_change_their_count_column_together_and_back(warehouse):
    put("s/a.tsv", 1, consensus_count=300), put("s/b.tsv", 20, consensus_count=4000)
    sheet("s/samples.csv", "file,sample_id", "a.tsv,x", "b.tsv,x")
    warehouse.ingest("s")
    warehouse.ingest("s", count_column="consensus_count", count_unit="templates")
    assert totals(warehouse) == {"s/x": 4300}
    warehouse.ingest("s", count_column="auto", count_unit="auto")
    assert totals(warehouse) == {"s/x": 21}


@pytest.mark.long
def test_content_that_a_refused_change_leaves_stored_is_not_loaded_twice(warehouse):
    warehouse.ingest(path := put("s/a.tsv", 1))
    shutil.copy(path, "s/b.tsv")
    path.write_text(path.read_text().splitlines()[0] + "\n")
    assert "identical to" in run("ingest", "s").stderr
    assert totals(warehouse) == {"s/a": 1}


@pytest.mark.long
def test_a_pooled_file_whose_samples_were_removed_still_gives_new_ones(warehouse):
    rows = [row(count=count, repertoire_id=name) for name, count in {"a": 1, "b": 20, "c": 300}.items()]
    warehouse.ingest(write_table(Path("s/pool.tsv"), rows[:2]))
    warehouse.remove(study="s")
    warehouse.ingest(write_table(Path("s/pool.tsv"), rows))
    assert totals(warehouse) == {"s/c": 300}
    assert warehouse.check().empty


@pytest.mark.long
def test_a_stored_file_takes_a_new_sample_option(warehouse):
    warehouse.ingest(put("s/a.tsv", 1))
    warehouse.ingest("s/a.tsv", sample="P7")
    warehouse.ingest("s")
    assert totals(warehouse) == {"s/P7": 1}


@pytest.mark.long
def test_a_column_that_the_sheet_gains_outranks_an_earlier_annotation(warehouse):
    put("s/a.tsv", 1), put("s/b.tsv", 20)
    warehouse.ingest("s")
    sheet("fix.csv", "sample_id,age", "a,10", "b,20")
    warehouse.annotate("fix.csv")
    sheet("s/samples.csv", "sample_id,age", "a,11", "b,")
    warehouse.ingest("s")
    assert query(warehouse, "select age from samples order by sample_id") == [(11,), (20,)]


@pytest.mark.long
def test_a_copy_takes_over_once_its_original_is_deleted(warehouse):
    warehouse.ingest(put("s/a.tsv", 1))
    shutil.copytree("s", "new/s")
    assert list(warehouse.ingest("new")["status"]) == ["skipped"]
    shutil.rmtree("s")
    assert list(warehouse.ingest("new")["status"]) == ["moved"]


@pytest.mark.long
def test_an_edited_sheet_reaches_a_renamed_sample_and_not_a_removed_one(warehouse):
    put("s/a.tsv", 1), put("s/b.tsv", 20), put("s/c.tsv", 300)
    warehouse.ingest("s")
    warehouse.rename(sample="a", to="z")
    warehouse.remove(sample="b")
    warehouse.rename(sample="c", to="b")
    sheet("s/samples.csv", "file,sample_id,age", ",z,1", ",b,2", "b.tsv,y,3")
    warehouse.ingest("s")
    assert query(warehouse, "select sample_id, age from samples order by all") == [("b", None), ("z", 1)]


@pytest.mark.long
def test_a_file_dated_in_the_future_settles(warehouse):
    os.utime(put("s/a.tsv", 1), (4e9, 4e9))
    time.sleep(0.02)
    assert list(warehouse.ingest("s", settle=0.01)["status"]) == ["loaded"]


@pytest.fixture
def profiled(warehouse):
    for name, count in {"a": 1, "b": 20}.items():
        write_table(Path(f"s/{name}.tsv"), [row("CA" + "G" * at, count + at) for at in range(5)])
    warehouse.ingest("s")
    return warehouse


def test_an_analysis_stays_stale_when_a_removed_sample_comes_back(profiled):
    profiled.profile("p")
    profiled.remove(sample="a")
    profiled.ingest("s", restore=True)
    assert query(profiled, "select is_stale from analyses") == [(True,)]


@pytest.mark.long
def test_refresh_sees_a_change_to_an_analysts_table_that_where_reads(profiled):
    with duckdb.connect(profiled.path) as db:
        db.execute("create table cohort as select 'a' as id")
    profiled.profile("p", where="sample_id in (select id from cohort)")
    with duckdb.connect(profiled.path) as db:
        db.execute("insert into cohort values ('b')")
    profiled.refresh()
    assert query(profiled, "select sample_count, is_stale from analyses") == [(2, False)]


@pytest.mark.long
def test_an_unchanged_archive_is_opened_again_for_members_that_were_held_back(warehouse):
    put("packed/a.tsv", 1), put("packed/b.tsv", 20)
    shutil.make_archive("s/run", "zip", "packed")
    warehouse.ingest("s")
    put("packed/a.tsv", 300)
    shutil.make_archive("s/run", "zip", "packed")
    warehouse.ingest("s", exclude="a.tsv")
    warehouse.ingest("s")
    assert totals(warehouse) == {"run/a": 300, "run/b": 20}
    put("packed/inner/c.tsv", 4000)
    sheet("packed/inner/samples.csv", "file,count_unit", "c.tsv,litres")
    shutil.make_archive("s/run", "zip", "packed")
    assert [run("ingest", "s").exit_code for _ in range(2)] == [1, 1]


@pytest.mark.long
def test_a_link_to_the_latest_run_takes_over_no_sample(warehouse):
    put("outside/a.tsv", 1), put("s/r2/a.tsv", 20)
    warehouse.ingest("outside")
    for target in ("../outside", "r2"):
        Path("s/latest").unlink(missing_ok=True)
        Path("s/latest").symlink_to(target)
        warehouse.ingest("s")
    assert totals(warehouse) == {"outside/a": 1, "r2/a": 20}


def test_a_template_with_a_stray_brace_is_wrong_usage():
    assert run("ingest", ".", "--sample-template", "{run_id}_{sample_id").exit_code == 2
