"""Options of `fingerprint`."""

from dataclasses import dataclass

from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.options.base import option


@dataclass(frozen=True, kw_only=True)
class FingerprintOptions(AnalysisOptions):
    """Place each sample by its V-J usage at a common depth, with PCA, and cluster the samples with k-means."""

    kind = "fingerprint"
    example = "airrhouse fingerprint first --where \"tissue = 'blood'\" --clusters 3"

    clusters: int = option(2, "The number of k-means clusters.", "K", minimum=1)
    depth: int | None = option(None, "Clones to draw from each sample. By default the common depth.", "N", minimum=1)
    replicates: int = option(10, "Draws from each sample.", "N", minimum=1)
