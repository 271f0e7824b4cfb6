"""Commands on diversity profiles: making, clustering and classifying them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airrhouse.warehouse.api.analysing import Analysing

if TYPE_CHECKING:
    from airrhouse.warehouse.result import Result


class Profiling(Analysing):
    def profile(self, name: str, **options: Any) -> Result:
        """Store diversity and evenness profiles at a common depth, and return one row per sample and alpha."""
        return self._analyse("profile", name, options)

    def cluster(self, name: str, **options: Any) -> Result:
        """Store a complete-linkage tree of the profiles, and return each sample's cluster."""
        return self._analyse("cluster", name, options)

    def classify(self, name: str, **options: Any) -> Result:
        """Store a classifier of ``label``, and return one row: its accuracy on held-out subjects, and its p-value."""
        return self._analyse("classify", name, options)

    def predict(self, name: str, **options: Any) -> Result:
        """Score samples with the stored ``classifier``, and return one row per sample."""
        return self._analyse("predict", name, options)
