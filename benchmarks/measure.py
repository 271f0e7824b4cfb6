"""Time whole processes, and describe a result against its target."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import duckdb

AIRRHOUSE = str(Path(sys.executable).with_name("airrhouse"))
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float

    def __add__(self, later: "Cost") -> "Cost":
        peak = max(self.peak_megabytes, later.peak_megabytes)
        return Cost(self.seconds + later.seconds, self.cpu_seconds + later.cpu_seconds, peak)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s"


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    value: float
    unit: str
    at_least: float = 0
    at_most: float = float("inf")

    def __str__(self) -> str:
        bound = f"at least {self.at_least:g}" if self.at_least else f"at most {self.at_most:.3g}"
        has_target = self.at_least or self.at_most < float("inf")
        verdict = "met" if self.at_least <= self.value <= self.at_most else "**missed**"
        target = f"{bound}: {verdict}" if has_target else ""
        return f"| {self.work} | {self.measured} | {self.value:.2f} {self.unit} | {target} |"


@dataclass(frozen=True)
class Bench:
    work: Path
    repeats: int
    seed: int

    @property
    def db(self) -> Path:
        return self.work / "benchmark.duckdb"

    def airrhouse(self, *arguments: object) -> Cost:
        return run(AIRRHOUSE, *arguments, "--db", self.db)

    def ingest_anew(self, *arguments: object) -> Cost:
        self.db.unlink(missing_ok=True)
        return self.airrhouse("ingest", *arguments)

    def query(self, sql: str) -> list[tuple]:
        with duckdb.connect(self.db, read_only=True) as db:
            return db.execute(sql).fetchall()

    def in_turn(self, jobs: Mapping[str, Callable[[], Cost]], repeats: int | None = None) -> dict[str, Cost]:
        """Return each job's median time. Jobs alternate, so that a slow spell of the machine falls on all alike."""
        rounds = [{name: job() for name, job in jobs.items()} for _ in range(repeats or self.repeats)]
        return {
            name: Cost(
                statistics.median(costs[name].seconds for costs in rounds),
                statistics.median(costs[name].cpu_seconds for costs in rounds),
                max(costs[name].peak_megabytes for costs in rounds),
            )
            for name in jobs
        }


# A child's peak memory starts from its parent's, so a small process stands between the benchmark and the work.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime)
print(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(status != 0)"""


def run(*command: object) -> Cost:
    # One job's unwritten pages must not be flushed at the next one's expense.
    os.sync()
    time.sleep(0.05)
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, env=_ENVIRONMENT)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))
