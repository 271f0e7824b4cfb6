"""The Hill numbers of a selection's samples, at a depth that they all reach."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.depth import Groups, common_depth
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.stats.hill import ALPHAS
from airrhouse.warehouse.stats.rarefaction import Floats, Spectrum, rarefied_hill_numbers
from airrhouse.warehouse.storage.statements import literal
from airrhouse.warehouse.storage.views import definitions

# By repertoire_key, so that it stays right when samples are left out.
Spectra = dict[int, Spectrum]


def diversity_at_common_depth(
    selection: Selection,
    alphas: ArrayLike = ALPHAS,
    stated: int | None = None,
    groups: Groups = None,
    is_drawn: bool = False,
) -> tuple[Floats, int]:
    """Return samples x alphas for the samples that reach the common depth, and that depth. See ``common_depth``.

    V x J count tables are left out, and mixed count units are refused. No row is read.
    Exact rarefaction is steadier the deeper the sample. With ``is_drawn``, one random subsample makes all as noisy.
    """
    has_rows = selection.samples["abundance"].notna().to_numpy()
    selection.require_rows("diversity")
    selection.require(1, "Diversity")
    spectra = read_spectra(selection, selection.clone_spectra)
    depths = [each.depth for each in included(selection, spectra)]
    labels = None if groups is None else groups[has_rows]
    depth = common_depth(selection, depths, one_count_unit(selection), stated, groups=labels)
    kept = included(selection, spectra)
    if is_drawn:
        kept = [each.drawn(depth, generator) for each, generator in zip(kept, selection.generators(), strict=True)]
    return rarefy(kept, depth, alphas), depth


def read_spectra(selection: Selection, relation: str) -> Spectra:
    """Read a relation of repertoire_key, clone_size and clone_count."""
    query = f"select repertoire_key, clone_size::bigint, clone_count::bigint from {relation} order by all"
    keys, sizes, counts = (np.asarray(each, np.int64) for each in selection.db.sql(query).fetchnumpy().values())
    found, starts = np.unique(keys, return_index=True)
    parts = zip(found.tolist(), np.split(sizes, starts)[1:], np.split(counts, starts)[1:], strict=True)
    return {key: Spectrum(own_sizes, own_counts) for key, own_sizes, own_counts in parts}


def included(selection: Selection, spectra: Spectra) -> list[Spectrum]:
    return [spectra[key] for key in selection.samples["repertoire_key"]]


def rarefy(spectra: Sequence[Spectrum], depths: ArrayLike, alphas: ArrayLike) -> Floats:
    """Return samples x alphas, at one depth or at a depth for each sample."""
    pairs = zip(spectra, np.broadcast_to(depths, len(spectra)).tolist(), strict=True)
    rows = [rarefied_hill_numbers(spectrum, depth, alphas) for spectrum, depth in pairs]
    return np.reshape(rows, (len(spectra), np.size(alphas)))


def one_count_unit(selection: Selection, other_way_out: str = "") -> str:
    """Return what the samples' abundance counts. Equal depth in different units is not equal effort."""
    units = selection.samples.groupby("count_unit")["study_id"].agg(["size", "unique"])
    if len(units) == 1:
        return str(units.index[0])
    listed = "; ".join(
        f"{unit} in {size:,} ({', '.join(studies[:3])}{', ...' * (len(studies) > 3)})"
        for unit, size, studies in units.itertuples()
    )
    of_commonest = f"count_unit = {literal(units['size'].idxmax())} and locus = {literal(selection.locus)}"
    raise AirrhouseError(
        f"The samples count different things: {listed}. Equal depth in different units is not equal effort.\n"
        f'Select one unit, as in --where "(study_id, sample_id) in (select study_id, sample_id from clone_counts '
        f'where {of_commonest})"{other_way_out}.'
    )


def warn_of_missing_singletons(selection: Selection, spectra: Sequence[Spectrum]) -> None:
    """Warn of the samples whose analysed clones sample_quality would mark with lacks_singletons."""
    keys = selection.samples["repertoire_key"].to_numpy()
    sizes = {
        "repertoire_key": np.repeat(keys, [len(each.sizes) for each in spectra]),
        "clone_size": np.concatenate([each.sizes for each in spectra]),
        "clone_count": np.concatenate([each.clone_counts for each in spectra]),
    }
    # Filters and pools change the spectra, so the view's own query is run with these in place of the stored ones.
    query = f"""
        with repertoires as (
            select stored.* replace (totals.clone_count as clone_count)
            from main.repertoires as stored
            join (select repertoire_key, sum(clone_count) as clone_count from analysed group by all) as totals
                using (repertoire_key)
        ), clone_spectra as (select * from analysed)
        select study_id || '/' || sample_id from ({definitions()["sample_quality"].query})
        where lacks_singletons order by study_id, sample_id"""
    selection.db.register("analysed", pd.DataFrame(sizes))
    if odd := selection.db.execute(query).fetchall():
        selection.warn(
            f"few clones were seen once in {len(odd):,} of the samples, such as {odd[0][0]}. Rarefaction, coverage "
            "and Chao1 take counts to be independent draws, and mislead on amplified or filtered ones."
        )
