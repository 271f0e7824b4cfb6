"""Gene usage of the selected samples, from the stored tallies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.storage.statements import among


@dataclass(frozen=True)
class Usage:
    # One row per feature, in a fixed order: feature, v_gene, j_gene.
    features: pd.DataFrame
    # Clones of each included sample (row) with each feature (column).
    counts: NDArray[np.int64]


def require_comparable_genes(selection: Selection) -> None:
    selection.leave_out(selection.samples["vj_clone_count"] == 0, "none of its clones has both a V and a J gene")
    if len(species := sorted(selection.column("species").dropna().unique())) > 1:
        raise AirrhouseError(
            f"The selected samples are {' and '.join(species)}, whose genes share names but are not the same. "
            f"Select one species, as in --where \"species = '{species[0]}'\"."
        )


def vj_usage(selection: Selection) -> Usage:
    keys = selection.samples["repertoire_key"].to_numpy()
    tables = f"""
        with tallies as (
            select repertoire_key, v_gene, j_gene, clone_count from vj_summaries
            where {among("repertoire_key", keys)} and v_gene is not null and j_gene is not null
        ),
        pairs as (
            select v_gene || ' ' || j_gene as feature, v_gene, j_gene,
                row_number() over (order by v_gene, j_gene) as place
            from tallies group by v_gene, j_gene
        )"""
    features = selection.db.sql(f"{tables} select feature, v_gene, j_gene from pairs order by place").df()
    placed = f"{tables} select repertoire_key, place, clone_count from tallies join pairs using (v_gene, j_gene)"
    cells = selection.db.sql(placed).fetchnumpy()
    counts = np.zeros((len(keys), len(features)), np.int64)
    counts[pd.Index(keys).get_indexer(pd.Index(cells["repertoire_key"])), cells["place"] - 1] = cells["clone_count"]
    return Usage(features, counts)
