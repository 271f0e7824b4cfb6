"""A real Dask scheduler and workers on this machine."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LOOPBACK_ONLY = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


@contextmanager
def loopback_cluster(folder: Path, workers: int) -> Iterator[tuple[str, list[subprocess.Popen]]]:
    """Yield the scheduler's address and the workers' processes."""
    contact = folder / "scheduler.json"
    contact.unlink(missing_ok=True)

    def start(role: str, *options: str) -> subprocess.Popen:
        command = [Path(sys.executable).with_name("dask"), role, "--scheduler-file", contact, *_LOOPBACK_ONLY, *options]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(workers)]
    try:
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert processes[0].poll() is None, "the scheduler did not start"
            time.sleep(0.05)
        yield json.loads(contact.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
