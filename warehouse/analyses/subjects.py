"""Subjects are the unit of every test. ``subject_id`` is local to its study, and ``donor_id`` links across studies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.stats.permutations import Codes, Shuffler, codes_of, levels_within, shuffler


def people_in(metadata: pd.DataFrame) -> Codes:
    """Number the people behind rows of ``samples`` from 0. One sample's donor_id speaks for its whole subject."""
    subjects = codes_of(metadata["study_id"], metadata["subject_id"])
    column = next((name for name in metadata.columns if field_key(name) == field_key("donor_id")), None)
    if column is None or not len(subjects):
        return subjects
    donors = pd.factorize(metadata[column])[0]
    is_known, count = donors >= 0, len(subjects)
    links = coo_array((np.ones(is_known.sum()), (subjects[is_known], count + donors[is_known])), (2 * count, 2 * count))
    return codes_of(connected_components(links, directed=False)[1][subjects])


def subject_codes(selection: Selection) -> Codes:
    """Return a number for the person behind each included sample."""
    return people_in(selection.metadata)


def study_codes(selection: Selection) -> Codes:
    return codes_of(selection.samples["study_id"])


def coincides_with_study(selection: Selection, labels: ArrayLike) -> bool:
    """Whether there are several studies and labels, but no study has two labels."""
    studies = study_codes(selection)
    return bool(codes_of(labels).any() and (levels_within(studies, labels) == 1).all())


def refuse_label_of_study(selection: Selection, labels: ArrayLike, column: str) -> None:
    if not coincides_with_study(selection, labels):
        return
    pairs = sorted(set(zip(selection.samples["study_id"], map(str, np.asarray(labels)), strict=True)))
    shown = ", ".join(f"{study} is all {label}" for study, label in pairs[:6]) + (", ..." if len(pairs) > 6 else "")
    raise AirrhouseError(
        f"{column} coincides with study_id ({shown}), so its effect cannot be told from the differences between "
        f"studies. Add a study that has more than one value of {column}; `airrhouse batch` measures how studies differ."
    )


def group_shuffler(selection: Selection, labels: ArrayLike, column: str) -> Shuffler:
    """Return shuffles of a group label that move whole subjects within their study. Labels must not be missing."""
    refuse_label_of_study(selection, labels, column)
    return shuffler(labels, subject_codes(selection), study_codes(selection))
