"""Which samples --pool merges, and what is known about each pool."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError


@dataclass(frozen=True)
class Pools:
    # For each sample, the position of its pool's first sample.
    first: NDArray[np.intp]
    # For each sample and column of `samples`, whether its pool has several values.
    is_mixed: pd.DataFrame
    # For each sample, its pool's values; NULL where they are mixed.
    metadata: pd.DataFrame


def find_pools(metadata: pd.DataFrame, columns: list[str], count_units: "pd.Series[str]") -> Pools:
    """Pool the samples of a study that agree in every column. A sample with a blank in one stays by itself."""
    positions = pd.Series(np.arange(len(metadata)))
    by = [metadata[name] for name in dict.fromkeys(["study_id", *columns])]
    first = positions.groupby(by).transform("min").fillna(positions).to_numpy(np.intp)
    # A subject that no sheet gave is only the sample's id again, and says nothing about who is who.
    stated_subjects = metadata["subject_id"].where(metadata["subject_id"] != metadata["sample_id"])
    facts = metadata.assign(subject_id=stated_subjects)
    must_agree = {
        "subjects": (stated_subjects, "Pools are for replicates of one subject: add --pool subject_id."),
        "donors": (metadata.get("donor_id", stated_subjects), "Pools are for one person: add --pool donor_id."),
        "species": (metadata["species"], "Select one with --where."),
        "count units": (count_units, "Their counts cannot be added up. Select one unit with --where."),
    }
    for what, (values, fix) in must_agree.items():
        if (clashes := np.flatnonzero(values.groupby(first).transform("nunique") > 1)).size:
            members = first == first[clashes[0]]
            names = ", ".join(metadata["sample_id"][members][:5])
            found = ", ".join(values[members].dropna().unique()[:5])
            raise AirrhouseError(
                f"--pool {' --pool '.join(columns)} would merge samples of {metadata['study_id'][clashes[0]]} "
                f"({names}) that have different {what}: {found}. {fix}"
            )
    is_mixed = (facts.groupby(first).transform("nunique") > 1).assign(sample_id=False)
    merged = facts.groupby(first).transform("first").mask(is_mixed)
    return Pools(first, is_mixed, merged.fillna({"subject_id": merged["sample_id"]}))
