"""What many tests share: literal rows as files, the command line, and the real data."""

import csv
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import duckdb
import pytest
from typer import testing

from airrhouse.cli import app
from airrhouse.warehouse.storage.statements import literal

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COMMAND = [sys.executable, "-m", "airrhouse"]
# Starting DuckDB costs more than most queries here.
_CLIENT = duckdb.connect(config={"threads": 1})
# The runner would build every command again for each call.
testing._get_command = cache(testing._get_command)


def real(relative=""):
    """Return a path in the real data. Without the data a test is skipped, except in CI."""
    if not REAL_DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the real data is not at {REAL_DATA}")
    return REAL_DATA / relative


def row(junction_aa="CASSLF", count=1, v="TRBV20-1*01", j="TRBJ2-7*01", **more):
    return {"v_call": v, "j_call": j, "junction_aa": junction_aa, "productive": "T", "duplicate_count": count, **more}


def write_table(path, rows, delimiter="\t"):
    """Write dicts as a table with a header, making the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        names = list(dict.fromkeys(name for each in rows for name in each))
        writer = csv.DictWriter(file, names, delimiter=delimiter, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def query(warehouse, sql):
    """Return a query's rows as tuples, with None for NULL."""
    with _CLIENT.cursor() as db:
        db.execute(f"attach {literal(warehouse.path)} as warehouse (read_only); use warehouse")
        try:
            return db.execute(sql).fetchall()
        finally:
            db.execute("use memory; detach warehouse")


def run(*arguments):
    """Run a command in this process. The result has exit_code, stdout and stderr; a traceback fails the test."""
    return testing.CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def run_process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)
