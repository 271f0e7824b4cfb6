"""Add to the groups of genes that analyses count as one, or undo an addition."""

import re

import pandas as pd

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.loaders.genes import HUMAN, has_gene_list, names_in, resolve_name
from airrhouse.loaders.sheets import nearest
from airrhouse.loaders.species import species_name
from airrhouse.warehouse.options.analyses import GroupGenesOptions
from airrhouse.warehouse.storage.statements import Connection, value
from airrhouse.warehouse.storage.store import Store
from airrhouse.warehouse.storage.writing import publishing, write


def group_genes(store: Store, names: list[str], options: GroupGenesOptions) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows of gene_groups after the change, and what was done."""
    notes = []
    species = species_name(options.species) if options.species else None
    if names or options.remove:
        with write(store) as db, publishing(db):
            species = species or _only_species(db)
            genes = _resolved(db, names, species)
            notes.append((_remove if options.remove else _add)(db, species, genes))
    with store.read() as db:
        if notes and (stale := value(db, "select count(*) from analyses where is_stale")):
            notes.append(f"Stale analyses: {stale:,}. `airrhouse refresh` runs them again.")
        query = "select * from gene_groups where species = coalesce(?, species) order by all"
        return db.execute(query, [species]).df(), notes


def _only_species(db: Connection) -> str:
    stored = value(db, "select list(distinct species order by species) from samples where species is not null")
    if len(stored or ()) > 1:
        raise AirrhouseError(f"The samples are {' and '.join(stored)}. Say whose genes these are with --species.")
    return str(stored[0]) if stored else HUMAN


def _resolved(db: Connection, names: list[str], species: str) -> list[str]:
    """Return the genes under the names that they are stored with, however the user spelled them."""
    stored = value(db, "select list_distinct(list(v_gene) || list(j_gene)) from gene_pairs") or []
    added = value(db, "select flatten(list(genes)) from added_gene_groups") or []
    genes = set()
    for name in (name for each in names for part in each.split("+") for name in names_in(part)):
        gene = resolve_name(name, species)
        if gene.name is None:
            raise AirrhouseError(f"{name} is a family, not a gene. Name its genes, or analyse with --genes family.")
        if gene.name not in (*stored, *added) and not (gene.is_known and has_gene_list(species, gene.name)):
            raise AirrhouseError(f"{name} is no known {species} gene, and no sample has it{nearest(name, stored)}.")
        genes.add(gene.name)
    return sorted(genes)


def _add(db: Connection, species: str, genes: list[str]) -> str:
    if len(genes) < 2:
        raise UsageError("A group needs two or more different genes.")
    # TRA and TRD share V genes.
    kinds = {gene[:4].replace("TRDV", "TRAV") for gene in genes if re.match("IG|TR", gene)}
    if len(kinds) > 1 or not all(kind.endswith(("V", "J")) for kind in kinds):
        raise UsageError(f"A group is V genes, or J genes, of one locus. {', '.join(genes)} are not.")
    covering = """
        select gene_group from gene_groups where species = ? group by gene_group having list_has_all(list(gene), ?)"""
    if group := value(db, covering, [species, genes]):
        return f"{group} is already a {species} group."
    db.execute("insert into added_gene_groups (species, genes) values (?, ?)", [species, genes])
    return f"Analyses now count the {species} genes {', '.join(genes)} as one."


def _remove(db: Connection, species: str, genes: list[str]) -> str:
    if not genes:
        raise UsageError("--remove needs a gene of the group.")
    query = "delete from added_gene_groups where species = ? and list_has_any(genes, ?) returning genes"
    if not (removed := db.execute(query, [species, genes]).fetchall()):
        raise AirrhouseError(
            f"No added {species} group has {' or '.join(genes)}. Built-in groups stay; analyse with --genes exact."
        )
    return f"Removed: {', '.join('+'.join(group) for (group,) in removed)}."
