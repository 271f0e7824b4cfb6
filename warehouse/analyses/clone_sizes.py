"""Clone-size spectra under another definition of a clone, or after filters. Each says what it removed."""

from airrhouse.warehouse.analyses.diversity import Spectra, included, read_spectra
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.profiles import DiversityOptions
from airrhouse.warehouse.stats.rarefaction import Spectrum

# Definition -> what tells clones apart, and the column that a row must have. A clone_id is local to its file.
_DEFINITIONS = {
    "junction_aa": ("junction_aa", "junction_aa"),
    "vj_nt": ("v_gene, j_gene, upper(junction)", "junction"),
    "clone_id": ("load_id, clone_id", "clone_id"),
}


def filtered_spectra(selection: Selection, options: DiversityOptions) -> Spectra:
    """Return the spectra of the samples that still have clones. Only a length filter or a definition reads rows."""
    selection.require_rows("diversity")
    selection.require(1, "Diversity")
    if options.min_length or options.max_length:
        low, high = options.min_length or 1, options.max_length
        condition = f"length(junction_aa) between {low} and {high}" if high else f"length(junction_aa) >= {low}"
        selection.filter_rows(condition, f"a junction length of {low} {f'to {high}' if high else 'or more'}")
    if options.clone in _DEFINITIONS:
        spectra = _redefined(selection, options.clone)
    else:
        spectra = read_spectra(selection, selection.clone_spectra)
    if options.min_abundance and options.min_abundance > 1:
        spectra = _without_small_clones(selection, spectra, options.min_abundance)
    selection.require(1, "Diversity")
    return spectra


def _redefined(selection: Selection, definition: str) -> Spectra:
    identity, needed = _DEFINITIONS[definition]
    spectra = read_spectra(
        selection,
        f"""(
            select repertoire_key, clone_size, count(*) as clone_count
            from (
                select repertoire_key, sum(abundance) as clone_size from {selection.rows}
                where {needed} <> '' group by repertoire_key, {identity})
            group by all)""",
    )
    selection.leave_out(~selection.samples["repertoire_key"].isin(spectra), f"none of its rows has a {needed}")
    total = int(selection.samples["abundance"].sum())
    if lost := total - sum(each.depth for each in spectra.values()):
        selection.notes.append(f"Rows with no {needed} are in no clone: {lost:,} of an abundance of {total:,}.")
    return spectra


def _without_small_clones(selection: Selection, spectra: Spectra, smallest: int) -> Spectra:
    kept = {}
    for key, spectrum in spectra.items():
        if (is_kept := spectrum.sizes >= smallest).any():
            kept[key] = Spectrum(spectrum.sizes[is_kept], spectrum.clone_counts[is_kept])
    before = sum(each.richness for each in included(selection, spectra))
    dropped = before - sum(each.richness for each in kept.values())
    selection.notes.append(
        f"An abundance of {smallest} or more drops {dropped:,} of {before:,} clones ({dropped / max(before, 1):.0%})."
    )
    if dropped > before / 2:
        selection.warn(
            "--min-abundance is for deep read counts. Here it drops most clones, and can reverse a comparison."
        )
    selection.leave_out(~selection.samples["repertoire_key"].isin(kept), f"it has no clone of {smallest} or more")
    return kept
