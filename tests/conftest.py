import gc
import os
import shutil
import sys

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from support import real, run

from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.storage import store

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AIRRHOUSE_DB", raising=False)


@pytest.fixture(autouse=True)
def _own_core(request, worker_id):
    """Keep each worker to one core. On tables this small, DuckDB's threads only add a fifth to the time."""
    if worker_id == "master" or sys.platform != "linux" or request.node.get_closest_marker("threaded"):
        yield
        return
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[int(worker_id.removeprefix("gw")) % len(cores)]])
    store._threads_under.cache_clear()
    yield
    os.sched_setaffinity(0, cores)
    store._threads_under.cache_clear()


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Return a function that builds a named warehouse once for all workers, and gives its path."""
    folder = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def built(name, build):
        path = folder / f"{name}.duckdb"
        with FileLock(folder / f"{name}.building"):
            if not path.exists():
                build(Warehouse(path))
        return path

    return built


@pytest.fixture(scope="session")
def empty_warehouse(built_once, tmp_path_factory):
    return built_once("empty", lambda new: new.ingest(tmp_path_factory.mktemp("nothing")))


@pytest.fixture(scope="session")
def demo_warehouse(built_once):
    """The path of the demo's warehouse, to be read only. Its folder and what it printed are beside it."""

    def build(new):
        result = run("demo", "--db", new.path)
        assert result.exit_code == 0, result.stderr
        new.path.with_suffix(".txt").write_text(result.stdout)

    return built_once("demo", build)


@pytest.fixture
def warehouse(tmp_path, empty_warehouse):
    """An empty warehouse, at the path that commands use by default."""
    return Warehouse(shutil.copy(empty_warehouse, tmp_path / "airrhouse.duckdb"))


@pytest.fixture
def cohorts(tmp_path, built_once):
    """Return a function that gives a test its own copy of a warehouse of the named real cohorts."""

    def load(*names):
        folders = [real("cohorts") / name for name in names]
        path = built_once("+".join(names), lambda new: new.ingest(folders))
        return Warehouse(shutil.copy(path, tmp_path / "airrhouse.duckdb"))

    return load


@pytest.fixture
def reported(built_once, tmp_path):
    """A warehouse with an analysis of every kind."""
    from reports import build

    return Warehouse(shutil.copy(built_once("reported", build), tmp_path / "airrhouse.duckdb"))


def pytest_collection_finish():
    # Imported libraries are most of the heap, and never garbage.
    gc.freeze()


def pytest_addoption(parser):
    parser.addoption("--histories", type=int, default=3, help="Random histories for the model of ingestion.")
