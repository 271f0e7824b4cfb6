"""Commands that store an analysis. Each takes its command's options as keywords."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airrhouse.warehouse.api.base import Base
from airrhouse.warehouse.options.analyses import AnalysisOptions, analysis_kinds

if TYPE_CHECKING:
    from airrhouse.warehouse.analyses.runner import Analysis
    from airrhouse.warehouse.result import Result


class Analysing(Base):
    def fingerprint(self, name: str, **options: Any) -> Result:
        """Store a PCA of gene usage, and return one row per replicate of each sample."""
        return self._analyse("fingerprint", name, options)

    def run_analysis(self, name: str, options: AnalysisOptions) -> Analysis:
        from airrhouse.warehouse.analyses.runner import run_analysis

        return run_analysis(self.store, name, options)

    def _analyse(self, kind: str, name: str, options: dict[str, Any]) -> Result:
        analysis = self.run_analysis(name, analysis_kinds()[kind].of(options))
        tables = {table: rows.reset_index(drop=True) for table, rows in analysis.findings.tables.items()}
        for rows in tables.values():
            rows.insert(0, "analysis", name)
        return self._result(tables, analysis.notes)
