"""How many of each sample's clones have each gene, V-J pair, CDR3 length or CDR3 charge."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from airrhouse.warehouse.analyses.depth import GENE_USAGE_CAP, Groups, common_depth
from airrhouse.warehouse.analyses.genes import gene_namer
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.analyses import Genes
from airrhouse.warehouse.stats.draws import draw_without_replacement

FeatureSet = Literal["vj_usage", "v_usage", "j_usage", "cdr3_length", "cdr3_charge"]
GENE_COLUMNS = {"vj_usage": ["v_gene", "j_gene"], "v_usage": ["v_gene"], "j_usage": ["j_gene"]}
# The CDR3 is the junction less its two conserved residues. Histidine counts as neutral, as it mostly is at pH 7.
CDR3 = "junction_aa[2:-2]"
CDR3_MEASURES = {
    "cdr3_length": ("length {}", f"length({CDR3})"),
    "cdr3_charge": ("charge {:+}", f"length(translate({CDR3}, 'DE', '')) - length(translate({CDR3}, 'KR', ''))"),
}


@dataclass(frozen=True)
class Usage:
    # One row per feature, in a fixed order: feature, and v_gene, j_gene or a number, value, as the set has them.
    features: pd.DataFrame
    # Clones of each included sample (row) with each feature (column).
    counts: NDArray[np.int64]


def count_usage(selection: Selection, feature_set: FeatureSet, genes: Genes) -> Usage:
    """Count each sample's clones, leaving out samples with none to count. Only the CDR3 sets read rows."""
    if feature_set in GENE_COLUMNS:
        usage = _gene_usage(selection, GENE_COLUMNS[feature_set], genes)
    else:
        usage = _cdr3_usage(selection, *CDR3_MEASURES[feature_set])
    is_empty = ~usage.counts.any(axis=1)
    needed = {"v_usage": "a V gene", "j_usage": "a J gene"}.get(feature_set, "both a V and a J gene")
    selection.leave_out(is_empty, f"none of its clones has {needed}")
    return Usage(usage.features, usage.counts[~is_empty])


def usage_at_common_depth(
    selection: Selection, feature_set: FeatureSet, genes: Genes, stated: int | None = None, groups: Groups = None
) -> tuple[Usage, int]:
    """Return the counts of the samples that reach the common depth, and that depth. See ``common_depth``."""
    keys = pd.Index(selection.samples["repertoire_key"])
    usage = count_usage(selection, feature_set, genes)
    counted_keys = selection.samples["repertoire_key"]
    labels = None if groups is None else pd.DataFrame(groups)[keys.isin(counted_keys)]
    depth = common_depth(selection, usage.counts.sum(axis=1), "clones", stated, GENE_USAGE_CAP, labels)
    counts = usage.counts[selection.positions(counted_keys) >= 0]
    seen = np.flatnonzero(counts.any(axis=0))
    return Usage(usage.features.iloc[seen].reset_index(drop=True), counts[:, seen]), depth


def drawn_fractions(selection: Selection, usage: Usage, depth: int, replicates: int = 1) -> NDArray[np.float64]:
    """Return samples x replicates x features: each feature's share of ``depth`` clones drawn without replacement.

    Transform each draw by itself. Averaging draws first would bring the effect of depth back.
    """
    fractions = np.empty((len(selection), replicates, len(usage.features)))
    for at, generator in enumerate(selection.generators()):
        np.divide(draw_without_replacement(usage.counts[at], depth, replicates, generator), depth, out=fractions[at])
    return fractions


def _gene_usage(selection: Selection, columns: list[str], genes: Genes) -> Usage:
    name_of, listed = gene_namer(selection, genes), ", ".join(columns)
    known = " and ".join(f"{column} is not null" for column in columns)
    tallies = f"(select * from {selection.vj_summaries} where {known})"
    found = selection.db.sql(f"select distinct {listed} from {tallies}").fetchall()
    named = [tuple(map(name_of, each)) for each in found]
    places = {names: place for place, names in enumerate(sorted(set(named)))}
    features = pd.DataFrame([(" ".join(names), *names) for names in places], columns=["feature", *columns])
    lookup = ", ".join(f"unnest(?::varchar[]) as {column}" for column in columns)
    query = f"""
        select repertoire_key, place, clone_count
        from {tallies} join (select {lookup}, unnest(?::integer[]) as place) using ({listed})"""
    lists = [*([each[at] for each in found] for at in range(len(columns))), [places[names] for names in named]]
    cells = selection.db.execute(query, lists).fetchnumpy()
    return _tabulate(selection, features, cells["repertoire_key"], cells["place"], cells["clone_count"])


def _cdr3_usage(selection: Selection, name: str, measure: str) -> Usage:
    selection.require_rows("a CDR3 feature")
    query = f"select repertoire_key, {measure} as value, count(*) as clone_count from {selection.clones} group by all"
    cells = selection.db.sql(query).fetchnumpy()
    values, places = np.unique(np.asarray(cells["value"]), return_inverse=True)
    features = pd.DataFrame({"feature": [name.format(each) for each in values], "value": values})
    return _tabulate(selection, features, cells["repertoire_key"], places, cells["clone_count"])


def _tabulate(
    selection: Selection, features: pd.DataFrame, keys: ArrayLike, places: ArrayLike, clones: ArrayLike
) -> Usage:
    counts = np.zeros((len(selection), len(features)), np.int64)
    np.add.at(counts.ravel(), selection.positions(keys) * len(features) + np.asarray(places), np.asarray(clones))
    return Usage(features, counts)
