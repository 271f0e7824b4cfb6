"""`export`: tables that keep their text, and samples that other tools and `ingest` can read."""

import csv
import datetime
import shutil

import airr
import openpyxl
import pandas as pd
import pytest
from support import query, real, row, run, write_table

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.query import spreadsheet

TEXTS = ["-1h", "+7d", "=x", "@a", "007", "1e5", "{=1+1}", "<r>x</r>", "mailto:a"]
TEXT_QUERY = f"""select unnest({TEXTS}) as "=text" """
CLONES = "select study_id, sample_id, locus, v_gene, j_gene, junction_aa, abundance from clones order by all"


@pytest.fixture
def lab(built_once, tmp_path):
    def build(new):
        folder = new.path.parent / "export" / "flu"
        cell = {"cell_id": "A-1", "duplicate_count": 40, "umi_count": 4}
        samples = {
            "-1h": [row("CASSF", 3), row("CASSF", 2), row("CAWF", 1, v="TRBV6"), row("CAYF", productive="F")],
            "../=x": [row("CASSF", 7, v="TRBV12-3*01,TRBV12-4*01"), row("CATF", 0)],
            "no genes": [row(), row("CAWF", v="", j="", locus="TRB"), row("CAYF", v="", j="")],
            "cells": [row(**cell), row("CAVF", v="TRAV1-2", j="TRAJ33", **cell), row(**cell | {"cell_id": "B-1"})],
        }
        for at, rows in enumerate(samples.values()):
            write_table(folder / f"{at}.tsv", rows)
        sheet = [{"file": at, "sample_id": name, "subject_id": "P1", "age": 9 + at} for at, name in enumerate(samples)]
        write_table(folder / "samples.tsv", sheet)
        new.ingest(folder, species="human")

    return Warehouse(shutil.copy(built_once("export", build), tmp_path / "airrhouse.duckdb"))


def validate(folder):
    tables = list(folder.rglob("*.airr.tsv"))
    assert tables
    assert all(airr.validate_rearrangement(str(table), debug=True) for table in tables)
    for study in {table.parent for table in tables}:
        assert airr.validate_airr(airr.read_airr(str(study / "metadata.json")), debug=True)


@pytest.mark.parametrize("format", ["airr", "vdjtools"])
def test_samples_load_back_to_the_same_clones_and_metadata(lab, warehouse_beside, tmp_path, format):
    files = lab.export(format=format, output="out")
    assert all((tmp_path / path).resolve().is_relative_to(tmp_path / "out") for path in files["path"])
    if format == "airr":
        validate(tmp_path / "out")
    warehouse_beside.ingest("out")
    described = (
        "select sample_id, subject_id, age, count_unit from samples join clone_counts using (sample_id) order by all"
    )
    for each in (CLONES, described):
        assert query(warehouse_beside, each) == query(lab, each)


@pytest.fixture
def warehouse_beside(empty_warehouse, tmp_path):
    return Warehouse(shutil.copy(empty_warehouse, tmp_path / "beside.duckdb"))


def test_a_real_file_of_each_format_is_exported_as_valid_airr(warehouse, warehouse_beside, tmp_path):
    with real("expected.tsv").open() as file:
        listed = sorted(csv.DictReader(file, delimiter="\t"), key=lambda each: -int(each["rows"]))
    smallest = {each["path"].split("/")[1]: each["path"] for each in listed if int(each["junctions"]) > 20}
    warehouse.ingest([real(path) for kind, path in smallest.items() if (real("formats") / kind).is_dir()])
    warehouse.export(format="airr", output="out")
    validate(tmp_path / "out")
    warehouse_beside.ingest("out")
    assert len(warehouse.status()) >= 7
    assert query(warehouse_beside, CLONES) == query(warehouse, CLONES)


def test_kept_columns_do_not_make_an_airr_file_pass_for_their_format(warehouse, warehouse_beside, tmp_path):
    chains = {"_heavy": row("CARW", v="IGHV1-2", j="IGHJ4"), "_light": row("CQQF", v="IGKV1-5", j="IGKJ1")}
    cell = {name + ending: text for ending, chain in chains.items() for name, text in chain.items()}
    warehouse.ingest(write_table(tmp_path / "oas" / "paired.tsv", [cell]), keep="all")
    warehouse.export(format="airr", output="out")
    warehouse_beside.ingest("out")
    assert [each[2:] for each in query(warehouse_beside, CLONES)] == [
        ("IGH", "IGHV1-2", "IGHJ4", "CARW", 1),
        ("IGK", "IGKV1-5", "IGKJ1", "CQQF", 1),
    ]


