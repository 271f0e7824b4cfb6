"""Options of `batch` and `meta`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.analyses import GeneOptions
from airrhouse.warehouse.options.base import option

Compared = Literal["diversity", "v_usage", "j_usage", "vj_usage", "cdr3_length"]


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(GeneOptions):
    alpha: Sequence[float] = option((0, 1, 2), "A Hill order. Repeatable; by default 0, 1 and 2.", "X", minimum=0)
    depth: int | None = option(None, "Clones to draw from each sample. By default the common depth.", "N", minimum=1)
    diversity_depth: int | None = option(None, "The same for diversity, in the samples' count unit.", "N", minimum=1)

    def check(self) -> None:
        if not self.alpha:
            raise UsageError("--alpha needs at least one order.")


@dataclass(frozen=True, kw_only=True)
class BatchOptions(ComparisonOptions):
    """Test whether V-J usage, diversity and CDR3 length differ between batches, such as studies, runs or protocols."""

    kind = "batch"
    example = "airrhouse batch labs --by study_id --by lane --group diagnosis"

    by: Sequence[str] = option(("study_id",), "What makes a batch. Repeatable; by default study_id.", "COLUMN")
    group: str | None = option(None, "The biology. It and the batch are each tested allowing for the other.", "COLUMN")
    permutations: int = option(999, "Shuffles behind each p-value.", "N", minimum=20)

    def check(self) -> None:
        super().check()
        if not self.by:
            raise UsageError("--by needs at least one column.")


@dataclass(frozen=True, kw_only=True)
class MetaOptions(ComparisonOptions):
    """Estimate a label's effect inside each study, and pool the effects with random effects."""

    kind = "meta"
    example = "airrhouse meta disease --label diagnosis --case MS --control healthy --control HC --adjust age"

    label: Sequence[str] = option(..., "Cases and controls, or a number such as age. Repeatable.", "COLUMN")
    case: Sequence[str] = option((), "A value of the label that marks a case. Repeatable.", "VALUE")
    control: Sequence[str] = option((), "A value of the label that marks a control. Repeatable.", "VALUE")
    adjust: Sequence[str] = option((), "A covariate to fit inside each study. Repeatable.", "COLUMN")
    by: str = option("study_id", "What to pool over.", "COLUMN")
    features: Sequence[Compared] = option(get_args(Compared), "A feature set. Repeatable; by default all five.")

    def check(self) -> None:
        super().check()
        if not self.label or not self.features:
            raise UsageError("--label and --features each need at least one value.")
        if bool(self.case) != bool(self.control):
            raise UsageError("Give both --case and --control, or neither for a numeric label.")
