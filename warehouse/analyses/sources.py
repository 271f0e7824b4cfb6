"""Where an analysis reads its data: the stored summaries, or ones made afresh under --rows and --pool."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from airrhouse.warehouse.storage.guarded import guarded, users_sql
from airrhouse.warehouse.storage.statements import Connection, among, literal


@dataclass(frozen=True)
class Sources:
    """Each method returns a bracketed SQL relation over the repertoires with these keys."""

    db: Connection
    row_filter: str | None = None
    # Stored repertoire -> the repertoire that stands for its pool. Empty without --pool.
    pool_of: Mapping[int, int] = field(default_factory=dict)
    # A temporary table of clones, once a filter or a pool has made the stored summaries wrong.
    regrouped: str | None = None

    def rows(self, keys: Iterable[int]) -> str:
        stored = among("repertoire_key", self._stored_keys(keys))
        table = "rearrangements"
        if self.row_filter:
            # The line breaks keep a trailing comment from swallowing the bracket.
            table = guarded(f"select * from rearrangements where {stored} and (\n{self.row_filter}\n)")
        return self._pooled(f"(select * from {table} where {stored} and is_counted)")

    def clones(self, keys: Iterable[int]) -> str:
        table = self.regrouped or "repertoire_clones join gene_pairs using (pair_key)"
        return f"""(
            select repertoire_key, v_gene, j_gene, junction_aa, abundance
            from {table} where {among("repertoire_key", keys)})"""

    def vj_summaries(self, keys: Iterable[int]) -> str:
        wanted = list(keys)
        stored = f"(select * from vj_summaries where {among('repertoire_key', self._stored_keys(wanted))})"
        if not self.regrouped:
            return stored
        # A V x J count table has no rows to filter or to regroup, so its counts can only be added up.
        return f"""(
            select repertoire_key, v_gene, j_gene, count(*) as clone_count, sum(abundance)::bigint as abundance
            from {self.clones(wanted)} group by all
            union all
            select repertoire_key, v_gene, j_gene, sum(clone_count)::bigint, null
            from {self._pooled(stored)} where abundance is null group by all)"""

    def clone_spectra(self, keys: Iterable[int]) -> str:
        if not self.regrouped:
            return f"(select * from clone_spectra where {among('repertoire_key', keys)})"
        return f"""(
            select repertoire_key, abundance as clone_size, count(*) as clone_count
            from {self.clones(keys)} group by all)"""

    def regroup(self, keys: Iterable[int], row_filter: str | None, pool_of: Mapping[int, int]) -> Self:
        """Return sources whose clones are formed from the rows that pass the filter, pool by pool."""
        table = f"temp.clones_{uuid.uuid4().hex}"
        sources = replace(self, row_filter=row_filter, pool_of=pool_of, regrouped=table)
        with users_sql("--rows"):
            self.db.execute(f"""
                create temp table {table} as
                select repertoire_key, v_gene, j_gene, junction_aa, sum(abundance)::bigint as abundance
                from {sources.rows(keys)} group by all order by repertoire_key""")
        return sources

    def with_totals(self, repertoires: pd.DataFrame) -> pd.DataFrame:
        """Return rows of `repertoires` with their totals counted again from these sources."""
        totals = self.db.sql(f"""
            select repertoire_key, sum(clone_count)::bigint as clone_count, sum(abundance)::bigint as abundance,
                sum(clone_count) filter (where v_gene is not null and j_gene is not null)::bigint as vj_clone_count
            from {self.vj_summaries(repertoires["repertoire_key"])} group by repertoire_key""").df()
        found = repertoires.drop(columns=totals.columns[1:]).merge(totals, on="repertoire_key", how="left")
        counts = ["clone_count", "vj_clone_count"]
        found[counts] = found[counts].fillna(0).astype("int64")
        return found

    def _stored_keys(self, keys: Iterable[int]) -> set[int]:
        wanted = set(map(int, keys))
        return wanted | {member for member, pool in self.pool_of.items() if pool in wanted}

    def _pooled(self, relation: str) -> str:
        if not self.pool_of:
            return relation
        pools = f"""
            select unnest({literal(list(self.pool_of))}::integer[]) as repertoire_key,
                unnest({literal(list(self.pool_of.values()))}::integer[]) as pool_key"""
        return f"""(
            select * exclude (pool_key) replace (pool_key as repertoire_key)
            from {relation} join ({pools}) using (repertoire_key))"""
