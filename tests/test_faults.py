"""A quick run of the stress script, and a write that fails."""

import resource
import subprocess

import pytest
from stress import MODES, assert_finished, ingest_command, kill_ingests, put, versions, write_beside_readers

pytestmark = pytest.mark.threaded


@pytest.mark.parametrize("mode", MODES)
def test_killed_ingests_leave_whole_samples(tmp_path, mode):
    assert kill_ingests(tmp_path, mode, kills=2, seed=1).total() == 2


def test_writers_queue_while_readers_read(tmp_path):
    assert write_beside_readers(tmp_path, "copying", writers=2, readers=2, rounds=1) >= 2


@pytest.mark.parametrize("mode", MODES)
def test_a_failed_write_changes_nothing_and_a_rerun_finishes(warehouse, tmp_path, mode):
    before = put(tmp_path / "study", "a", 1)
    warehouse.ingest("study")
    wanted = put(tmp_path / "study", "a", 2)
    limit = 100_000

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    command = ingest_command(tmp_path / "study", warehouse.path, mode)
    failed = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert failed.returncode == 1
    assert "File too large" in failed.stderr and "Traceback" not in failed.stderr
    assert versions(warehouse.store.read()) == before
    subprocess.run(command, check=True)
    assert_finished(warehouse, wanted)
