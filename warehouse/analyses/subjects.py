"""Subjects are the unit of every test. ``subject_id`` is local to its study, and ``donor_id`` links across studies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.stats.permutations import Codes, Shuffler, codes_of, levels_within, linked_sets

_FEW_LABELLINGS = 100


def people_in(metadata: pd.DataFrame) -> Codes:
    """Number the people behind rows of ``samples`` from 0. One sample's donor_id speaks for its whole subject."""
    subjects = codes_of(metadata["study_id"], metadata["subject_id"])
    if "donor_id" not in metadata or not len(subjects):
        return subjects
    return linked_sets(subjects, pd.factorize(metadata["donor_id"])[0])


def subject_codes(selection: Selection) -> Codes:
    """Return a number for the person behind each included sample."""
    return people_in(selection.metadata)


def study_codes(selection: Selection) -> Codes:
    return codes_of(selection.samples["study_id"])


def refuse_label_of_study(selection: Selection, labels: ArrayLike, column: str) -> None:
    """Refuse if there are several studies and labels, but no study has two labels."""
    if not codes_of(labels).any() or (levels_within(study_codes(selection), labels) > 1).any():
        return
    pairs = sorted(set(zip(selection.samples["study_id"], map(str, np.asarray(labels)), strict=True)))
    shown = ", ".join(f"{study} is all {label}" for study, label in pairs[:6]) + (", ..." if len(pairs) > 6 else "")
    raise AirrhouseError(
        f"{column} coincides with study_id ({shown}), so its effect cannot be told from the differences between "
        f"studies. Add a study that has more than one value of {column}; `airrhouse batch` measures how studies differ."
    )


def warn_of_few_labellings(selection: Selection, shuffles: Shuffler) -> None:
    if (count := shuffles.arrangements) < _FEW_LABELLINGS:
        selection.warn(f"the labels have only {count:.0f} arrangements, so p cannot fall much below {1 / count:.2g}.")
