"""Options of `classify` and `predict`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.analyses import AnalysisOptions, GeneOptions
from airrhouse.warehouse.options.base import flag_of, option
from airrhouse.warehouse.options.profiles import DiversityOptions

MOST_SUBJECTS_ALONE, USUAL_FOLDS = 50, 20
_OF_PROFILES = ("preset", "min_length", "max_length", "coverage", "observed", "log")


@dataclass(frozen=True, kw_only=True)
class ClassifyOptions(GeneOptions, DiversityOptions):
    """Predict a label from profiles or V-J usage, test it by nested cross-validation, and store the classifier."""

    kind = "classify"
    example = "airrhouse classify status --label diagnosis --case CLL --control healthy"

    label: str = option(..., "The column of samples to predict.", "COLUMN")
    case: Sequence[str] = option(
        (), "A value that counts as a case. Repeatable. Needed if there are over two.", "VALUE"
    )
    control: Sequence[str] = option((), "A value that counts as a control. Repeatable. By default the rest.", "VALUE")
    features: Literal["diversity", "evenness", "vj_usage"] = option("diversity", "What to predict from.")
    log: bool | None = option(None, "Take logarithms of the profiles. By default yes, except under --preset.")
    model: Literal["psvm", "logistic"] = option("psvm", "P-SVM, which selects features, or ridge logistic regression.")
    max_features: int = option(20, "Pass over P-SVM settings that select more features than this.", "N", minimum=1)
    permutations: int = option(1000, "Shuffles of the label for the p-value. 0 gives none.", "N", minimum=0)
    hold_out: str | None = option(None, "Test on each value of this column in turn, such as study_id.", "COLUMN")
    folds: int | None = option(
        None, f"Folds of subjects. By default one each, or {USUAL_FOLDS} above {MOST_SUBJECTS_ALONE} subjects.", "K", 3
    )

    def check(self) -> None:
        super().check()
        self._set(case=tuple(map(str, self.case)), control=tuple(map(str, self.control)))
        if self.features != "vj_usage":
            self._default(log=not self.preset)
            return
        is_stated = {"clone": self.clone != "vj_aa", "min_abundance": self.min_abundance != 1}
        for name in (*_OF_PROFILES, *is_stated):
            if is_stated.get(name, getattr(self, name)):
                raise UsageError(f"{flag_of(name)} is for profiles, not for --features vj_usage. --rows filters both.")


@dataclass(frozen=True, kw_only=True)
class PredictOptions(AnalysisOptions):
    """Score samples with a stored classifier, without fitting it again."""

    kind = "predict"
    example = "airrhouse predict arrivals --classifier status --where \"study_id = 'cll2027'\""

    classifier: str = option(..., "The stored classifier. Its locus, --rows and --pool are the defaults here.", "NAME")
