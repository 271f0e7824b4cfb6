"""The warehouse file: its schema, its migrations, and writing while others read."""

import hashlib
import os
import shutil
import subprocess
import sys

import duckdb
import pytest
from alembic import command
from support import COMMAND, query, row, run, write_table
from threadpoolctl import threadpool_info, threadpool_limits

from airrhouse.errors import UsageError
from airrhouse.migrations import revisions
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.analyses import fingerprint
from airrhouse.warehouse.ingest import run as ingest_run
from airrhouse.warehouse.storage import writing
from airrhouse.warehouse.storage.upgrade import alembic_config, run_revisions, upgrade

TOTALS = "select sample_id, abundance from clone_counts order by all"


@pytest.fixture
def put(tmp_path):
    return lambda name, count: write_table(tmp_path / "s" / f"{name}.tsv", [row(count=count)])


@pytest.fixture(params=["copying", "in place"])
def either_mode(request, monkeypatch):
    if request.param == "in place":
        monkeypatch.setattr(writing, "IN_PLACE_ABOVE_BYTES", 0)
    return request.param


def other_client(path, read_only):
    script = f"import duckdb; db = duckdb.connect({str(path)!r}, read_only={read_only}); print(flush=True); input()\n"
    script += "print(db.execute('select count(*) from samples').fetchall())"
    client = subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    client.stdout.readline()
    return client


def test_the_revisions_build_the_declared_schema(warehouse):
    with warehouse.store.new_session() as db:
        db.execute("attach ':memory:' as warehouse")
        run_revisions(db, "head")
        with alembic_config(db) as config:
            command.check(config)
        db.execute("alter table warehouse.loads drop column stamp")
        with alembic_config(db) as config, pytest.raises(Exception, match="stamp"):
            command.check(config)


def contents(db, catalog, tables):
    return {
        table: db.execute(f"select {columns} from {catalog}.{table} order by all").fetchall()
        for table, columns in tables
    }


@pytest.mark.parametrize("revision", revisions())
def test_a_warehouse_at_any_revision_migrates_whole(cohorts, tmp_path, revision):
    current, old = cohorts("laserson2014_flu"), Warehouse(tmp_path / "old.duckdb")
    current.fingerprint("f")
    with old.store.new_session() as db:
        old.store.attach(db, old.path, read_only=False)
        upgrade(db) if revision == revisions()[-1] else run_revisions(db, revision)
        db.execute(f"attach '{current.path}' as source (read_only)")
        tables = db.execute("""
            select table_name, string_agg('"' || column_name || '"', ', ') from duckdb_columns()
            semi join duckdb_tables() using (table_oid, database_name)
            where database_name = 'warehouse' and table_name not in ('alembic_version', 'owned_objects')
            group by all""").fetchall()
        for table, columns in tables:
            db.execute(f"insert into {table} ({columns}) select {columns} from source.{table}")
        db.execute("create table mine as select 7 as n; create view my_view as select count(*) from loads")
        before = contents(db, "warehouse", tables)
    is_old = revision != revisions()[-1]
    assert ("airrhouse migrate" in run("status", "--db", old.path).stderr) == is_old
    assert list(old.migrate()["was_upgraded"]) == [is_old]
    with old.store.read() as db:
        assert contents(db, "warehouse", tables) == before
    assert query(old, "from mine, my_view") == [(7, 1)]
    for view in ("samples", "clones", "vj_tallies") if is_old else ():
        assert query(old, f"from {view} order by all") == query(current, f"from {view} order by all")


def test_migrate_derives_genes_and_summaries_from_older_rules_again(warehouse, put):
    warehouse.ingest(put("a", 3))
    with duckdb.connect(warehouse.path) as db:
        db.execute("update loads set rules_version = 0")
        db.execute("update gene_pairs set v_gene = 'old'; update vj_summaries set v_gene = 'old'")
    assert run("migrate").exit_code == 0
    assert query(warehouse, "select v_gene from vj_tallies union all select v_gene from clones") == [("TRBV20-1",)] * 2
    assert "already" in run("migrate").stdout


