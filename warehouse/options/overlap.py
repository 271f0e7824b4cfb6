"""Options of `overlap`."""

from dataclasses import dataclass
from typing import Literal

from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.options.base import option


@dataclass(frozen=True, kw_only=True)
class OverlapOptions(AnalysisOptions):
    """Measure how many clones each pair of samples shares, and how much of each sample they make up."""

    kind = "overlap"
    example = "airrhouse overlap sharing --where \"study_id = 'flu2026'\""
    keeps_identical = True

    clone: Literal["vj_aa", "junction_aa", "vj_nt"] = option(
        "vj_aa", "What must be equal: genes and amino acids, amino acids alone, or genes and nucleotides."
    )
