"""An analysis as the warehouse holds it."""

import json
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.report.colouring import IDS, Colourings
from airrhouse.warehouse.storage.statements import Connection, identifier, records, value


def analysis_names(db: Connection) -> list[str]:
    """Return the stored analyses, oldest first."""
    return [name for (name,) in db.execute("select analysis from analyses order by created_at, rowid").fetchall()]


def sample_metadata(db: Connection) -> pd.DataFrame:
    return db.execute("select * from samples order by study_id, sample_id").df()


class StoredAnalysis:
    def __init__(self, db: Connection, name: str) -> None:
        found = records(db, "select * from analyses where analysis = ?", [name])
        if not found:
            hint = nearest(name, analysis_names(db))
            raise AirrhouseError(f'There is no analysis "{name}"{hint}. `airrhouse status` lists them.')
        self.db, self.name, self.record = db, name, found[0]
        self.kind: str = self.record["kind"]
        self.locus: str = self.record["analysed_locus"]
        self.depth: int | None = self.record["depth"]
        self.sample_count: int = self.record["sample_count"]
        self.created_at: datetime = self.record["created_at"]
        self.is_stale = bool(self.record["is_stale"])
        self.notes: list[str] = self.record["notes"] or []
        self.options: dict[str, Any] = json.loads(self.record["parameters"])

    def table(self, name: str) -> pd.DataFrame:
        """Return the analysis's rows of a result table, in the order that they were stored."""
        return self.query(f"select * exclude (analysis) from {identifier(name)} where analysis = $name order by rowid")

    def query(self, sql: str, **parameters: Any) -> pd.DataFrame:
        """Run a query in which ``$name`` is the analysis's name."""
        return self.db.execute(sql, {"name": self.name, **parameters}).df()

    @cached_property
    def removed_count(self) -> int:
        """How many of its samples, or pools, have been removed from the warehouse, and so from its results."""
        query = """
            select count(*) from analysis_samples
            where analysis = ? and is_included and coalesce(pool_sample_id, sample_id) = sample_id"""
        return self.sample_count - int(value(self.db, query, [self.name]))

    def base(self) -> "StoredAnalysis | None":
        """Return the analysis that this one builds on, unless it has been run again or removed."""
        query = "select analysis from analyses where analysis = ? and created_at = ?"
        name = value(self.db, query, [self.record["based_on"], self.record["based_on_created_at"]])
        return StoredAnalysis(self.db, name) if name else None

    @cached_property
    def _metadata(self) -> pd.DataFrame:
        return sample_metadata(self.db)

    @cached_property
    def _pools(self) -> pd.DataFrame:
        return self.table("analysis_samples").dropna(subset="pool_sample_id")

    def colourings(self, samples: pd.DataFrame, *preferred: str | None, **computed: Any) -> Colourings:
        """Return the ways to colour these rows: by columns that the analysis computed, or by current metadata."""
        metadata = self._metadata.set_index(IDS, drop=False)
        if len(self._pools):
            # A pool goes by its first sample's id, but has only the values that all its samples share.
            members = metadata.reindex(pd.MultiIndex.from_frame(self._pools[IDS])).drop(columns=IDS)
            pools = members.groupby([self._pools[f"pool_{name}"].to_numpy() for name in IDS])
            is_mixed = (pools.nunique(dropna=False) > 1).rename_axis(IDS)
            metadata = metadata.mask(is_mixed.reindex(index=metadata.index, columns=metadata.columns, fill_value=False))
        return Colourings(samples, metadata.reset_index(drop=True), preferred, computed)
