"""The recipe of Sevy et al. 2020 (BMC Bioinformatics 21:314): its filters, features, draws and transform."""

import itertools

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.genes import HUMAN
from airrhouse.warehouse.analyses.features import NOUNS, Features
from airrhouse.warehouse.analyses.genes import one_species
from airrhouse.warehouse.analyses.residues import count_residues
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.usage import CDR3_MEASURES, GENE_COLUMNS, Usage, count_usage
from airrhouse.warehouse.options.fingerprint import FeatureOptions
from airrhouse.warehouse.stats.draws import log_z_scores
from airrhouse.warehouse.storage.statements import among

_V_NUMBERS = """
    1-18 1-2 1-24 1-3 1-45 1-46 1-58 1-69 1-69-2 1-8 2-26 2-5 2-70 3-11 3-13 3-15 3-20 3-21 3-23 3-30 3-30-3 3-33 3-43
    3-47 3-48 3-49 3-52 3-53 3-64 3-66 3-7 3-71 3-72 3-73 3-74 3-9 4-28 4-30-2 4-30-4 4-31 4-34 4-38-2 4-39 4-4 4-55
    4-59 4-61 5-10-1 5-51 6-1 7-4-1"""
GENES = {"v_gene": [f"IGHV{each}" for each in _V_NUMBERS.split()], "j_gene": [f"IGHJ{each}" for each in range(1, 7)]}
DEPTH = 100_000
_BINS = {"cdr3_length": range(4, 31), "cdr3_charge": range(-6, 7)}
_NOISE = 0.05
# AIRR column -> what a row must satisfy. Rows that count are already productive, with a junction.
_FILTERS = {
    "v_support": "try_cast(v_support as double) < 1e-6",
    "j_support": "try_cast(j_support as double) < 1e-6",
    "vj_in_frame": "try_cast(vj_in_frame as boolean)",
    "stop_codon": "not try_cast(stop_codon as boolean)",
}


def paper_features(selection: Selection, options: FeatureOptions) -> Features:
    _apply_filters(selection)
    if options.features == "amino_acids":
        return _with_noise(selection, count_residues(selection), options.replicates)
    if options.counts_genes and (species := one_species(selection)) not in (HUMAN, None):
        raise AirrhouseError(f"--preset sevy2020 counts human genes, and the samples are {species}. Leave it out.")
    if options.counts_genes:
        found = count_usage(selection, "vj_usage", "exact")
        columns = GENE_COLUMNS[options.features]
        listed = pd.DataFrame(itertools.product(*(GENES[column] for column in columns)), columns=columns)
        listed.insert(0, "feature", [" ".join(genes) for genes in listed.to_numpy()])
        is_listed = found.features.isin(GENES)[list(GENES)].all(axis=1).to_numpy()
        what = "306 V-J pairs"
    else:
        found, columns = count_usage(selection, options.features, "exact"), ["value"]
        bins, name = _BINS[options.features], CDR3_MEASURES[options.features][0]
        listed = pd.DataFrame({"feature": map(name.format, bins), "value": bins})
        is_listed = found.features["value"].isin(bins).to_numpy()
        what = f"{NOUNS[options.features]} of {bins[0]} to {bins[-1]}"
    selection.require(1, "An analysis")
    counts = np.zeros((len(selection), len(listed)), np.int64)
    places = found.features[is_listed].merge(listed.reset_index(), how="left", on=columns)["index"].to_numpy(np.intp)
    np.add.at(counts.T, places, found.counts.T[is_listed])
    selection.notes.append(f"{counts.sum():,} of {found.counts.sum():,} clones have one of the paper's {what}.")
    selection.leave_out(~counts.any(axis=1), f"none of its clones has one of the paper's {what}")
    usage = Usage(listed, counts[counts.any(axis=1)])
    if options.counts_genes:
        return _drawn(selection, usage, options.depth or DEPTH, options.replicates)
    return _with_noise(selection, usage, options.replicates)


def _drawn(selection: Selection, usage: Usage, depth: int, replicates: int) -> Features:
    totals = usage.counts.sum(axis=1)
    draws = np.empty((len(selection), replicates, len(usage.features)))
    for at, generator in enumerate(selection.generators()):
        draws[at] = log_z_scores(generator.multinomial(depth, usage.counts[at] / totals[at], replicates))
    selection.notes.append(f"Each replicate draws {depth:,} clones with replacement.")
    if shallow := int((totals < depth).sum()):
        selection.warn(
            f"samples with fewer clones than that: {shallow:,}, down to {totals.min():,} in "
            f"{selection.names[totals.argmin()]}. Their depth can pose as biology; without --preset it cannot."
        )
    return Features(usage.features, draws, usage.counts, depth)


def _with_noise(selection: Selection, usage: Usage, replicates: int) -> Features:
    values = np.empty((len(selection), replicates, len(usage.features)))
    for at, generator in enumerate(selection.generators()):
        values[at] = usage.counts[at] / usage.counts[at].sum() * generator.normal(1, _NOISE, values.shape[1:])
    selection.notes.append(f"There is no common depth: replicates are each bin's share with {_NOISE:.0%} noise.")
    return Features(usage.features, values, usage.counts, None)


def _apply_filters(selection: Selection) -> None:
    """Apply each filter to the rows that have a value for it, and say which samples have none."""
    db, total = selection.db, len(selection)
    kept = {name.lower() for (name,) in db.execute("select name from kept_columns").fetchall()}
    filled = dict.fromkeys(_FILTERS, 0)
    if stored := [column for column in _FILTERS if column in kept]:
        tests = (f"({_FILTERS[column]}) is not null" for column in stored)
        counts = ", ".join(f"count(distinct repertoire_key) filter (where {test})" for test in tests)
        filled |= zip(stored, db.execute(f"select {counts} from {selection.rows}").fetchall()[0], strict=True)
    for count in sorted(set(filled.values()) - {total}):
        names = ", ".join(column for column in _FILTERS if filled[column] == count)
        selection.notes.append(
            f"The paper's filters on {names} are not applied to {total - count:,} of {total:,} samples, "
            "which have no such values stored."
        )
    left = db.execute(f"""
        select distinct lower(unnest(columns_left)) from loads
        semi join (from row_tallies where {among("repertoire_key", selection.samples["repertoire_key"])})
        using (load_id)""").fetchall()
    if unkept := [column for column in _FILTERS if (column,) in left]:
        selection.notes.append(f"Some of their files have them: ingest those again with --keep {','.join(unkept)}.")
    if applied := [column for column in _FILTERS if filled[column]]:
        condition = " and ".join(f"coalesce({_FILTERS[column]}, true)" for column in applied)
        selection.filter_rows(condition, f"the paper's filter on {', '.join(applied)}")
