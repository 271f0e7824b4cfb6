"""The name that a gene is counted under, by --genes."""

from collections.abc import Callable

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.genes import HUMAN, family_of
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.analyses import Genes
from airrhouse.warehouse.storage.inputs import gene_groups_version


def one_species(selection: Selection) -> str | None:
    if len(species := sorted(selection.column("species").dropna().unique())) > 1:
        raise AirrhouseError(
            f"The selected samples are {' and '.join(species)}, whose genes share names but are not the same. "
            f"Select one species, as in --where \"species = '{species[0]}'\"."
        )
    return species[0] if species else None


def gene_namer(selection: Selection, genes: Genes) -> Callable[[str], str]:
    """Return the function from a gene to its feature's name. A group's name lists all of its genes."""
    species = one_species(selection)
    if genes != "group":
        return family_of if genes == "family" else str
    selection.inputs.gene_groups_version = gene_groups_version(selection.db, selection.locus)
    listed = "select list(gene) from gene_groups where species = ? group by gene_group"
    members_of: dict[str, set[str]] = {}
    for (group,) in selection.db.execute(listed, [species or HUMAN]).fetchall():
        members = set(group).union(*(members_of.get(gene, ()) for gene in group))
        members_of |= dict.fromkeys(members, members)
    names = {gene: "+".join(sorted(members)) for gene, members in members_of.items()}
    return lambda gene: names.get(gene, gene)