@pytest.mark.parametrize("kind", ["newer", "another database", "text", "empty"])
def test_a_file_that_is_not_ours_is_left_untouched(warehouse, put, tmp_path, kind):
    if kind != "newer":
        warehouse.path.unlink()
    if kind in ("text", "empty"):
        warehouse.path.write_text("a,b\n" * (kind == "text"))
    else:
        with duckdb.connect(warehouse.path) as db:
            db.execute(
                "update alembic_version set version_num = '9999'" if kind == "newer" else "create table t (n int)"
            )
    put("a", 1)
    before = hashlib.sha256(warehouse.path.read_bytes()).digest(), sorted(tmp_path.iterdir())
    for arguments in (["ingest", "s"], ["status"], ["migrate"]):
        result = run(*arguments)
        assert (result.exit_code, "left untouched" in result.stderr) == (1, True)
    assert (hashlib.sha256(warehouse.path.read_bytes()).digest(), sorted(tmp_path.iterdir())) == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["status"],
        ["sql", "select 1"],
        ["fingerprint", "f"],
        ["migrate"],
        ["check"],
        ["refresh"],
        ["annotate", "x.csv"],
        ["rename", "--study", "a", "--to", "b"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_mistyped_path_creates_nothing(tmp_path, arguments):
    result = run(*arguments, "--db", "typo.duckdb")
    assert (result.exit_code, "There is no warehouse" in result.stderr) == (1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_an_open_reader_keeps_its_snapshot_and_blocks_nothing(warehouse, put, either_mode):
    warehouse.ingest(put("a", 1))
    reader = other_client(warehouse.path, read_only=True)
    warehouse.ingest(put("b", 2))
    assert reader.communicate("\n")[0].strip() == "[(1,)]"
    assert query(warehouse, TOTALS) == [("a", 1), ("b", 2)]


def test_a_client_that_holds_the_file_for_writing_is_named(warehouse, put):
    writer = other_client(warehouse.path, read_only=False)
    result = run("ingest", put("a", 1), "--wait", "0.1")
    writer.communicate("\n")
    assert (result.exit_code, f"process {writer.pid}" in result.stderr) == (75, True)


def test_mode_links_and_analysts_objects_survive(warehouse, put, tmp_path, either_mode):
    with duckdb.connect(warehouse.path) as db:
        db.execute("create table mine as select 's' as study_id, 'a' as sample_id; create view my_view as from samples")
    warehouse.path.chmod(0o640)
    (link := tmp_path / "link.duckdb").symlink_to(warehouse.path)
    inode = warehouse.path.stat().st_ino
    Warehouse(link).ingest(put("a", 1))
    assert (warehouse.path.stat().st_ino == inode) == (either_mode == "in place")
    Warehouse(link).remove(study="s")
    assert (link.is_symlink(), warehouse.path.stat().st_mode & 0o777) == (True, 0o640)
    assert (query(warehouse, "from mine"), query(warehouse, "from my_view")) == ([("s", "a")], [])


def test_a_read_only_warehouse_is_queried_without_writing_beside_it(warehouse, tmp_path):
    warehouse.path.chmod(0o444)
    os.utime(tmp_path, (0, 0))
    tmp_path.chmod(0o555)
    try:
        assert run("sql", "select count(*) from clones").exit_code == run("check").exit_code == 0
    finally:
        tmp_path.chmod(0o755)
    assert tmp_path.stat().st_mtime == 0


def test_an_interrupted_write_leaves_no_rows(warehouse, put, monkeypatch, either_mode):
    warehouse.ingest(put("a", 1))
    put("a", 20), put("b", 2)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ingest_run, "add_tallies", interrupt)
        warehouse.ingest("s")
    for view in ("clone_counts", "clones", "rearrangements"):
        assert query(warehouse, f"select sample_id, abundance from {view}") == [("a", 1)]
    warehouse.ingest("s")
    assert query(warehouse, "select abundance from stored_rows order by all") == [(2,), (20,)]


def test_room_is_checked_before_copying(warehouse, put, monkeypatch):
    usage = writing.shutil.disk_usage(".")
    monkeypatch.setattr(writing.shutil, "disk_usage", lambda path: usage._replace(free=1000))
    assert "Free some space" in run("ingest", put("a", 1)).stderr
    assert query(warehouse, TOTALS) == []


@pytest.mark.long
def test_replacing_does_not_grow_the_file_without_bound(warehouse, tmp_path):
    sizes = []
    for version in range(10):
        ids = (hashlib.sha512(f"{version}/{number}".encode()).hexdigest() for number in range(15_000))
        warehouse.ingest(write_table(tmp_path / "s/a.tsv", [row(sequence_id=each) for each in ids]))
        sizes.append(warehouse.path.stat().st_size)
    # Each version holds a megabyte that cannot be compressed.
    assert max(sizes[5:]) < max(sizes[:5]) + 1_000_000


@pytest.mark.parametrize(
    ("prefix", "options", "expected"),
    [
        ([], ["--threads", "3", "--memory-limit", "2GiB"], "3,2.0 GiB"),
        ([], ["--memory-limit", "256MiB"], "1,256.0 MiB"),
        (["taskset", "--cpu-list", "0"], [], "1,"),
        # DuckDB takes four fifths of the job's 1,000 MB.
        (["env", "SLURM_CPUS_ON_NODE=1", "SLURM_MEM_PER_NODE=1000"], [], "1,762.9 MiB"),
    ],
)
@pytest.mark.threaded
def test_limits_are_honoured(warehouse, prefix, options, expected):
    if prefix and not shutil.which(prefix[0]):
        pytest.skip(f"there is no {prefix[0]}")
    settings = "select current_setting('threads'), current_setting('memory_limit')"
    printed = subprocess.check_output([*prefix, *COMMAND, "sql", settings, "--format", "csv", *options], text=True)
    assert printed.splitlines()[1].startswith(expected)


@pytest.mark.threaded
def test_numerical_libraries_keep_to_the_thread_limit(cohorts, monkeypatch):
    seen, real_run = set(), fingerprint.run

    def watched_run(*arguments):
        seen.update(pool["num_threads"] for pool in threadpool_info())
        return real_run(*arguments)

    monkeypatch.setattr(fingerprint, "run", watched_run)
    # `make test` already sets one thread, which would hide a fault.
    with threadpool_limits(2):
        Warehouse(cohorts("laserson2014_flu").path, threads=1).fingerprint("f")
    assert seen == {1}


def test_a_bad_thread_limit_is_wrong_usage_for_a_new_warehouse(tmp_path, put):
    with pytest.raises(UsageError, match="--threads is 1 or more"):
        Warehouse(tmp_path / "new.duckdb", threads=-9).ingest(put("a", 1))


def test_the_rows_of_a_study_lie_together(warehouse, tmp_path):
    for count, path in enumerate(("a/S1", "b/S1", "a/S2", "b/S2"), 1):
        write_table(tmp_path / f"all/{path}.tsv", [row(count=count)])
    Warehouse(warehouse.path, threads=1).ingest(tmp_path / "all")
    assert query(warehouse, "select list(study_id order by repertoire_key) from repertoires") == [(list("aabb"),)]
