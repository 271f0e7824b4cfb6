"""How often the fingerprint's group test errs, and how well correction recovers a planted effect."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import Bench, Figure

from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.analyses import fingerprint
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.fingerprint import FingerprintOptions
from airrhouse.warehouse.parallel import on_threads

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from usage_tables import PAIRS, USUAL, drawn, factors, load_usage

_SUBJECTS, _REPEATS = 12, 2


def null_tests(warehouse: Warehouse, folder: Path, labellings: int, corrected: bool) -> np.ndarray:
    """Return the permutation and Mann-Whitney p of labels that mean nothing.

    Two studies differ in usage and depth, hold the label 70/30 and 30/70, and sample each subject twice.
    """
    generator = np.random.default_rng(0)
    subjects = np.repeat(np.arange(_SUBJECTS), _REPEATS)
    for study, share, depth in (("a", 0.7, 1000), ("b", 0.3, 4000)):
        weights = factors(generator, 1, 0.4) * factors(generator, _SUBJECTS, 0.3)[subjects]
        is_case = np.arange(_SUBJECTS) < share * _SUBJECTS
        labels = {
            f"label{at}": np.where(generator.permutation(is_case), "x", "y")[subjects] for at in range(labellings)
        }
        load_usage(warehouse, drawn(generator, weights, depth), study, folder=folder, subject_id=subjects, **labels)
    p_values = []
    with warehouse.store.read() as db:
        for label in labels:
            correction = {"correct": "study_id", "protect": label} if corrected else {}
            options = FingerprintOptions(group=label, permutations=199, replicates=1, **correction)
            tests = fingerprint.run(Selection(db, options, on_threads(1)), options).tables["fingerprint_tests"]
            p_values.append(tests[["p_value", "mann_whitney_p"]].iloc[-1])
    return np.array(p_values)


@dataclass(frozen=True)
class Recovery:
    # The share of the batch's variance, after allowing for the group, that is gone.
    batch_removed: float
    # The group's coefficient after correction, along the planted one, as a share of it.
    group_kept: float
    group_kept_unprotected: float


def recovery(warehouse: Warehouse, folder: Path, seed: int) -> Recovery:
    """Correct 120 subjects, with cases 80/20 and 20/80 in two batches, and fit them again with plain least squares."""
    generator = np.random.default_rng(seed)
    batch, case = np.repeat([0, 0, 1, 1], [48, 12, 12, 48]), np.repeat([0, 1, 0, 1], [48, 12, 12, 48])
    effect, own = factors(generator, 1, 0.3), factors(generator, len(case), 0.2)
    batch_effect = factors(generator, 2, 0.4)[batch]
    weights = own * effect ** case[:, None] * batch_effect
    ids = [f"S{at:03}" for at in range(len(case))]
    load_usage(warehouse, drawn(generator, weights, 50_000), ids=ids, folder=folder, batch=batch, status=case)

    def values(column: str, **protection: str) -> np.ndarray:
        rows = warehouse.fingerprint("c", genes="exact", correct="batch", **protection).tables["corrected_features"]
        return rows.pivot(index="sample_id", columns="feature", values=column).to_numpy()

    def fit(table: np.ndarray, *terms: np.ndarray) -> tuple[np.ndarray, float]:
        coefficients, residuals, *_ = np.linalg.lstsq(np.column_stack([np.ones(len(table)), *terms]), table)
        return coefficients[-1], residuals.sum()

    def batch_share(table: np.ndarray) -> float:
        return (fit(table, case)[1] - fit(table, case, batch)[1]) / fit(table)[1]

    raw, corrected = (values(column, protect="status") for column in ("raw_value", "corrected_value"))
    planted = _true_difference(own * batch_effect, effect)
    kept = [fit(table, case)[0] @ planted / (planted @ planted) for table in (corrected, values("corrected_value"))]
    return Recovery(1 - batch_share(corrected) / batch_share(raw), *kept)


def _true_difference(weights: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """Return the mean change in square-root shares if each subject became a case, with features in order of name."""
    control, case = (
        np.sqrt(each / each.sum(axis=1, keepdims=True)) for each in (USUAL * weights, USUAL * weights * effect)
    )
    return (case - control).mean(axis=0)[np.argsort([" ".join(pair) for pair in PAIRS])]


def fingerprints(bench: Bench) -> Iterator[Figure]:
    for corrected in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            p_values = null_tests(Warehouse(Path(folder, "null.duckdb")), Path(folder), 400, corrected)
        permutation, mann_whitney = (p_values < 0.05).mean(axis=0)
        work = "Group test, 400 meaningless labels" + ", after correction" * corrected
        yield Figure(work, f"By Mann-Whitney {mann_whitney:.1%}", 100 * permutation, "% with p < 0.05", at_most=7.5)
    with tempfile.TemporaryDirectory() as folder:
        found = recovery(Warehouse(Path(folder, "planted.duckdb")), Path(folder), bench.seed)
    yield Figure("Correction, the batch's share", "", 100 * found.batch_removed, "% removed", at_least=90)
    unprotected = f"Without `--protect` {found.group_kept_unprotected:.0%}"
    yield Figure("Correction, the group's coefficient", unprotected, 100 * found.group_kept, "% kept", at_least=90)
