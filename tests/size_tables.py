"""Cohorts that have exactly the clone sizes that a test states."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd

from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.analyses import analysis_kinds
from airrhouse.warehouse.parallel import on_threads
from airrhouse.warehouse.stats.zipf import draw_ranks

_LETTERS = str.maketrans("0123456789", "ADEGHIKLMN")


def load_sizes(warehouse, samples, study="s", folder=Path(), unit="duplicate_count", **columns):
    """Load one sample for each list of clone sizes, named S00, S01 and so on. Keywords are columns of the sheet."""
    ids, sizes = [f"S{at:02}" for at in range(len(samples))], np.concatenate(samples)
    rows = {
        "sample_id": np.repeat(ids, list(map(len, samples))),
        "v_call": "TRBV20-1",
        "j_call": "TRBJ2-7",
        "junction_aa": [f"CASS{str(at).translate(_LETTERS)}F" for at in range(len(sizes))],
        "productive": "T",
        unit: sizes,
    }
    folder = folder / study
    folder.mkdir(exist_ok=True)
    pd.DataFrame(rows).to_csv(folder / "rows.tsv", sep="\t", index=False)
    pd.DataFrame({"file": "rows.tsv", "sample_id": ids, **columns}).to_csv(folder / "samples.csv", index=False)
    warehouse.ingest(folder)


def unstored(warehouse, kind, **stated):
    """Return an analysis's main table, without the time that storing it takes."""
    options, method = analysis_kinds()[kind].of(stated), importlib.import_module(f"airrhouse.warehouse.analyses.{kind}")
    with warehouse.store.read() as db:
        return next(iter(method.run(Selection(db, options, on_threads(1)), options).tables.values()))


def zipf_sizes(generator, depth, top=0.01, alpha=0.5):
    return np.unique(draw_ranks(alpha, top, depth, generator), return_counts=True)[1]


def by_alpha(profiles, column="diversity"):
    return profiles.pivot(index="sample_id", columns="alpha", values=column)
