"""Folders as pipelines leave them count each clone once."""

import shutil
import tarfile

import pandas as pd
import pytest
from producers import write_as
from support import query, real, row, run, write_table

from airrhouse.errors import RefusedFilesError

BETA = {"v": "TRBV9", "j": "TRBJ1-1", "junction": "TGTGCCTTC", "junction_aa": "CAF", "count": 2}
ALPHA = BETA | {"v": "TRAV6", "j": "TRAJ20", "count": 3}
TOTALS = "select study_id, sample_id, locus, abundance from clone_counts order by all"


def put(producer, clones, path):
    write_as(producer, clones, path.parent).rename(path)


def test_cell_ranger_outs(warehouse, tmp_path):
    outs = tmp_path / "lung" / "P1" / "outs"
    for name in ("filtered_contig_annotations.csv", "all_contig_annotations.csv"):
        put("10x", [BETA], outs / name)
    put("airr", [BETA], outs / "airr_rearrangement.tsv")
    for name in ("clonotypes.csv", "web_summary.html", ".hidden.tsv", "notes.txt"):
        (outs / name).write_text("a,b\n1,2\n")
    warehouse.ingest(tmp_path / "lung")
    assert query(warehouse, TOTALS) == [("lung", "P1", "TRB", 2)]
    assert query(warehouse, "select count(reason) from source_files where status = 'skipped'") == [(6,)]


@pytest.mark.parametrize("has_whole", [True, False])
def test_mixcr_chains(warehouse, tmp_path, has_whole):
    put("mixcr", [BETA], tmp_path / "s/p.7.clones_TRB.tsv")
    put("mixcr", [ALPHA], tmp_path / "s/p.7.clones_TRA.tsv")
    put("mixcr", [ALPHA, ALPHA | {"v": "TRDV1", "j": "TRDJ1"}], tmp_path / "s/p.7.clones_TRD.tsv")
    if has_whole:
        put("mixcr", [BETA, ALPHA, ALPHA | {"v": "TRDV1", "j": "TRDJ1"}], tmp_path / "s/p.7.clones_ALL.tsv")
    warehouse.ingest("s")
    assert query(warehouse, TOTALS) == [("s", "p.7", "TRA", 3), ("s", "p.7", "TRB", 2), ("s", "p.7", "TRD", 3)]


@pytest.mark.parametrize("form", ["beside", "folder", "zip"])
def test_imgt_archives_and_their_unpacked_copies(warehouse, tmp_path, form):
    archive = real("formats/imgt/changeo_imgt_ig.txz")
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path / "s" / "P1", filter="data")
    if form == "beside":
        shutil.copy(archive, tmp_path / "s" / "P1.txz")
    elif form == "zip":
        shutil.make_archive(tmp_path / "s" / "P1", "zip", tmp_path / "s", "P1")
        shutil.rmtree(tmp_path / "s" / "P1")
    warehouse.ingest("s")
    assert query(
        warehouse, "select study_id, sample_id, count(junction) from rearrangements where is_counted group by all"
    ) == [("s", "P1", 7)]
    assert warehouse.ingest("s")["status"].isin(["unchanged", "skipped"]).all()


def test_barcodes_split_a_pooled_file(warehouse, tmp_path):
    put("10x", [BETA | {"count": 4}], tmp_path / "s/pool.csv")
    (tmp_path / "cells.csv").write_text("barcode,sample_id\nC0-1,a\nC1,a\nC2-1,b\n")
    notes = warehouse.ingest("s", barcodes="cells.csv").notes
    assert query(warehouse, "select sample_id, abundance from clone_counts order by all") == [("a", 2), ("b", 1)]
    assert "Not counted: 1 barcode not in the table." in notes
    (tmp_path / "cells.csv").write_text("barcode,sample_id\nC0-1,a\n,b\n")
    assert "line 3 gives the sample b but no barcode" in run("ingest", "s").stderr


def test_a_dry_run_shows_the_plan_and_writes_nothing(tmp_path):
    put("vdjtools", [BETA], tmp_path / "s/P1.txt")
    result = run("ingest", "s", "--dry-run")
    assert result.stdout.splitlines()[2].split()[:5] == ["P1.txt", "vdjtools", "s", "P1", "TRB"]
    assert [path.name for path in tmp_path.iterdir()] == ["s"]


def test_two_files_that_claim_one_sample_are_both_refused(warehouse, tmp_path):
    write_table(tmp_path / "s/P1.tsv", [row()])
    write_table(tmp_path / "s/P1.csv", [row(count=2)])
    assert run("ingest", "s").stderr.count("both claim the sample s/P1") == 2
    assert query(warehouse, TOTALS) == []


def test_a_dataframe_is_a_sample(warehouse):
    frame = pd.DataFrame([row(count=2.0), row("CAF", 3.0), row(None, None)])
    warehouse.ingest(frame, study="s", sample="a/1")
    assert list(warehouse.ingest(frame, study="s", sample="a/1")["status"]) == ["unchanged"]
    with pytest.raises(RefusedFilesError, match="identical"):
        warehouse.ingest(frame, study="s", sample="b")
    with pytest.raises(RefusedFilesError, match="already stored"):
        warehouse.ingest(frame[:1], study="s", sample="a/1")
    assert query(warehouse, TOTALS) == [("s", "a/1", "TRB", 5)]
    warehouse.ingest(frame[:1], study="s", sample="a/1", replace=True)
    assert query(warehouse, TOTALS) == [("s", "a/1", "TRB", 2)]
    assert query(warehouse, "from source_files where status = 'refused'") == []


def test_renamed_outputs_and_working_folders_count_once(warehouse, tmp_path):
    read = ["P1.filtered_contig_annotations.csv", "filtered_contig_annotations_P2.csv"]
    read += ["P3/outs/filtered_contig_annotations.csv", "P4/clones_TRB.tsv"]
    repeats = [name.replace("filtered", "all") for name in read[:2]] + ["P3/SC_MULTI_CS/all_contig_annotations.csv"]
    for count, name in enumerate(read + repeats, 1):
        write_table(tmp_path / "s" / name, [row(count=count)])
    write_table(tmp_path / "s/P4/clones_TRA.tsv", [row(count=9, v="TRAV1-1", j="TRAJ20")])
    warehouse.ingest("s")
    assert query(warehouse, "select list(abundance order by abundance) from clones") == [([1, 2, 3, 4, 9],)]
    assert query(warehouse, "select distinct study_id, sample_id from clones where abundance > 3") == [("s", "P4")]
