"""Sample sheets and AIRR Repertoire metadata."""

import datetime

import openpyxl
import pytest
from support import query, real, row, run, write_table

from airrhouse.loaders.sheets import read_sheet
from airrhouse.warehouse import Warehouse

TYPED = "select sample_id, subject_id, sex, age, dose, drawn from samples order by all"
EXPECTED = [
    ("007", "1e5", "F", 9, 2.5, datetime.date(2020, 3, 25)),
    ("08", "08", "F", 70, None, datetime.date(2020, 4, 1)),
]


@pytest.fixture
def study(tmp_path, warehouse):
    write_table(tmp_path / "s/a.tsv", [row(count=1)])
    write_table(tmp_path / "s/b.tsv", [row(count=2)])
    return tmp_path / "s"


@pytest.mark.parametrize(
    "text",
    [
        "file,sample_id,subject_id,sex,age,dose,drawn\nb.tsv,08,,F,70,NA,2020-04-01\na.tsv,007,1e5,F,9,2.5,2020-03-25\n",
        "\ufeffOur cohort;;\r\n\r\nFile Name;Sample ID;Subject;Sex;Age;Dose;Drawn\r\n"
        "a;007;1e5;F;9;2,5;25.03.2020\r\n;;;;;;\r\nb;08;;F;70;;01.04.2020\r\n",
        '"file" "sample_id" "subject_id" "sex" "age" "dose" "drawn"\n'
        '"1" "a.tsv" "007" "1e5" "F" 9 2.5 "25 Mar 2020"\n"2" "b.tsv" "08" NA "F" 70 NA "1 Apr 2020"\n',
        '"","file","sample_id","subject_id","sex","age","dose","drawn"\n'
        '"1","a.tsv","007","1e5","F",9,2.5,"3/25/2020"\n"2","b.tsv","08",NA,"F",70,n/a,"4/1/2020"\n',
    ],
)
def test_columns_are_typed_and_ids_stay_text(warehouse, study, text):
    (study / "samples.csv").write_text(text, newline="")
    warehouse.ingest(study)
    assert query(warehouse, TYPED) == EXPECTED
    assert query(warehouse, "select sample_id from clone_counts where abundance = 1") == [("007",)]


def test_a_spreadsheet(warehouse, study):
    book = openpyxl.Workbook()
    book.active.append(["file", "sample_id", "subject_id", "sex", "age", "dose", "drawn"])
    book.active.append(["a.tsv", "007", "1e5", "F", 9, 2.5, datetime.datetime(2020, 3, 25)])
    book.active.append(["b.tsv", "08", None, "F", 70.0, None, datetime.date(2020, 4, 1)])
    book.save("cohort.xlsx")
    warehouse.ingest(study, samples="cohort.xlsx")
    assert query(warehouse, TYPED) == EXPECTED


def test_a_gap_is_named_with_its_nearest_match(warehouse, study):
    (study / "samples.tsv").write_text("file\tage\na.tsv\t1\nbb.tsv\t2\n")
    result = run("ingest", study)
    assert result.exit_code == 1
    assert 'line 3 of samples.tsv lists it, but there is no such file; the nearest is "b.tsv"' in result.stderr
    assert 'b.tsv has no row in samples.tsv; the nearest is "bb.tsv"' in result.stderr
    (study / "samples.tsv").write_text("file\tage\na.tsv\t1\nb.tsv\t2\n")
    assert run("ingest", study).exit_code == 0
    assert query(warehouse, "select sample_id, age from samples order by all") == [("a", 1), ("b", 2)]
    assert query(warehouse, "select distinct status from source_files") == [("loaded",)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("age\na\t9\nb\tseventy", 'line 3 has age "seventy", but that column holds numbers'),
        ("drawn\na\t01/02/2024\nb\t03/04/2024", "may put the day or the month first"),
        ("cells\na\t1,234\nb\t5", "may mark thousands or decimals"),
    ],
)
@pytest.mark.long
def test_an_unclear_sheet_changes_nothing(warehouse, study, cells, message):
    (study / "samples.tsv").write_text("sample_id\tage\na\t9\nb\t70\n")
    warehouse.ingest(study)
    (study / "samples.tsv").write_text(f"sample_id\t{cells}\n")
    result = run("ingest", study)
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert query(warehouse, "select max(age) from samples") == [(70,)]


def test_a_whole_number_column_widens_without_rounding(warehouse, study):
    for ages in ("9\nb\t70", "2.5\nb\t70"):
        (study / "samples.tsv").write_text(f"sample_id\tage\na\t{ages}\n")
        warehouse.ingest(study)
    assert query(warehouse, "select min(age), max(age) from samples") == [(2.5, 70)]


