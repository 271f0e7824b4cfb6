"""What may lie behind a batch effect: genes, depth, count unit, source format, and overlap with the group."""

from typing import Any

import numpy as np
import pandas as pd

from airrhouse.warehouse.analyses.confounding import source_formats
from airrhouse.warehouse.analyses.factors import text_of
from airrhouse.warehouse.analyses.measurements import Measurement
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import subject_codes
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.query.text_table import table_lines
from airrhouse.warehouse.stats.batch_tests import Term, are_confounded, contrasts_left
from airrhouse.warehouse.stats.permanova import Matrix, basis_of, variance_explained
from airrhouse.warehouse.stats.permutations import codes_of

# A gene is absent from a level if it has no clones there, where this many would be expected.
_EXPECTED_CLONES = 20
_DEPTH_RATIO = 2
_NEARLY_CONFOUNDED = 0.75
_MOST_NAMED, _LARGEST_TABLE = 5, 12


def driving_genes(
    selection: Selection,
    measured: Measurement,
    design: pd.DataFrame,
    factor: str,
    group: str | None,
    effects: pd.DataFrame,
) -> pd.DataFrame:
    """Return a factor's rows of batch_genes, from the V-J draws, and note the genes that stand out."""
    rows = design.loc[measured.keys]
    known = rows[factor].notna().to_numpy()
    levels = rows[factor].to_numpy()[known]
    if measured.usage is None or len(set(levels)) < 2:
        return pd.DataFrame()
    others = [rows[group].to_numpy()[known]] if group else []
    # Where the factor cannot be told from the group, the genes are those of the two together.
    others = [each for each in others if not are_confounded(levels, each)]
    parts = []
    for segment in "VJ":
        names = measured.usage.features[f"{segment.lower()}_gene"].to_numpy()
        shares, counts = (
            pd.DataFrame(each[known].T).groupby(names).sum().T for each in (measured.natural, measured.usage.counts)
        )
        parts.append(_gene_rows(shares, counts, levels, others).assign(factor=factor, segment=segment))
    genes = pd.concat(parts).sort_values("explained", ascending=False, kind="stable").drop(columns="explained")
    verdict = effects.set_index(["factor", "feature_set"])["verdict"][factor, measured.feature_set]
    if verdict == "batch_effect":
        named = [
            f"{gene.gene} ({gene.highest_fraction:.1%} in {gene.highest_level}, "
            f"{gene.lowest_fraction:.1%} in {gene.lowest_level})"
            for gene in genes.head(_MOST_NAMED).itertuples()
        ]
        selection.notes.append(f"The genes that differ most by {factor}: {', '.join(named)}.")
    absences = zip(genes["gene"], genes["absent_from"], strict=True)
    if absent := [f"{gene} from {some_of(places, 3)}" for gene, places in absences if places]:
        more = f"; and {len(absent) - _MOST_NAMED} more (see batch_genes)" * (len(absent) > _MOST_NAMED)
        listed = "; ".join(absent[:_MOST_NAMED]) + more
        selection.notes.append(f"Absent from a whole {factor}, which points to primers or gene naming: {listed}.")
    return genes


def _gene_rows(shares: pd.DataFrame, counts: pd.DataFrame, levels: Term, others: list[Term]) -> pd.DataFrame:
    roots = np.sqrt(shares.to_numpy())
    centred = roots - roots.mean(axis=0)
    total = np.square(centred).sum(axis=0)
    explained = pd.Series(np.maximum(_fitted(centred, [levels, *others]) - _fitted(centred, others), 0), shares.columns)
    means, totals = shares.groupby(levels).mean(), counts.groupby(levels).sum()
    # The median, so that a gene which one subject has is not missed everywhere else.
    usual = counts.div(counts.sum(axis=1), axis=0).groupby(levels).median().max()
    is_absent = (totals == 0) & (np.outer(totals.sum(axis=1), usual) >= _EXPECTED_CLONES)
    columns = {
        "explained": explained,
        "r_squared": explained / np.where(total > 1e-18, total, np.nan),
        "contribution": explained / (explained.sum() or np.nan),
        "highest_level": means.idxmax(),
        "highest_fraction": means.max(),
        "lowest_level": means.idxmin(),
        "lowest_fraction": means.min(),
        "absent_from": pd.Series({gene: totals.index[is_absent[gene]].tolist() for gene in totals.columns}),
    }
    return pd.DataFrame(columns).rename_axis("gene").reset_index()


