"""Options of `profile` and `cluster`, and of everything else that starts from diversity profiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.options.base import option

Clone = Literal["vj_aa", "junction_aa", "vj_nt", "clone_id"]
MOST_ALPHAS, HIGHEST_FINITE_ALPHA = 2_000, 1_000
MOST_SAMPLES_CROSSED = 100


def parse_alphas(texts: Sequence[str]) -> list[float]:
    """Return the distinct orders, rising. Ranges are counted in decimal, so that 1 is exactly 1.

    >>> parse_alphas(["0:0.3:0.1,inf", "2"])
    [0.0, 0.1, 0.2, 0.3, 2.0, inf]
    """
    alphas: set[float] = set()
    for part in (part for text in texts for part in text.split(",")):
        try:
            start, stop, step = map(Decimal, part.split(":")) if ":" in part else (Decimal(part), None, Decimal(0))
            count = 1 if stop is None else math.floor((stop - start) / step) + 1
            if not (start >= 0 and step >= 0 and count > 0):
                raise ValueError(part)
        except (ArithmeticError, ValueError):
            raise UsageError(
                f"--alphas takes orders of 0 or more, as in 0,1,2,inf, or START:STOP:STEP, not {part!r}."
            ) from None
        alphas.update(float(start + at * step) for at in range(min(count, MOST_ALPHAS + 1)))
    if len(alphas) > MOST_ALPHAS or any(HIGHEST_FINITE_ALPHA < each < math.inf for each in alphas):
        raise UsageError(f"--alphas takes at most {MOST_ALPHAS:,} orders, each up to {HIGHEST_FINITE_ALPHA:,} or inf.")
    return sorted(alphas)


@dataclass(frozen=True, kw_only=True)
class DiversityOptions(AnalysisOptions):
    """How profiles are taken. Options that a preset may set are None until ``check`` settles them."""

    preset: Literal["greiff2015"] | None = option(
        None, "The paper's recipe, for deep read counts: amino-acid junctions of 6 or more, seen twice, as observed."
    )
    alphas: Sequence[str] = option((), "Hill orders, as in 0,1,2,inf or 0:10:0.2, which is the default.", "LIST")
    clone: Clone | None = option(None, "What a clone is. By default vj_aa: V gene, J gene and amino-acid junction.")  # noqa: RUF009
    min_abundance: int | None = option(None, "Drop clones smaller than this.", "N", minimum=1)
    min_length: int | None = option(None, "Drop junctions with fewer amino acids than this.", "N", minimum=1)
    max_length: int | None = option(None, "Drop junctions with more amino acids than this.", "N", minimum=1)
    depth: int | None = option(None, "The abundance to rarefy to. By default the common depth.", "N", minimum=1)
    coverage: bool = option(False, "Compare at the highest coverage that all samples reach, not at one depth.")
    target_coverage: float | None = option(None, "Compare at this coverage, between 0 and 1.", "SHARE")
    observed: bool = option(False, "Take each sample as it is. Depth then affects the result.")

    @property
    def orders(self) -> list[float]:
        return parse_alphas(self.alphas)

    def check(self) -> None:
        self._set(alphas=tuple(map(str, self.alphas)) or ("0:10:0.2",))
        self._set(coverage=self.coverage or self.target_coverage is not None)
        parse_alphas(self.alphas)
        if self.preset:
            self._default(clone="junction_aa", min_abundance=2, min_length=6)
            self._set(observed=self.observed or not (self.depth or self.coverage))
        self._default(clone="vj_aa", min_abundance=1)
        if bool(self.depth) + self.coverage + self.observed > 1:
            raise UsageError("--depth, --coverage and --observed are alternatives. Give one of them.")
        if self.target_coverage is not None and not 0 < self.target_coverage < 1:
            raise UsageError(f"--target-coverage is above 0 and below 1, not {self.target_coverage!r}.")
        if self.coverage and self.min_abundance != 1:
            raise UsageError("Coverage is estimated from the clones seen once, so it needs --min-abundance 1.")
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise UsageError(f"--min-length {self.min_length} is above --max-length {self.max_length}.")

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _default(self, **values: Any) -> None:
        self._set(**{name: value for name, value in values.items() if getattr(self, name) is None})


_ROBUSTNESS = "Also store how profiles, crossings and clusters hold up from 10% to 100% of the depth."


@dataclass(frozen=True, kw_only=True)
class ProfileOptions(DiversityOptions):
    """Store each sample's diversity and evenness over a range of Hill orders, at a depth that all samples reach."""

    kind = "profile"
    example = "airrhouse profile first --alphas 0,1,2,inf --intervals"

    intervals: bool = option(False, "Add 95% intervals, up to alpha 3, for the error that comes from sampling clones.")
    crossings: bool | None = option(
        None, f"Store the pairs of profiles that cross. By default, for up to {MOST_SAMPLES_CROSSED} samples."
    )
    robustness: bool = option(False, _ROBUSTNESS)

    def check(self) -> None:
        super().check()
        if self.intervals and (self.coverage or self.min_abundance != 1):
            raise UsageError(
                "--intervals would be too narrow with --coverage, or once small clones are dropped. "
                "Compare at a depth or --observed, with --min-abundance 1."
            )


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(DiversityOptions):
    """Cluster the samples' diversity or evenness profiles by complete linkage, and store the tree and its cut."""

    kind = "cluster"
    example = "airrhouse cluster shapes --features evenness --clusters 3"

    features: Literal["diversity", "evenness"] = option("diversity", "The profiles to cluster.")
    distance: Literal["euclidean", "correlation"] | None = option(
        None, "By default euclidean for diversity, and correlation for evenness."
    )
    clusters: int = option(2, "The number of clusters to cut the tree into.", "K", minimum=1)
    robustness: bool = option(False, _ROBUSTNESS)

    def check(self) -> None:
        super().check()
        self._default(distance=DISTANCES[self.features])
        if self.distance == "correlation" and len(self.orders) < 3:
            raise UsageError("A correlation between profiles needs at least three --alphas.")


DISTANCES = {"diversity": "euclidean", "evenness": "correlation"}
