"""Users' SQL: it reads and never writes; its formats, saved queries, the prompt, and Python clients."""

import csv
import io
import json
import os
import pty
import shutil
import subprocess
from contextlib import suppress

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa
from support import COMMAND, query, row, run, write_table

from airrhouse.errors import AirrhouseError
from airrhouse.terminal.prompt import is_complete
from airrhouse.warehouse import Warehouse


@pytest.fixture
def lab(built_once, tmp_path):
    def build(new):
        folder = new.path.parent / "sql" / "flu"
        write_table(folder / "007.tsv", [row("CASSF", 3), row("CAWF", 1), row("CAS*F", productive="F")])
        write_table(folder / "-1h.tsv", [row("CASSF", 2)])
        write_table(folder / "samples.tsv", [{"sample_id": "007", "age": 9}, {"sample_id": "-1h", "age": 70}])
        new.ingest(folder)

    return Warehouse(shutil.copy(built_once("sql", build), tmp_path / "airrhouse.duckdb"))


WRITES = [
    "delete from plain_rows",
    "create table mine as select 1",
    "select 1; drop view clones",
    "use memory; detach warehouse; attach 'airrhouse.duckdb' as again; drop view again.clones",
    "copy (select 1) to 'notes.csv'",
    "with written as (copy (select 1) to 'notes.csv') select 1",
    "select * from query('copy (select 1) to ''notes.csv''')",
    "explain analyze copy (select 1) to 'notes.csv'",
    "select 1'); copy (select 1) to 'notes.csv'; --",
    "export database 'dump'",
    "set lock_configuration = false",
    "from enable_logging(storage = 'file', storage_path = 'logs')",
    "from enable_profiling(format = 'json', save_location = 'notes.json')",
]


