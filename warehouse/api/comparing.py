"""Commands that compare studies, check them, or simulate them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from airrhouse.warehouse.api.analysing import Analysing
from airrhouse.warehouse.api.base import PathLike
from airrhouse.warehouse.options.simulate import SimulateOptions

if TYPE_CHECKING:
    from airrhouse.warehouse.result import Result


class Comparing(Analysing):
    def batch(self, name: str, **options: Any) -> Result:
        """Store a check for batch effects, and return one row per factor and feature set."""
        return self._analyse("batch", name, options)

    def meta(self, name: str, **options: Any) -> Result:
        """Store a meta-analysis, and return one row per feature, pooled over the studies."""
        return self._analyse("meta", name, options)

    def duplicates(self, where: str | None = None, locus: str | None = None) -> Result:
        """Return pairs of identical samples, and of subjects who share far too many junctions. Nothing is stored."""
        from airrhouse.warehouse.analyses.duplicates import find_duplicates

        pairs, notes = find_duplicates(self.store, where, locus)
        return self._result({"duplicates": pairs}, notes)

    def simulate(self, folder: PathLike, **options: Any) -> Result:
        """Write a simulated cohort's files in a new folder, and return one row per sample. Nothing is loaded."""
        from airrhouse.warehouse.simulation.cohorts import planted_effects, simulate

        stated = SimulateOptions.of(options)
        samples = simulate(Path(folder).expanduser(), stated)
        heading = f"Wrote {len(samples):,} samples in {folder}, with a folder and a sample sheet for each study."
        return self._result({"samples": samples}, [heading, *planted_effects(stated)])
