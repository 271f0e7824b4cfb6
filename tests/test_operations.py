"""The manual's cron and systemd examples, run as they are written but for their paths."""

import configparser
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

from support import COMMAND, query, row, run_process, write_table

PAGE = (Path(__file__).parents[1] / "docs" / "operations.md").read_text()


def example(language, tmp_path):
    text = re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL).group(1)
    text = text.replace("/opt/airrhouse/bin/airrhouse", shlex.join(COMMAND))
    return text.replace("/srv/lab.duckdb", "airrhouse.duckdb").replace("/srv", str(tmp_path))


def test_the_cron_line_loads_finished_runs_and_prints_nothing(warehouse, tmp_path):
    for count, run in enumerate(("r1", "r2", "r3"), 1):
        write_table(tmp_path / "runs/flu" / run / "S1.tsv", [row(count=count)])
    for run in ("r1", "r2"):
        (tmp_path / "runs/flu" / run / "DONE").touch()
    command = example("crontab", tmp_path).split(maxsplit=5)[5]
    # cron would turn a percent sign into a line break.
    assert "%" not in command
    done = subprocess.run(["/bin/sh", "-c", command], env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    found = query(warehouse, "select study_id, sample_id, run_id from samples order by all")
    assert found == [("flu", "r1_S1", "r1"), ("flu", "r2_S1", "r2")]


def test_the_service_loads_settled_files_and_stops_cleanly(warehouse, tmp_path):
    os.utime(write_table(tmp_path / "runs/flu/old.tsv", [row()]), (0, 0))
    written = write_table(tmp_path / "runs/flu/fresh.tsv", [row(count=2)]).stat().st_mtime
    unit = configparser.ConfigParser()
    unit.read_string(example("ini", tmp_path))
    with subprocess.Popen(shlex.split(unit["Service"]["ExecStart"]), stdout=subprocess.PIPE) as service:
        while service.poll() is None and not query(warehouse, "from samples"):
            time.sleep(0.1)
        service.send_signal(signal.SIGTERM)
        assert b"\x1b" not in service.communicate()[0]
    assert service.returncode == 0
    # On a very slow machine the fresh file has settled too.
    assert query(warehouse, "select sample_id from samples") == [("old",)] or time.time() - written >= 120


def test_output_is_utf8_under_any_locale(warehouse):
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = run_process("sql", "select chr(233) as id", "--db", warehouse.path, env=ascii_only, encoding="utf-8")
    assert done.stdout.split()[-1] == "\xe9"