def _fitted(centred: Matrix, terms: list[Term]) -> Matrix:
    return np.asarray(np.square(basis_of(terms, len(centred)).T @ centred).sum(axis=0))


def level_facts(selection: Selection, levels: "pd.Series[Any]") -> pd.DataFrame:
    """Return a factor's rows of batch_levels, and note where its levels were measured differently."""
    samples = selection.samples.assign(
        level=levels.to_numpy(),
        subject=subject_codes(selection),
        formats=source_formats(selection),
        abundance=selection.samples["abundance"].astype(float),
    )
    facts = samples.groupby("level", as_index=False).agg(
        sample_count=("subject", "size"),
        subject_count=("subject", "nunique"),
        median_clone_count=("clone_count", "median"),
        median_abundance=("abundance", "median"),
        count_units=("count_unit", lambda units: sorted(set(units))),
        formats=("formats", lambda lists: sorted(set().union(*lists))),
    )
    for column, unit in (("median_abundance", "abundance"), ("median_clone_count", "clone count")):
        depths = facts.set_index("level")[column].dropna()
        if len(depths) and depths.max() >= _DEPTH_RATIO * depths.min():
            selection.notes.append(
                f"Depth differs by {levels.name}: the median {unit} is {depths.min():,.0f} in {depths.idxmin()}, and "
                f"{depths.max():,.0f} in {depths.idxmax()}."
            )
            break
    for column, what in (("count_units", "count unit"), ("formats", "source format")):
        kinds = facts.groupby(facts[column].map(" and ".join))["level"].agg(list)
        if len(kinds) > 1:
            listed = "; ".join(f"{kind} in {some_of(names, _MOST_NAMED)}" for kind, names in kinds.items())
            selection.notes.append(f"The {what} differs by {levels.name}: {listed}.")
    return facts.assign(factor=str(levels.name))


def crosstab(selection: Selection, levels: "pd.Series[Any]", groups: "pd.Series[Any]") -> pd.DataFrame:
    """Return a factor's rows of batch_crosstabs. Where it is confounded with the group, or nearly, show the table."""
    cells = pd.DataFrame({"level": levels, "group_value": groups, "subject": subject_codes(selection)}).dropna()
    warning = _confounding(cells["level"].to_numpy(), cells["group_value"].to_numpy())
    counts = cells.groupby(["level", "group_value"])["subject"].agg(sample_count="size", subject_count="nunique")
    grid = pd.MultiIndex.from_product([counts.index.unique(name).sort_values() for name in counts.index.names])
    counts = counts.reindex(grid, fill_value=0).rename(index=text_of, level="group_value")
    if warning:
        table = counts["subject_count"].unstack(sort=False)
        selection.notes.append(f"{levels.name} and {groups.name} are {warning}.")
        if max(table.shape) > _LARGEST_TABLE:
            selection.notes.append("Their cross-table is in batch_crosstabs.")
        else:
            header = [f"subjects by {levels.name}", *map(str, table.columns)]
            selection.notes.append("\n".join(table_lines(header, map(list, table.itertuples()))))
    return counts.reset_index().assign(factor=str(levels.name), group_column=str(groups.name))


def _confounding(levels: Term, groups: Term) -> str | None:
    if len(set(levels)) < 2 or len(set(groups)) < 2:
        return None
    if are_confounded(levels, groups):
        return "confounded: no analysis or correction can tell their effects apart"
    if contrasts_left(groups, [levels]) < contrasts_left(groups, []):
        return "partly confounded: some groups cannot be compared with the rest"
    if variance_explained(basis_of([groups], len(groups)), codes_of(levels)).r_squared > _NEARLY_CONFOUNDED:
        return "nearly confounded: few samples tell them apart, so both tests are weak"
    return None
