"""Options of `fingerprint`, and of `project` and `trajectory`, which build on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.analyses import GENES_HELP, AnalysisOptions, Genes
from airrhouse.warehouse.options.base import option

Features = Literal["vj_usage", "v_usage", "j_usage", "cdr3_length", "cdr3_charge", "amino_acids"]


@dataclass(frozen=True, kw_only=True)
class FeatureOptions(AnalysisOptions):
    """How a sample becomes points: what is counted, and how it is drawn and transformed."""

    preset: Literal["sevy2020"] | None = option(None, "Follow the paper's recipe exactly. It needs deep samples.")
    features: Features = option("vj_usage", "What to count in each sample's clones.")  # noqa: RUF009
    genes: Genes | None = option(None, f"{GENES_HELP} By default group; exact under --preset.")  # noqa: RUF009
    depth: int | None = option(None, "Clones to draw from each sample. By default the common depth.", "N", minimum=1)
    replicates: int = option(10, "Draws from each sample.", "N", minimum=1)

    @property
    def counts_genes(self) -> bool:
        return self.features.endswith("_usage")

    def check(self) -> None:
        if self.genes is None:
            object.__setattr__(self, "genes", "exact" if self.preset else "group")
        if not self.preset:
            return
        if self.genes != "exact":
            raise UsageError(f"--preset {self.preset} counts exact genes. Leave out --genes or --preset.")
        if not self.counts_genes:
            if self.depth is not None:
                raise UsageError(f"--preset {self.preset} draws no clones for {self.features}. Leave out --depth.")
        elif (self.locus or "IGH").upper() != "IGH":
            raise UsageError(f"--preset {self.preset} counts IGH genes. For {self.locus}, leave out --preset.")
        else:
            object.__setattr__(self, "locus", "IGH")


@dataclass(frozen=True, kw_only=True)
class FingerprintOptions(FeatureOptions):
    """Place each sample by its V-J usage at a common depth, with PCA, and cluster the samples with k-means."""

    kind = "fingerprint"
    example = "airrhouse fingerprint first --where \"tissue = 'blood'\" --group diagnosis"

    clusters: int = option(2, "The number of k-means clusters.", "K", minimum=1)
    group: str | None = option(None, "Test whether samples are closer within this column's groups.", "COLUMN")
    permutations: int = option(9999, "Shuffles of subjects for the test of --group.", "N", minimum=1)
    rdi: bool = option(False, "Also store the Repertoire Dissimilarity Index of every pair, and test --group on it.")
    correct: Sequence[str] = option((), "Remove the effect of this batch column. Repeatable.", "COLUMN")
    protect: Sequence[str] = option((), "Keep this column's effect under --correct. Repeatable.", "COLUMN")

    def check(self) -> None:
        super().check()
        if self.protect and not self.correct:
            raise UsageError("--protect names what --correct must keep. Name the batch with --correct.")
        if self.correct and self.preset:
            raise UsageError("--correct works on the default fingerprint's square roots. Leave out --preset.")
        if self.rdi and self.features == "amino_acids":
            raise UsageError("--rdi compares counts of clones, and amino_acids counts residues. Leave out one of them.")
        if self.preset and self.group and self.counts_genes:
            object.__setattr__(self, "rdi", True)


@dataclass(frozen=True, kw_only=True)
class ProjectOptions(AnalysisOptions):
    """Place samples on a stored fingerprint without refitting it, and find their nearest stored neighbours."""

    kind = "project"
    example = "airrhouse project arrivals --onto first --where \"study_id = 'flu2027'\""

    onto: str = option(..., "The stored fingerprint. Its locus, --rows and --pool are the defaults here.", "NAME")
    neighbours: int = option(3, "The number of nearest samples to store for each.", "K", minimum=1)


@dataclass(frozen=True, kw_only=True)
class TrajectoryOptions(FeatureOptions):
    """Follow each subject's repertoire over time, on principal components of that subject alone."""

    kind = "trajectory"
    example = "airrhouse trajectory course --time visit --levels baseline,week1,week4"

    time: str = option(..., "The column that orders a subject's samples: numbers, dates, or --levels.", "COLUMN")
    levels: Sequence[str] = option((), "The values of --time, in order. Repeat it, or use commas.", "VALUES")
