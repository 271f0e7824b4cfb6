"""Which samples are cases and which controls, and how they are held out and shuffled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.analyses.confounding import confounded_studies, refusal
from airrhouse.warehouse.analyses.factors import text_of
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import refuse_label_of_study, study_codes, subject_codes
from airrhouse.warehouse.options.classify import MOST_SUBJECTS_ALONE, USUAL_FOLDS, ClassifyOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.nested import Folds, Mask
from airrhouse.warehouse.stats.permutations import Codes, Shuffler, codes_of, levels_within, shuffler

# Two rounds of holding out must leave one.
_FEWEST_SUBJECTS = 3
_NOTABLE_ACCURACY = 0.55
_CONTROL_WORDS = re.compile(
    r"(healthy|control|ctrl|hc|hd|normal|neg|negative|placebo|baseline|untreated)s?(\W|_|$)", re.I
)


@dataclass(frozen=True)
class Classes:
    column: str
    cases: list[str]
    controls: list[str]

    @property
    def names(self) -> tuple[str, str]:
        return " or ".join(self.cases), " or ".join(self.controls)

    def is_case(self, selection: Selection) -> Mask:
        return _as_text(selection, self.column).isin(self.cases).to_numpy()

    def named(self, is_case: Mask) -> NDArray[np.str_]:
        return np.where(is_case, *self.names)

    def of(self, selection: Selection) -> NDArray[np.str_]:
        return self.named(self.is_case(selection))


def choose_classes(selection: Selection, options: ClassifyOptions) -> Classes:
    """Leave out the samples that are in neither class, or that lack the column of --hold-out."""
    for name in filter(None, (options.label, options.hold_out)):
        selection.leave_out(selection.column(name).isna(), f"it has no {name}")
    selection.require(2, "A classifier")
    column = str(selection.column(options.label).name)
    values = list(dict.fromkeys(_as_text(selection, column)[selection.column(column).sort_values().index]))
    cases, controls = (_find(stated, values, column) for stated in (options.case, options.control))
    if len(values) < 2 or (len(values) > 2 and not (cases or controls)):
        fix = "Name two classes with --case and --control." if values[1:] else "A classifier needs two."
        raise AirrhouseError(f"In the selected samples {column} is {some_of(values)}. {fix}")
    if not (cases or controls):
        is_reversed = _CONTROL_WORDS.match(values[1]) and not _CONTROL_WORDS.match(values[0])
        cases = values[:1] if is_reversed else values[1:]
    cases = cases or [each for each in values if each not in controls]
    controls = controls or [each for each in values if each not in cases]
    if set(cases) & set(controls) or not (cases and controls):
        raise AirrhouseError(f"--case and --control each need values of their own. {column} is {some_of(values)}.")
    selection.leave_out(~_as_text(selection, column).isin(cases + controls), f"its {column} is in neither class")
    return Classes(column, cases, controls)


def _as_text(selection: Selection, column: str) -> "pd.Series[str]":
    return selection.column(column).astype(object).map(text_of)


def _find(stated: Sequence[str], values: list[str], column: str) -> list[str]:
    found = []
    for text in stated:
        alike = [each for each in values if each.lower() in (text.lower(), text.removesuffix(".0"))]
        if not alike:
            raise AirrhouseError(f'No selected sample has the {column} "{text}"{nearest(text, values)}.')
        found += [text] if text in values else alike
    return list(dict.fromkeys(found))


def plan_folds(selection: Selection, classes: Classes, options: ClassifyOptions) -> Folds:
    """Folds are blind to the label, so that the real labels and their shuffles are treated alike."""
    subjects, is_case = subject_codes(selection), classes.is_case(selection)
    for name, is_member in zip(classes.names, (is_case, ~is_case), strict=True):
        if (found := len(set(subjects[is_member]))) < _FEWEST_SUBJECTS:
            problem = (
                f"Nested cross-validation needs {_FEWEST_SUBJECTS} subjects in each class, and {name} has {found}."
            )
            raise AirrhouseError("\n".join([problem, *selection.left_out_notes()]))
    people = int(subjects.max()) + 1
    count = options.folds or (people if people <= MOST_SUBJECTS_ALONE or options.preset else USUAL_FOLDS)
    inner = subjects if count >= people else np.random.default_rng(options.seed).permutation(people)[subjects] % count
    outer = pd.factorize(selection.column(options.hold_out), sort=True)[0] if options.hold_out else inner
    folds = Folds(subjects, outer, inner)
    for fold, is_training in enumerate(folds.trainings):
        if len(set(is_case[is_training])) < 2:
            raise AirrhouseError(_nothing_to_learn(selection, options, outer == fold))
    held_out = options.hold_out or ("subject" if count >= people else f"of {count} folds of subjects")
    selection.notes.append(
        f"{is_case.sum():,} cases ({classes.names[0]}) and {(~is_case).sum():,} controls ({classes.names[1]}), "
        f"from {people:,} subjects. Each {held_out} is held out in turn."
    )
    return folds


def _nothing_to_learn(selection: Selection, options: ClassifyOptions, is_held_out: Mask) -> str:
    if not options.hold_out:
        return f"One fold holds a whole class of {options.label}, which leaves nothing to learn from. Raise --folds."
    value = _as_text(selection, options.hold_out)[is_held_out].iloc[0]
    return (
        f"Without the subjects whose {options.hold_out} is {value}, the rest do not have both classes of "
        f"{options.label}, so there is nothing to learn from. Hold out another column, or add samples."
    )


def leave_out_untestable(selection: Selection, classes: Classes, options: ClassifyOptions) -> bool:
    """Leave out the studies whose classes cannot be told from a batch or from the study. Return whether any were."""
    names, studies = classes.of(selection), selection.samples["study_id"]
    refuse_label_of_study(selection, names, classes.column)
    has_both = (levels_within(study_codes(selection), names) > 1)[study_codes(selection)]
    confounded = confounded_studies(selection, names, classes.column, options.hold_out)
    if confounded and studies[has_both].nunique() == len(confounded):
        way_out = f"If each class has several, --hold-out {confounded[0].batch} tests on one that the model never saw."
        raise refusal(confounded, way_out)
    if has_both.any() and not options.preset:
        selection.leave_out(~has_both, f"its study has only one class of {classes.column}")
    for each in confounded:
        selection.leave_out(selection.samples["study_id"] == each.study, each.reason)
        selection.warn(f"{each.reason}, so that study is left out.")
    return len(selection) < len(studies)


def plan_strata(selection: Selection, is_case: Mask, options: ClassifyOptions) -> Codes | None:
    """Return the studies, if the classes are to be compared inside them. The paper's recipe knows no studies."""
    studies = study_codes(selection)
    if not studies.any():
        return None
    if not options.preset:
        selection.notes.append("Cases and controls weigh the same inside each study, so the study alone scores 50%.")
        return studies
    cases, controls = (np.bincount(studies, each) / each.sum() for each in (is_case, ~is_case))
    if (by_study := np.maximum(cases, controls).sum() / 2) >= _NOTABLE_ACCURACY:
        selection.warn(
            f"studies differ in their share of cases: knowing only the study gives a balanced accuracy of "
            f"{by_study:.0%}. The p-value allows for that. Without --preset, the accuracy does too."
        )
    return None


def plan_shuffles(selection: Selection, classes: Classes, folds: Folds, hold_out: str | None) -> Shuffler:
    """Shuffle subjects within study. Held-out groups are strata too, or move whole if each has one class."""
    is_case, studies = classes.is_case(selection), study_codes(selection)
    if not hold_out:
        return shuffler(is_case, folds.subjects, studies)
    if (levels_within(folds.outer, is_case) == 1).all() and (levels_within(folds.subjects, folds.outer) == 1).all():
        return shuffler(is_case, folds.outer, studies)
    return shuffler(is_case, folds.subjects, codes_of(studies, folds.outer))
