"""Which stored genes a query's V or J call accepts."""

from collections import defaultdict

from airrhouse.loaders.genes import HUMAN, family_of, imgt_spelling, names_in, resolve_name
from airrhouse.warehouse.storage.statements import Connection, insert


def accepted_genes(db: Connection, segment: str, calls: set[str]) -> set[str]:
    """Make the table ``accepted_<segment>`` of (call, species, gene), and return the calls that accept nothing.

    A call accepts each gene of a tie, the genes that reads cannot tell from those, and every gene of a bare family.
    """
    stored = [gene for (gene,) in db.execute(f"select distinct {segment}_gene from gene_pairs").fetchall() if gene]
    twins: dict[tuple[str, str], set[str]] = defaultdict(set)
    groups = "select species, list(gene) from gene_groups group by species, gene_group"
    for species, genes in db.execute(groups).fetchall():
        for gene in genes:
            twins[species, gene].update(genes)
    rows = []
    for (species,) in db.execute("select distinct species from sample_records").fetchall():
        for call in calls:
            named = {gene for name in names_in(call) for gene in _genes_named(name, species, stored)}
            accepted = named.union(*(twins[species or HUMAN, gene] for gene in named)).intersection(stored)
            rows += [{"call": call, "species": species, "gene": gene} for gene in accepted]
    db.execute(f"create temp table accepted_{segment} (call varchar, species varchar, gene varchar)")
    insert(db, f"accepted_{segment}", rows)
    return calls - {row["call"] for row in rows}


def _genes_named(name: str, species: str | None, stored: list[str]) -> list[str]:
    if gene := resolve_name(name, species).name:
        return [gene]
    return [gene for gene in stored if family_of(gene) == family_of(imgt_spelling(name))]
