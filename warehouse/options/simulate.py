"""Options of `simulate`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.base import Options, flag_of, option

FileFormat = Literal["airr", "imgt"]
# The smallest and largest value of each number. Beyond an alpha of 0.95, ranks overflow.
_RANGES = {
    "zipf_alpha": (0.01, 0.95),
    "zipf_b": (1e-9, 1),
    "case_share": (0, 1),
    "subject_spread": (0, 3),
    "batch_effect": (0, 3),
    "depth_spread": (0, 3),
    "fold": (0, 1000),
    "expansion": (0.001, 1000),
    "depth_effect": (0.001, 1000),
}


@dataclass(frozen=True, kw_only=True)
class SimulateOptions(Options):
    studies: int = option(1, "The number of studies.", "N", minimum=1)
    subjects: int = option(10, "Subjects in each study, cases and controls together.", "N", minimum=1)
    repeats: int = option(1, "Samples from each subject's repertoire.", "N", minimum=1)
    depth: int = option(5000, "Reads in a sample.", "N", minimum=1)
    zipf_alpha: float = option(0.7, "The Zipf-Mandelbrot alpha. Higher gives more rare clones.", "X")
    zipf_b: float = option(0.002, "The Zipf-Mandelbrot B: about the largest clone's frequency.", "X")
    subject_spread: float = option(0.2, "How subjects differ in gene usage and B, as a log-normal sigma.", "X")
    case_share: float = option(0.5, "The share of cases in odd studies, and of controls in even ones.", "X")
    gene: Sequence[str] = option((), "Group effect: a V gene that cases use --fold times as much. Repeatable.", "GENE")
    fold: float = option(2.5, "See --gene.", "X")
    expansion: float = option(1.0, "Group effect: cases' B is this many times larger.", "X")
    batch_effect: float = option(0.0, "How studies differ in V gene bias and B, as a log-normal sigma.", "X")
    depth_spread: float = option(0.0, "How studies, and samples in them, differ in depth, as a log-normal sigma.", "X")
    depth_effect: float = option(1.0, "Cases are sequenced this many times as deep.", "X")
    format: FileFormat = option("airr", "Write AIRR tables, or IMGT/HighV-QUEST archives.")  # noqa: RUF009
    seed: int = option(0, "The seed. The same options and seed give the same files.", "N", minimum=0)

    def check(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, int | float) or math.isnan(value) or not low <= value <= high:
                raise UsageError(f"{flag_of(name)} is a number from {low:g} to {high:g}, not {value!r}.")
