"""The report's size and cost at 1,000 samples."""

import time
from collections.abc import Iterator

from measure import Bench, Figure

from airrhouse.warehouse import Warehouse


def report_size(bench: Bench) -> Iterator[Figure]:
    folder, warehouse = bench.work / "report-cohort", Warehouse(bench.work / "report.duckdb")
    if not folder.exists():
        planted = {"gene": "IGHV1-3", "expansion": 4, "batch_effect": 0.4}
        warehouse.simulate(folder, studies=10, subjects=100, depth=1000, seed=bench.seed, **planted)
    warehouse.ingest(folder)
    warehouse.fingerprint("usage", correct="study_id", protect="group")
    warehouse.profile("diversity")
    warehouse.cluster("tree")
    warehouse.overlap("shared")
    warehouse.batch("labs", group="group", permutations=99)
    warehouse.meta("disease", label="group", case="case", control="control")
    path, start = bench.work / "report.html", time.process_time()
    warehouse.report(path)
    work = "Report of 1,000 samples and six analyses"
    yield Figure(work, "CPU time", time.process_time() - start, "s")
    yield Figure(work, "Size", path.stat().st_size / 1e6, "MB", at_most=10)