def test_airr_repertoire_metadata(warehouse, tmp_path):
    write_table(tmp_path / "s/all.tsv", [row(repertoire_id="007"), row(repertoire_id="008")])
    (tmp_path / "s/metadata.yaml").write_text("""
Repertoire:
  - repertoire_id: 007
    study: {study_id: PRJ1}
    subject: {subject_id: N, species: {id: "NCBITAXON:9606", label: Homo sapiens}, age: {time_min: 9, time_max: 10}}
    sample: [{sample_id: x, tissue: {id: "UBERON:1", label: blood}}]
    data_processing: [{data_processing_files: [all.tsv]}]
  - repertoire_id: 008
    study: {study_id: PRJ1}
    subject: {subject_id: M, age_min: 70, diagnosis: [{disease_diagnosis: {id: null, label: null}}]}
    data_processing: [{data_processing_files: [all.tsv]}]
""")
    warehouse.ingest("s")
    assert query(
        warehouse, "select study_id, sample_id, subject_id, species, age_min, tissue from samples order by all"
    ) == [
        ("PRJ1", "007", "N", "human", 9, "blood"),
        ("PRJ1", "008", "M", "human", 70, None),
    ]


def test_the_standards_examples_agree_in_yaml_and_json():
    sheets = (read_sheet(real(f"formats/airr_repertoire/good_combined_airr.{kind}")) for kind in ("yaml", "json"))
    from_yaml, from_json = (
        [(each.study_id, each.sample_id, each.metadata["cell_subset"]) for each in sheet.rows] for sheet in sheets
    )
    assert from_yaml == from_json
    assert from_yaml[0] == ("PRJNA300878", "1841923116114776551-242ac11c-0001-012", "naive B cell")


def test_a_merged_cell_speaks_for_each_of_its_rows(warehouse, study):
    book = openpyxl.Workbook()
    for cells in (["Cohort", None], ["file", "arm"], ["a.tsv", "case"], ["b.tsv", None]):
        book.active.append(cells)
    for merged in ("A1:B1", "B3:B4", "D1:D9"):
        book.active.merge_cells(merged)
    book.save(study / "samples.xlsx")
    warehouse.ingest(study)
    assert query(warehouse, "select sample_id, arm from samples order by all") == [("a", "case"), ("b", "case")]


def test_labels_that_only_look_alike_are_joined_or_named(warehouse, study):
    (study / "samples.csv").write_text("file,group,arm\na,not ill,Case\nb,not\u00a0ill,case\n", encoding="utf-8")
    assert 'arm has "Case" on line 2 and "case" on line 3' in run("ingest", study).stderr
    assert query(warehouse, 'select distinct "group" from samples') == [("not ill",)]


def test_two_rows_for_one_sample_must_agree(warehouse, study):
    (study / "samples.csv").write_text("sample_id,arm,age\na,case,\nb,case,9\na,control,70\n")
    assert "differ in arm (case, control)" in run("ingest", study).stderr
    assert query(warehouse, "select arm, age from samples order by sample_id") == [(None, 70), ("case", 9)]


@pytest.mark.parametrize(
    "above", ["Sample,sheet of March\n", "File,cohort.xlsx,\nExported,2020,\n\n", "Sample,,Clinical,\n"]
)
def test_a_title_is_not_taken_for_the_header(tmp_path, above):
    (tmp_path / "samples.csv").write_text(f"{above}file,sample_id,kind,age\na.tsv,A,sample,9\n")
    assert [(each.file, each.metadata) for each in read_sheet(tmp_path / "samples.csv").rows] == [
        ("a.tsv", {"kind": "sample", "age": "9"})
    ]


def test_the_worksheet_that_is_read_is_visible_and_no_legend(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Column", "Meaning"])
    book.active.append(["sample_id", "The tube's label"])
    for name in ("old", "new", "later"):
        book.create_sheet(name).append(["sample_id", "arm"])
        book[name].append(["a", name])
    book["old"].sheet_state = "hidden"
    book.save("samples.xlsx")
    sheet = read_sheet(tmp_path / "samples.xlsx")
    assert [each.metadata for each in sheet.rows] == [{"arm": "new"}]
    assert "more than one worksheet" in sheet.warnings[0]


def test_airr_metadata_matches_by_id_when_its_files_are_not_there(warehouse, tmp_path):
    write_table(tmp_path / "s/download.tsv", [row(repertoire_id="5"), row(repertoire_id="6")])
    (tmp_path / "s/metadata.yaml").write_text(
        "Repertoire:\n"
        "- {repertoire_id: 5, subject: &s {subject_id: p, sex: F}, data_processing: [data_processing_files: [a, b]]}\n"
        "- {repertoire_id: 6, subject: {<<: *s, subject_id: q}, data_processing: [data_processing_files: [c]]}\n"
    )
    warehouse.ingest("s")
    found = query(warehouse, "select sample_id, subject_id, sex from samples order by all")
    assert found == [("5", "p", "F"), ("6", "q", "F")]


def test_columns_follow_the_sheets_whichever_file_is_read_first(warehouse, tmp_path):
    write_table(tmp_path / "s/a/x.tsv", [row()])
    write_table(tmp_path / "s/a/samples.tsv", [{"file": "x", "study_id": "read-last", "empty": "", "age": 3}])
    write_table(tmp_path / "s/b/y.tsv", [row(count=2)])
    write_table(tmp_path / "s/b/samples.tsv", [{"file": "y", "study_id": "read-first", "tissue": "blood"}])
    Warehouse(warehouse.path, threads=1).ingest("s")
    assert list(warehouse.sql("from samples"))[-3:] == ["empty", "age", "tissue"]
