"""A stored analysis that another builds on, without fitting it again."""

from dataclasses import replace
from typing import Any, TypeVar

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.storage.inputs import gene_groups_version
from airrhouse.warehouse.storage.statements import Connection, records, value

Chosen = TypeVar("Chosen", bound=AnalysisOptions)
# A row of `analyses`.
Base = dict[str, Any]
# A sample with more of its clones than this in features that the base never saw is named.
UNSEEN_SHARE = 0.05


def stored_base(db: Connection, name: str, kind: str, noun: str) -> Base:
    stored = {each["analysis"]: each for each in records(db, "select * from analyses where kind = ?", [kind])}
    if name not in stored:
        raise AirrhouseError(f'There is no stored {noun} "{name}"{nearest(name, stored)}.')
    base = stored[name]
    if base["gene_groups_version"] not in (None, gene_groups_version(db, base["analysed_locus"])):
        raise AirrhouseError(f"The gene groups have changed since {name} was made. Run `airrhouse refresh` first.")
    return base


def selecting_like(base: Base, recipe: AnalysisOptions, options: Chosen, noun: str) -> Chosen:
    """Take over the base's locus, and its --rows and --pool unless others are given."""
    name, locus = base["analysis"], base["analysed_locus"]
    if (options.locus or locus).lower() != locus.lower():
        raise AirrhouseError(f"{name} is a {noun} of {locus}, not of {options.locus}. Leave out --locus.")
    return replace(options, locus=locus, rows=options.rows or recipe.rows, pool=options.pool or recipe.pool)


def build_on(selection: Selection, base: Base, counts_genes: bool) -> None:
    """Record the dependence, and leave out samples whose genes are another species'."""
    name = selection.depth_set_by = base["analysis"]
    selection.inputs.based_on, selection.inputs.based_on_created_at = name, base["created_at"]
    if base["is_stale"]:
        selection.warn(f"{name} is stale, and is used as it was stored. `airrhouse refresh` would refit it.")
    query = """
        select max(species) from samples join analysis_samples using (study_id, sample_id)
        where analysis = ? and is_included"""
    if counts_genes and (species := value(selection.db, query, [name])):
        selection.leave_out(selection.column("species").fillna(species) != species, f"{name} is of {species} genes")
