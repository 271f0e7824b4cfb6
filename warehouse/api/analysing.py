"""Commands that store an analysis. Each takes its command's options as keywords."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airrhouse.warehouse.api.base import Base
from airrhouse.warehouse.options.analyses import AnalysisOptions, GroupGenesOptions, analysis_kinds

if TYPE_CHECKING:
    from airrhouse.warehouse.analyses.runner import Analysis
    from airrhouse.warehouse.result import Result


class Analysing(Base):
    def fingerprint(self, name: str, **options: Any) -> Result:
        """Store a PCA of gene usage, and return one row per replicate of each sample."""
        return self._analyse("fingerprint", name, options)

    def project(self, name: str, **options: Any) -> Result:
        """Place samples on the stored fingerprint ``onto``, and return one row per replicate of each."""
        return self._analyse("project", name, options)

    def trajectory(self, name: str, **options: Any) -> Result:
        """Store a PCA of each subject, and return one row per sample, in order of the column ``time``."""
        return self._analyse("trajectory", name, options)

    def group_genes(self, genes: Sequence[str] = (), **options: Any) -> Result:
        """Make analyses count these genes as one, and return the rows of gene_groups. No genes changes nothing."""
        from airrhouse.warehouse.upkeep.gene_groups import group_genes

        names = [genes] if isinstance(genes, str) else list(genes)
        rows, notes = group_genes(self.store, names, GroupGenesOptions.of(options))
        return self._result({"gene_groups": rows}, notes)

    def run_analysis(self, name: str, options: AnalysisOptions) -> Analysis:
        from airrhouse.warehouse.analyses.runner import run_analysis

        return run_analysis(self.store, name, options)

    def _analyse(self, kind: str, name: str, options: dict[str, Any]) -> Result:
        from airrhouse.warehouse.result import AnalysisResult, Origin

        stated = analysis_kinds()[kind].of(options)
        analysis = self.run_analysis(name, stated)
        tables = {table: rows.reset_index(drop=True) for table, rows in analysis.findings.tables.items()}
        for rows in tables.values():
            rows.insert(0, "analysis", name)
        return AnalysisResult.of(self._result(tables, analysis.notes), Origin.now(self.path, name, stated))
