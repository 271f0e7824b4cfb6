"""Labels that coincide with a batch. No test can tell the two apart, so such a study is not tested."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key
from airrhouse.warehouse.analyses.factors import SUBJECT_COLUMNS, TECHNICAL_COLUMNS, text_of
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import subject_codes
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.permutations import Codes, comparable_sets, follows_batch


def technical_columns(selection: Selection, *but: str) -> pd.DataFrame:
    """Return the samples' batch, run_id and lane as text. A blank is a value, since it too can go with a label."""
    wanted = TECHNICAL_COLUMNS - set(map(field_key, but))
    # Read directly, since a pool may span lanes.
    columns = selection.metadata[[name for name in selection.metadata.columns if field_key(name) in wanted]]
    return columns.astype(object).map(lambda value: "" if pd.isna(value) else text_of(value))


def source_formats(selection: Selection) -> "pd.Series[Any]":
    """Return a list of the formats of each sample's files."""
    query = (
        "select repertoire_key, list_sort(list(distinct format)) from row_tallies join loads using (load_id) group by 1"
    )
    return selection.samples["repertoire_key"].map(dict(selection.db.sql(query).fetchall()))


def pipelines(selection: Selection) -> pd.DataFrame:
    """Return what the files say of how each sample was made. Borrowed controls differ here, whatever the sheet says."""
    formats = source_formats(selection).map(" and ".join)
    return pd.DataFrame({"the count unit": selection.samples["count_unit"], "the source format": formats})


def batch_followed(technical: pd.DataFrame, labels: ArrayLike, subjects: ArrayLike) -> str | None:
    """Return the first of these columns that the labels of one study coincide with."""
    return next((str(name) for name, column in technical.items() if follows_batch(labels, column, subjects)), None)


@dataclass(frozen=True)
class Confounded:
    """A study whose label coincides with a batch column."""

    study: str
    label: str
    batch: str
    # Such as "lane A is all healthy".
    facts: list[str]

    @property
    def reason(self) -> str:
        return f"{self.label} is confounded with {self.batch} in {self.study}"


def _batches(selection: Selection, label: str) -> pd.DataFrame:
    """A label that names batches or people claims no effect that a batch could pose as."""
    technical = technical_columns(selection)
    return technical[[]] if field_key(label) in TECHNICAL_COLUMNS | SUBJECT_COLUMNS else technical


def confounded_studies(
    selection: Selection, labels: NDArray[np.str_], label: str, held_out: str | None = None
) -> list[Confounded]:
    """Return the studies whose ``labels`` coincide with a batch column, unless its batches are ``held_out`` whole."""
    technical, subjects, found = _batches(selection, label), subject_codes(selection), []
    for study, at in selection.samples.groupby("study_id").indices.items():
        own = technical.iloc[at]
        if held_out:
            folds = pd.factorize(selection.column(held_out).iloc[at])[0]
            own = own[[name for name in own if not np.array_equal(pd.factorize(own[name])[0], folds)]]
        if batch := batch_followed(own, labels[at], subjects[at]):
            pairs = sorted(set(zip(own[batch], labels[at], strict=True)))
            facts = [f"{batch} {value or '(blank)'} is all {its_label}" for value, its_label in pairs]
            found.append(Confounded(str(study), label, batch, facts))
    return found


def batch_strata(selection: Selection, labels: NDArray[np.str_], label: str) -> dict[str, Codes]:
    """Return, for each batch column that keeps some labels of a study apart, the set that each sample is in."""
    subjects, strata = subject_codes(selection), {}
    for name, column in _batches(selection, label).items():
        sets = np.zeros(len(selection), np.intp)
        for at in selection.samples.groupby("study_id").indices.values():
            sets[at] = comparable_sets(labels[at], column.iloc[at], subjects[at])
        if sets.any():
            strata[str(name)] = sets
    return strata


def refusal(confounded: list[Confounded], way_out: str) -> AirrhouseError:
    first = confounded[0]
    found = "; ".join(f"{each.reason} ({some_of(each.facts, 6)})" for each in confounded[:3])
    return AirrhouseError(
        f"{found}{'; ...' * (len(confounded) > 3)}. A difference could be the batch's alone, so nothing was stored.\n"
        f"Add samples so that one {first.batch} has more than one value of {first.label}. `airrhouse batch NAME --by "
        f"{first.batch} --group {first.label}` shows the design. {way_out}"
    )
