"""Every command and view, on a small warehouse and on two large ones, to show where the worst gap is."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial

from cohorts import SHAPES, Shape, cohort
from measure import Bench, Figure

from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.base import flag_of
from airrhouse.warehouse.storage.views import definitions

_SHAPES = {"small": Shape(24, 2_000), "narrow": SHAPES["narrow"], "many": SHAPES["many"]}
_JUNCTION = "CARGRNLLDGMDVW"
_LABEL = {"label": "group", "case": "case", "control": "control"}


def features(bench: Bench) -> Iterator[Figure]:
    """Each is run once: first as a command, then in this process, where imports are soon paid for."""
    output = bench.work / "output"
    jobs = [
        *((command, (), {}) for command in ("status", "check", "duplicates")),
        *((kind, (kind,), {}) for kind in ("profile", "cluster", "fingerprint", "overlap")),
        ("fingerprint", ("residues",), {"features": "amino_acids"}),
        ("fingerprint", ("tested",), {"group": "group", "correct": "batch", "protect": "group"}),
        ("project", ("project",), {"onto": "fingerprint"}),
        ("batch", ("batch",), {"by": "batch"}),
        ("meta", ("meta",), _LABEL | {"by": "batch"}),
        ("classify", ("classify",), _LABEL | {"permutations": 100}),
        ("classify", ("logistic",), _LABEL | {"permutations": 0, "model": "logistic"}),
        ("predict", ("predict",), {"classifier": "logistic"}),
        *(("search", (_JUNCTION,), distance) for distance in ({}, {"hamming": 1}, {"edit": 2})),
        ("export", ("clones",), {"output": output / "clones.parquet"}),
        ("export", ("clones",), {"output": output / "clones.tsv"}),
        ("export", (), {"format": "airr", "output": output / "airr"}),
        ("report", (), {"output": output / "report.html"}),
    ]
    for size, shape in _SHAPES.items():
        warehouse = _labelled(bench, shape)
        for command, arguments, options in jobs:
            flags = [text for name, value in options.items() for text in (flag_of(name), value)]
            shutil.rmtree(output, ignore_errors=True)
            output.mkdir()
            cost = bench.airrhouse(command, *arguments, *flags)
            shutil.rmtree(output / "airr", ignore_errors=True)
            in_python = _seconds(partial(getattr(warehouse, command), *arguments, **options))
            line = " ".join(getattr(each, "name", str(each)) for each in (command, *arguments, *flags))
            measured = f"{cost.peak_megabytes:.0f} MB; from Python {in_python:.2f} s"
            yield Figure(f"`{line}`, {size}", measured, cost.seconds, "s")
        yield from _views(warehouse, size)


def _labelled(bench: Bench, shape: Shape) -> Warehouse:
    folder = cohort(bench.work, shape, bench.seed)
    files = enumerate(sorted(folder.iterdir()))
    lines = (f"{file.name}\t{('case', 'control')[at % 2]}\tb{at // 2 % 3}\n" for at, file in files)
    (sheet := bench.work / "labels.tsv").write_text("file\tgroup\tbatch\n" + "".join(lines))
    bench.ingest_anew(folder, "--samples", sheet)
    return Warehouse(bench.db)


def _views(warehouse: Warehouse, size: str) -> Iterator[Figure]:
    with warehouse.connect() as db:
        for view in sorted(name for name, each in definitions().items() if each.kind == "view"):
            # Hashing every column keeps DuckDB from skipping work.
            whole = f"select max(hash(columns(*))) from {view}"
            has_samples = "sample_id" in db.view(view).columns
            one = has_samples and _seconds(db.sql(f"{whole} where sample_id = 'S00003'").fetchall)
            measured = f"One sample {one:.2f} s" * has_samples
            yield Figure(f"All of `{view}`, {size}", measured, _seconds(db.sql(whole).fetchall), "s")


def _seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started
