"""What an analysis depends on besides its samples: the gene groups, and another stored analysis."""

from dataclasses import dataclass
from datetime import datetime

from airrhouse.warehouse.storage.statements import Connection, literal, value


@dataclass
class Inputs:
    """Columns of `analyses`, filled in by whatever reads these inputs."""

    gene_groups_version: str | None = None
    based_on: str | None = None
    based_on_created_at: datetime | None = None


def _groups_digest(locus: str) -> str:
    """Return SQL for a digest of the groups of a locus. TRA and TRD share V genes, so they share groups."""
    return f"""(
        select md5(coalesce(string_agg(distinct name, ' ' order by name), ''))
        from (select species || ' ' || gene_group as name, gene from gene_groups)
        where replace(gene[:3], 'TRD', 'TRA') = replace({locus}, 'TRD', 'TRA') or {locus} = 'unknown')"""


def gene_groups_version(db: Connection, locus: str) -> str:
    return str(value(db, f"select {_groups_digest(literal(locus))}"))


# A filter over `analyses`: those whose inputs have changed, or are gone.
OUTDATED = f"""(
    gene_groups_version <> {_groups_digest("analyses.analysed_locus")}
    or based_on is not null and not exists (
        select 1 from analyses as bases
        where bases.analysis = analyses.based_on and bases.created_at = analyses.based_on_created_at
    ))"""


def mark_outdated(db: Connection) -> None:
    """Make such analyses stale until they are run again: no selection has the version NULL."""
    db.execute(f"update analyses set is_stale = true, selection_version = null where {OUTDATED}")
