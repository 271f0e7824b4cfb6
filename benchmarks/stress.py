"""Kill ingests at random moments, and run writers beside readers. Any lost, doubled or partial sample fails.

python benchmarks/stress.py [--kills 200] [--rounds 10] [--seed 0]
"""

import argparse
import multiprocessing
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import islice, product
from multiprocessing.synchronize import Event
from pathlib import Path

import duckdb

from airrhouse.warehouse import Warehouse

MODES = ("copying", "in place")
ROWS, SAMPLES = 4_000, 6
_JUNCTIONS = ["C" + "".join(middle) + "F" for middle in islice(product("ADEGHIKLMN", repeat=4), ROWS)]
# The real command, with thresholds so low that a small load publishes several times, and in place if asked.
_INGEST = """
from airrhouse.cli import main
from airrhouse.warehouse.ingest import run
from airrhouse.warehouse.storage import writing
run.PUBLISH_EVERY_SECONDS, writing.IN_PLACE_ABOVE_BYTES = 0, 0
main()"""
# Every row of a file's version v has the count v, so a sample shows whether it is whole.
_STATE = f"""
    with stored as (
        select study_id, sample_id, count(*) as rows, min(abundance) as version, max(abundance) as highest
        from rearrangements group by all
    )
    select study_id, sample_id, version,
        rows = {ROWS} and version = highest and clone_count = rows and abundance = rows * version
    from samples full join stored using (study_id, sample_id) full join clone_counts using (study_id, sample_id)"""

Versions = dict[tuple[str, str], int]


def put(folder: Path, sample: str, version: int) -> Versions:
    folder.mkdir(parents=True, exist_ok=True)
    lines = (f"{folder.name}{sample}\tTRBV20-1\tTRBJ2-7\t{junction}\t{version}\n" for junction in _JUNCTIONS)
    header = "sequence_id\tv_call\tj_call\tjunction_aa\tduplicate_count\n"
    (folder / f"{sample}.tsv").write_text(header + "".join(lines))
    return {(folder.name, sample): version}


def ingest_command(folder: Path, db: Path, mode: str) -> list[str]:
    options = ["--db", str(db), "--quiet", "--threads", "1", *(["--always-copy"] if mode == "copying" else [])]
    return [sys.executable, "-c", _INGEST, "ingest", str(folder), *options]


def versions(reading: AbstractContextManager[duckdb.DuckDBPyConnection]) -> Versions:
    with reading as db:
        rows = db.execute(_STATE).fetchall()
    found = {(study, sample): version for study, sample, version, _ in rows}
    assert len(found) == len(rows) and all(is_whole for *_, is_whole in rows), f"doubled or partial: {rows}"
    return found


def assert_none_lost(before: Versions, after: Versions) -> None:
    assert all(after.get(sample, 0) >= version for sample, version in before.items()), f"{before} became {after}"


def assert_finished(warehouse: Warehouse, wanted: Versions) -> None:
    assert versions(warehouse.store.read()) == wanted
    assert warehouse.check().empty
    assert not warehouse.store.scratch.exists() and not warehouse.store.beside(".wal").exists()


def kill_ingests(work: Path, mode: str, kills: int, seed: int) -> Counter[str]:
    """Return where the kills landed."""
    chance, folder, warehouse = random.Random(seed), work / "study", Warehouse(work / "killed.duckdb")
    store, command, landed = warehouse.store, ingest_command(folder, warehouse.path, mode), Counter[str]()
    wanted = put(folder, "s0", 1)
    warehouse.ingest(folder)
    stored, version, longest_wait = dict(wanted), 1, 1.0
    while landed.total() < kills:
        version += 1
        for number in chance.sample(range(SAMPLES), 4):
            wanted |= put(folder, f"s{number}", version)
        started = time.time_ns()
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            while process.poll() is None and not _is_newer(store.scratch, started):
                time.sleep(0.002)
            time.sleep(chance.uniform(0, longest_wait))
            process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
            assert b"Traceback" not in (errors := process.communicate()[1]), errors.decode()
        # The wait follows this machine's speed, so that most kills land and the last moments are hit too.
        longest_wait *= 0.7 if process.returncode == 0 else 1.05
        before, stored = stored, versions(store.read())
        assert_none_lost(before, stored)
        if process.returncode:
            landed["before" if stored == before else "after" if stored == wanted else "between"] += 1
        if process.returncode == 0 or chance.random() < 0.3 or landed.total() == kills:
            subprocess.run(command, check=True)
            assert_finished(warehouse, stored := dict(wanted))
    return landed


def _is_newer(path: Path, moment: int) -> bool:
    try:
        return path.stat().st_mtime_ns > moment
    except FileNotFoundError:
        return False


def _keep_reading(path: Path, is_plain_client: bool, done: Event, reads: "multiprocessing.Queue[int]") -> None:
    warehouse, seen, count = Warehouse(path), {}, 0
    while not (count and done.is_set()):
        before, seen = seen, versions(duckdb.connect(path, True) if is_plain_client else warehouse.store.read())
        assert_none_lost(before, seen)
        count += 1
        # A pause, or a writer would never find the file free to write in place.
        time.sleep(random.uniform(0, 1))
    reads.put(count)


def write_beside_readers(work: Path, mode: str, writers: int, readers: int, rounds: int) -> int:
    """Return the number of reads."""
    warehouse, wanted = Warehouse(work / "shared.duckdb"), put(work / "first", "s", 1)
    warehouse.ingest(work / "first")

    def keep_writing(writer: int) -> None:
        for version in range(1, rounds + 1):
            for sample in ("again", f"new{version}"):
                wanted.update(put(work / f"writer{writer}", sample, version))
            subprocess.run(ingest_command(work / f"writer{writer}", warehouse.path, mode), check=True)

    context = multiprocessing.get_context("spawn")
    done, reads = context.Event(), context.Queue()
    arguments = [(warehouse.path, mode == "copying" and number % 2 == 1, done, reads) for number in range(readers)]
    processes = [context.Process(target=_keep_reading, args=each, daemon=True) for each in arguments]
    for process in processes:
        process.start()
    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(keep_writing, range(writers)))
    done.set()
    for process in processes:
        process.join()
        assert process.exitcode == 0, "a read failed"
    assert_finished(warehouse, wanted)
    return sum(reads.get() for _ in processes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--kills", 200), ("--rounds", 10), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    for mode in MODES:
        with tempfile.TemporaryDirectory() as work:
            landed = kill_ingests(Path(work), mode, options.kills // len(MODES), options.seed)
            print(f"{mode}: {landed.total()} kills, relative to publishing: {dict(landed)}", flush=True)
            reads = write_beside_readers(Path(work), mode, 4, 8, options.rounds)
            print(f"{mode}: {4 * options.rounds} ingests by 4 writers beside {reads} reads by 8 readers", flush=True)
    print("No sample was lost, doubled or partial, and no read failed.")


if __name__ == "__main__":
    main()