def test_users_sql_reads_files_and_writes_nothing(lab, tmp_path):
    (tmp_path / "notes.csv").write_text("sample_id,arm\n-1h,treated\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for statement in WRITES:
        with pytest.raises(AirrhouseError, match="Cannot run"):
            lab.sql(statement)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert lab.sql("select age, arm from samples join 'notes.csv' using (sample_id)").values.tolist() == [
        [70, "treated"]
    ]


@pytest.mark.parametrize(
    "command",
    [("search", "CASSF"), ("export", "clones", "--output", "out.csv"), ("export", "--format=airr", "--output=out")],
)
def test_a_filter_cannot_write_either(lab, tmp_path, command):
    before = set(tmp_path.iterdir())
    logging = "exists (from enable_logging(storage = 'file', storage_path = 'logs'))"
    for where in ("true); copy (select 1) to 'notes.csv'; select (1", logging):
        assert run(*command, "--where", where).exit_code == 1
    assert set(tmp_path.iterdir()) == before


AWKWARD = (
    """select * from (values ('a,"b"' || chr(9) || chr(10) || 'é', 0.1 + 0.2::double), (null, 1e-300)) t("x y", n)"""
)
AWKWARD_ROWS = [{"x y": 'a,"b"\t\né', "n": 0.1 + 0.2}, {"x y": None, "n": 1e-300}]


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_delimited_text_keeps_every_character_and_digit(lab, format, delimiter):
    found = csv.DictReader(io.StringIO(run("sql", AWKWARD, "--format", format).stdout), delimiter=delimiter)
    assert [{"x y": each["x y"] or None, "n": float(each["n"])} for each in found] == AWKWARD_ROWS


def test_json_is_valid_whatever_the_numbers(lab):
    assert json.loads(run("sql", AWKWARD, "--format", "json").stdout) == AWKWARD_ROWS
    odd = run("sql", "select 'nan'::double as a, 'inf'::double as b", "--format", "json").stdout
    assert json.loads(odd) == [{"a": None, "b": "inf"}]
    assert json.loads(run("sql", "select 1 where false", "--format", "json").stdout) == []


def test_a_table_is_aligned_and_never_cut(lab):
    assert run("sql", "select sample_id, age from samples order by age").stdout.splitlines() == [
        "sample_id  age",
        "---------  ---",
        "007          9",
        "-1h         70",
    ]
    lines = run("sql", "select repeat('x', range // 1000 * 500) as text from range(1001)").stdout.splitlines()
    assert (len(lines), lines[-1]) == (1003, "x" * 500)


@pytest.mark.parametrize("format", ["table", "csv", "tsv", "json"])
def test_rows_are_written_before_the_query_ends(lab, format):
    class Reader(io.StringIO):
        def write(self, text):
            if "12" in text:
                raise EOFError

        def writelines(self, lines):
            for line in lines:
                self.write(line)

    with (
        pytest.raises(EOFError),
        lab.asking("select if(range < 2e7, range, error('too far')) from range(1e9::int)") as a,
    ):
        a.write(format, Reader())


def test_parameters_stay_values_and_take_the_type_that_is_needed(lab, tmp_path):
    def found(condition, *params):
        (tmp_path / "q.sql").write_text(f"-- Who?\nselect sample_id from samples where {condition};\n", "utf-8-sig")
        result = run("sql", "--file", "q.sql", "--format", "csv", *(f"--param={each}" for each in params))
        return result.stdout.split()[1:] if result.exit_code == 0 else result.stderr

    assert found("sample_id = $id", "id=007") == ["007"]
    assert found("sample_id = $id", "id=' or '' = '") == []
    assert found("age > $age", "age=10") == ["-1h"]
    assert found("age > $age order by age", "age=8.6") == ["007", "-1h"]
    assert found("age * 0 >= $age", "age=1e-3") == []
    assert found("age = 9 and '1.10' = $id::text", "id=1.10") == ["007"]
    assert found("true order by age limit $n", "n=1") == ["007"]
    assert "--param" in found("age > $age")
    assert lab.sql("select sample_id from samples where age in $ages", {"ages": [8, 9]}).values.tolist() == [["007"]]


def test_text_with_a_fraction_is_neither_rounded_nor_taken_for_another_id(lab):
    def found(condition, text, rows="(values ('1.1', 8), ('1.10', 9)) rows(id, n)", **more):
        return lab.sql(f"select id from {rows} where {condition}", {"x": text}, **more)["id"].tolist()

    for condition in ("id = $x", "$x = id", "id in ($x, 'a')", "id like $x"):
        assert found(condition, "1.10") == ["1.10"]
    for condition in ("n > $x", "n between $x and 9", "n > coalesce($x, 0)", "n + 0.0 > $x"):
        assert found(condition, "8.96") == ["1.10"]
    assert found("n = $x", "8.6") == []
    with pytest.raises(AirrhouseError, match="both as a number and as text"):
        found("n > $x or id = $x", "1.10")
    mine = {"rows": "mine", "tables": {"mine": pd.DataFrame({"id": ["1.1", "1.10"], "n": [8, 9]})}}
    with pytest.raises(AirrhouseError, match="x::double"):
        found("n > $x", "8.6", **mine)
    assert found("n > $x::double", "8.6", **mine) == ["1.10"]


def test_a_parameter_can_come_from_a_dataframe(lab):
    samples = lab.sql("from samples")
    params = {"age": samples["age"].max(), "ids": samples["sample_id"], "studies": set(samples["study_id"])}
    chosen = "select sample_id from samples where age < $age and sample_id in $ids and study_id in $studies"
    assert lab.sql(chosen, params).values.tolist() == [["007"]]


def test_a_saved_query_replaces_only_its_own_kind(lab):
    assert run("sql", "select 1 as n", "--save", "mine").exit_code == 0
    lab.save("mine", "select count(*) as n from samples;")
    for name, text in (("Clones", "select 1"), ("hill", "select 1"), ("mine", "from mine"), ("bad", "drop view mine")):
        with pytest.raises(AirrhouseError):
            lab.save(name, text)
    assert run("sql", "--forget", "clones").exit_code == 1
    assert query(lab, "select n, (select count(*) from clones) from mine") == [(2, 3)]
    assert run("sql", "--forget", "mine").exit_code == 0
    assert "mine" not in set(lab.tables()["name"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select 1;", True),
        ("select ';", False),
        ("select 1 -- ;", False),
        ("select 1; -- x", True),
        ("select 'γδ';", True),
    ],
)
def test_the_prompt_knows_where_a_statement_ends(text, expected):
    assert is_complete(text) == expected


def on_a_terminal(arguments, exchanges=(), **environment):
    """Run a command on a terminal, typing each reply once its cue has appeared. Return all that it showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shown, waiting, seen = b"", list(exchanges), 0
    with subprocess.Popen([*COMMAND, *arguments], **streams, env=os.environ | {"TERM": "xterm"} | environment):
        os.close(theirs)
        # Linux reports the end of a terminal's output as an error.
        with os.fdopen(ours, "r+b", buffering=0) as terminal, suppress(OSError):
            while more := terminal.read(4096):
                shown += more
                if waiting and waiting[0][0] in shown[seen:]:
                    seen = len(shown)
                    terminal.write(waiting.pop(0)[1])
    return shown.decode()


def test_the_prompt_completes_remembers_and_survives_a_mistake(lab, tmp_path):
    typed = [
        (b"airrhouse> ", b"select nonsense;\n"),
        (b"airrhouse> ", b"select sum(abundance) * 111\n"),
        (b"-> ", b"from top_cl\t;\n"),
        (b"airrhouse> ", b".quit\n"),
    ]
    shown = on_a_terminal(["sql"], typed, XDG_STATE_HOME=str(tmp_path))
    assert "Cannot run the query" in shown
    assert "666" in shown
    assert "from top_clones" in (tmp_path / "airrhouse" / "history").read_text()


def test_a_long_job_shows_progress_on_a_terminal_only(lab):
    assert "Exporting" in on_a_terminal(["export", "--format", "airr", "--output", "first"])
    assert "Exporting" not in run("export", "--format", "airr", "--output", "second").stderr


def test_status_counts_what_is_stored_and_names_what_needs_attention(lab, tmp_path):
    lab.overlap("shared")
    write_table(tmp_path / "more" / "good.tsv", [row()])
    write_table(tmp_path / "more" / "bad.tsv", [row(count=-3)])
    assert run("ingest", "more").exit_code == 1
    assert lab.status()[["study_id", "samples", "rows", "clones"]].values.tolist() == [
        ["flu", 2, 4, 3],
        ["more", 1, 1, 1],
    ]
    shown = run("status").stdout
    assert all(text in shown for text in ("Studies: 2. Samples: 3. Rows: 5.", "Stale: shared.", "bad.tsv"))


def test_tables_describes_a_relation_or_names_the_nearest(lab):
    assert lab.tables("SAMPLES").set_index("column").loc["age", "description"] == "From a sample sheet."
    assert "the nearest is clones" in run("tables", "clone").stderr


def test_python_gets_pandas_or_arrow_and_can_join_its_own_frames(lab):
    arms = pd.DataFrame({"sample_id": ["007"], "arm": ["x"]})
    joined = "select junction_aa, arm from clones join arms using (sample_id) order by all"
    assert lab.sql(joined, tables={"arms": arms}).values.tolist() == [["CASSF", "x"], ["CAWF", "x"]]
    assert lab.sql("select max(age) as age from samples", arrow=True) == pa.table({"age": [70]})


def test_a_dataframe_cannot_take_the_place_of_a_relation_inside_the_views(lab):
    with pytest.raises(AirrhouseError, match="my_Samples"):
        lab.sql("from studies", tables={"Samples": lab.sql("from samples limit 1")})


def test_pandas_reads_through_sqlalchemy(lab):
    engine = lab.engine()
    chosen = sa.text("select frequency from clones where sample_id = :id order by 1")
    assert pd.read_sql(chosen, engine, params={"id": "007"})["frequency"].tolist() == [0.25, 0.75]
    assert sorted(pd.read_sql_table("samples", engine)["age"]) == [9, 70]
    counts = sa.Table("clone_counts", sa.MetaData(), autoload_with=engine)
    total = sa.select(sa.func.sum(counts.c.clone_count))
    assert pd.read_sql(total, engine).squeeze() == 3
    with engine.connect() as connection, pytest.raises(sa.exc.DBAPIError, match="read-only"):
        connection.execute(sa.text("delete from plain_rows"))


def test_an_open_connection_blocks_no_writer_and_all_else_sees_the_new_data(lab):
    engine, count = lab.engine(), "select count(*) from samples"
    lab.save("mine", count)
    assert pd.read_sql(count, engine).squeeze() == 2
    with lab.connect() as db:
        lab.ingest(pd.DataFrame([row()]), study="<script>", sample="new")
        assert db.cursor().execute(count).fetchall() == [(2,)]
        with pytest.raises(duckdb.Error, match="read-only"):
            db.execute("drop view clones")
    assert lab.sql("from mine").squeeze() == pd.read_sql(count, engine).squeeze() == 3
    assert "<td>&lt;script&gt;</td>" in lab._repr_html_()


def test_a_notebook_shows_that_there_is_no_warehouse():
    assert "There is no warehouse" in Warehouse("absent.duckdb")._repr_html_()
