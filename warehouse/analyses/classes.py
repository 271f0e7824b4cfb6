"""Which samples are cases and which controls, and how they are held out and shuffled."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key, nearest
from airrhouse.warehouse.analyses.factors import TECHNICAL_COLUMNS, text_of
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import group_shuffler, study_codes, subject_codes
from airrhouse.warehouse.options.classify import MOST_SUBJECTS_ALONE, USUAL_FOLDS, ClassifyOptions
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.nested import Folds, Mask
from airrhouse.warehouse.stats.permutations import Shuffler, codes_of, follows_batch, levels_within, shuffler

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
    _warn_of_batches(selection, classes.column, is_case, options.hold_out)
    if not options.hold_out:
        _note_uneven_studies(selection, is_case)
    return folds


def _nothing_to_learn(selection: Selection, options: ClassifyOptions, is_held_out: Mask) -> str:
    if not options.hold_out:
        return f"One fold holds a whole class of {options.label}, which leaves nothing to learn from. Raise --folds."
    value = _as_text(selection, options.hold_out)[is_held_out].iloc[0]
    return (
        f"Without the subjects whose {options.hold_out} is {value}, the rest do not have both classes of "
        f"{options.label}, so there is nothing to learn from. Hold out another column, or add samples."
    )


def _warn_of_batches(selection: Selection, label: str, is_case: Mask, held_out: str | None) -> None:
    technical = TECHNICAL_COLUMNS - {field_key(label), field_key(held_out or "")}
    for column in (name for name in selection.metadata.columns if field_key(name) in technical):
        table = pd.DataFrame(
            {"batch": selection.metadata[column], "is_case": is_case, "subject": subject_codes(selection)}
        )
        by_study = table.dropna().groupby(selection.samples["study_id"])
        studies = [str(name) for name, own in by_study if follows_batch(own["is_case"], own["batch"], own["subject"])]
        if studies:
            selection.notes.append(
                f"Warning: in {some_of(studies)}, no {column} has both classes of {label}, so the classifier may be "
                f"telling {column} apart, and its p-value says nothing about biology."
            )


def _note_uneven_studies(selection: Selection, is_case: Mask) -> None:
    studies = study_codes(selection)
    cases, controls = (np.bincount(studies, each) / each.sum() for each in (is_case, ~is_case))
    if (by_study := np.maximum(cases, controls).sum() / 2) >= _NOTABLE_ACCURACY:
        selection.notes.append(
            f"Studies differ in their share of cases: knowing only the study gives a balanced accuracy of "
            f"{by_study:.0%}. The p-value allows for that, the accuracy does not. See --hold-out study_id."
        )


def plan_shuffles(selection: Selection, classes: Classes, folds: Folds, hold_out: str | None) -> Shuffler:
    """Shuffle subjects within study. Held-out groups are strata too, or move whole if each has one class."""
    is_case, studies = classes.is_case(selection), study_codes(selection)
    of_subjects = group_shuffler(selection, is_case, classes.column)
    if not hold_out:
        return of_subjects
    if (levels_within(folds.outer, is_case) == 1).all() and (levels_within(folds.subjects, folds.outer) == 1).all():
        return shuffler(is_case, folds.outer, studies)
    return shuffler(is_case, folds.subjects, codes_of(studies, folds.outer))
