"""Cohorts as V x J count tables, which load quickly and have exactly the usage that a test states."""

from pathlib import Path

import numpy as np
import pandas as pd

from airrhouse.warehouse.simulation.repertoires import J_GENES, V_GENES

PAIRS = [(v, j) for v in V_GENES for j in J_GENES]
USUAL = np.outer(list(V_GENES.values()), list(J_GENES.values())).ravel()
SCORES = ["pc1", "pc2", "pc3"]


def load_usage(warehouse, counts, study="s", pairs=PAIRS, ids=None, folder=Path(), **columns):
    """Load one sample for each row of counts, named S00, S01 and so on. Keywords are columns of the sheet."""
    ids = ids or [f"S{at:02}" for at in range(len(counts))]
    cells = [
        (sample, *pair, count)
        for sample, row in zip(ids, counts, strict=True)
        for pair, count in zip(pairs, row, strict=False)
        if count
    ]
    folder = folder / study
    folder.mkdir(exist_ok=True)
    table = pd.DataFrame(cells, columns=["sample_id", "v_gene", "j_gene", "clone_count"])
    table.to_csv(folder / "counts.tsv", sep="\t", index=False)
    pd.DataFrame({"file": "counts.tsv", "sample_id": ids, **columns}).to_csv(folder / "samples.csv", index=False)
    warehouse.ingest(folder)


def factors(generator, count, spread):
    """Return log-normal factors on the use of each V-J pair."""
    return generator.lognormal(0, spread, (count, len(PAIRS)))


def drawn(generator, weights, depth=3000):
    shares = USUAL * weights
    return generator.multinomial(depth, shares / shares.sum(axis=1, keepdims=True))


def people(count, seed=0, depth=3000):
    generator = np.random.default_rng(seed)
    return drawn(generator, factors(generator, count, 0.4), depth)


def centroids(points):
    return points.groupby("sample_id")[SCORES].mean()


def positions(result):
    return result.tables["fingerprint_positions"].pivot(index="sample_id", columns="component", values="score")


def feature_means(result):
    """Return each feature's mean over a fingerprint's points."""
    return result.tables["fingerprint_loadings"].groupby("feature")["feature_mean"].first().to_dict()


def said(result):
    return "\n".join(result.notes)


def load_studies(warehouse, counts, study_id, pairs=PAIRS, **columns):
    """Load several studies in one run."""
    ids = [f"S{at:02}" for at in range(len(counts))]
    load_usage(warehouse, counts, "studies", pairs, ids, study_id=study_id, **columns)


def _equal_depth():
    at = np.arange(1, 37)
    counts = np.column_stack([20 + at**2 % 13 + 4 * (at % 2) * (at > 12), 30 + at * 7 % 11 + (at > 24) * 5])
    counts = np.column_stack([counts, 15 + at**3 % 7 + at // 10])
    return {
        "counts": np.column_stack([counts, 120 - counts.sum(axis=1)]),
        "pairs": [(v, "IGHJ4") for v in ("IGHV1-2", "IGHV1-3", "IGHV1-8", "IGHV1-18")],
        "study_id": np.repeat(list("abc"), 12).tolist(),
        "arm": np.where((at % 2 == 1) | np.isin(at, [2, 4]), "x", "y").tolist(),
    }


# Three studies whose samples all have 120 clones, so that no draw is random and R can be given the same numbers.
EQUAL_DEPTH = _equal_depth()