def test_where_selects_the_samples_of_a_relation(lab):
    lab.export("clones", where="age = 9", output="out.parquet")
    assert sorted(pd.read_parquet("out.parquet")["abundance"]) == [1, 5]
    assert lab.export(format="vdjtools", where="age = 9", output="out")["sample_id"].tolist() == ["-1h"]


def test_a_query_with_a_star_in_it_replaces_its_earlier_result(lab, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    lab.export("select '*' as mark", output="out.csv")
    assert (tmp_path / "out.csv").read_text() == "mark\n*\n"


def test_a_mistaken_export_names_its_cause(lab):
    for source, options, cause in [
        ("clones", {"where": "locus = 'TRB'"}, '--where.*"locus" not found'),
        ("clones;", {"where": "group = 1"}, "needs double quotes"),
        ("clones", {"output": "absent/out.parquet"}, "Cannot write absent/out.parquet"),
        (pd.DataFrame(), {}, "not a DataFrame"),
    ]:
        with pytest.raises(AirrhouseError, match=cause):
            lab.export(source, **{"output": "out.csv"} | options)


def test_text_stays_text_in_a_spreadsheet(lab):
    lab.export(TEXT_QUERY, output="out.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook("out.xlsx").active]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=text", *TEXTS]]


def test_a_spreadsheet_keeps_types_and_every_digit(lab):
    lab.export("select 3, 0.25::double, true, date '2026-03-01', null, 1234567890123456789, [1]", output="out.xlsx")
    _, values = openpyxl.load_workbook("out.xlsx").active.values
    assert values == (3, 0.25, True, datetime.datetime(2026, 3, 1), None, "1234567890123456789", "[1]")


def test_csv_is_exact_unless_formulas_are_to_be_escaped(lab, tmp_path):
    assert "write .xlsx" in lab.export(TEXT_QUERY, output="out.csv").notes[1]
    assert (tmp_path / "out.csv").read_text().split() == ["=text", *TEXTS]
    lab.export(TEXT_QUERY, output="out.csv", escape_formulas=True)
    assert (tmp_path / "out.csv").read_text().split()[:6] == ["'=text", "'-1h", "'+7d", "'=x", "'@a", "007"]


def test_a_long_result_continues_on_further_sheets(lab, monkeypatch):
    monkeypatch.setattr(spreadsheet, "ROWS_PER_SHEET", 3)
    lab.export("select * from range(7)", output="out.xlsx")
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="openpyxl").values()
    assert [sheet["range"].tolist() for sheet in sheets] == [[0, 1, 2], [3, 4, 5], [6]]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("select repeat('x', 32768)", "old.xlsx"),
        ("select if(range < 3e5, 1, error('late')) from range(400000)", "old.csv"),
        ("select error('late')", "old.parquet"),
    ],
)
def test_a_result_that_cannot_be_whole_leaves_the_old_file(lab, tmp_path, source, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(AirrhouseError):
        lab.export(source, output=name)
    assert [path.read_text() for path in tmp_path.glob("*old*")] == ["old"]


def test_nothing_overwrites_the_warehouse_or_a_source(warehouse, tmp_path):
    write_table(tmp_path / "runs" / "a.tsv", [row()])
    write_table(tmp_path / "runs" / "refused.tsv", [row(count=-3)])
    write_table(tmp_path / "runs" / "samples.tsv", [{"sample_id": "a"}, {"sample_id": "refused"}])
    write_table(tmp_path / "pooled.tsv", [row(cell_id="A-1")])
    write_table(tmp_path / "barcodes.tsv", [{"barcode": "A-1", "sample_id": "b"}])
    write_table(tmp_path / "wanted.tsv", [{"cdr3": "CASSLF"}])
    assert run("ingest", "runs").exit_code == 1
    warehouse.ingest("pooled.tsv", barcodes="barcodes.tsv")
    (tmp_path / "link.tsv").symlink_to(tmp_path / "runs" / "a.tsv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    sources = ["runs/a.tsv", "runs/refused.tsv", "runs/samples.tsv", "barcodes.tsv", "link.tsv"]
    attempts = [
        *(("export", "clones", "--format", "csv", "--output", name) for name in ["airrhouse.duckdb", *sources]),
        ("sql", "select 1", "--output", "runs/../airrhouse.duckdb"),
        ("export", "from 'wanted.tsv' where false", "--output", "wanted.tsv"),
        ("sql", " -- Who's left?\nfrom 'w*.tsv'", "--output", "wanted.tsv"),
        ("sql", "from read_csv($file)", "--param", "file=./wanted.tsv", "--output", "wanted.tsv"),
        ("search", "--file", "wanted.tsv", "--output", "wanted.tsv"),
        ("export", "--format", "airr", "--output", "runs"),
    ]
    assert [each for each in attempts if run(*each).exit_code != 1] == []
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
