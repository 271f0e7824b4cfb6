"""Identical samples, and subjects who share material: contamination, a swap, or one donor in two studies."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.analyses.identical import identical_sets
from airrhouse.warehouse.analyses.overlap import shared_clones
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.analyses.subjects import subject_codes
from airrhouse.warehouse.options.analyses import AnalysisOptions
from airrhouse.warehouse.parallel import on_threads
from airrhouse.warehouse.phrases import some_of
from airrhouse.warehouse.stats.overlap import Sharing
from airrhouse.warehouse.storage.guarded import lock_settings, selected_samples, users_sql
from airrhouse.warehouse.storage.store import Store

_FEWEST_SHARED, _SMALLEST_SHARE, _TIMES_USUAL = 20, 0.02, 5
_WHO = ["study_id", "sample_id", "subject_id"]
_ADVICE = {
    "identical": "Analyses count identical samples once, or leave both out where their labels conflict. If the two "
    "subjects are one person with further samples, give them the same donor_id.",
    "shared_junctions": "Shared junctions mean contamination, a swap, or one donor under two ids. Give one person's "
    "subjects the same donor_id with `airrhouse annotate`, and analyses count them once.",
}


def find_duplicates(store: Store, where: str | None, locus: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each pair of identical samples, and for the closest samples of each two suspect subjects."""
    found: list[dict[str, Any]] = []
    notes = []
    with store.read() as db:
        lock_settings(db)
        with users_sql("--where"):
            selected = f"clone_counts semi join {selected_samples(where)} using (study_id, sample_id)"
            loci = [name for (name,) in db.sql(f"select distinct locus from {selected} order by locus").fetchall()]
        if not loci:
            raise AirrhouseError(f"No sample with clones passes --where {where}." if where else "There are no clones.")
        for name in [locus] if locus else loci:
            selection = Selection(db, AnalysisOptions(where=where, locus=name), on_threads(1))
            twins = [pair for members in identical_sets(selection) for pair in combinations(members, 2)]
            sizes = selection.samples["clone_count"]
            found += [_row(selection, "identical", first, second, sizes[first], 1) for first, second in twins]
            keys = selection.samples["repertoire_key"].to_numpy()
            # Inbred mice share far more than people do, so each species is its own yardstick.
            kinds = selection.split(selection.column("species").fillna("unknown species"))
            for species, part in kinds.items():
                own_twins = [at for pair in twins if (at := part.positions(keys[list(pair)])).min() >= 0]
                found += _sharing_subjects(part, own_twins, selection.locus + f" ({species})" * (len(kinds) > 1))
                notes += part.notes
    pairs = pd.DataFrame(found, columns=_COLUMNS).sort_values(["finding", "share"], ascending=[True, False])
    # A pair that is found in two loci is still one pair.
    are_twins = pairs["finding"] == "identical"
    counts = {
        "identical": len(pairs[are_twins].drop_duplicates(_both("study_id", "sample_id"))),
        "shared_junctions": len(pairs[~are_twins].drop_duplicates(_both("study_id", "subject_id"))),
    }
    heading = (
        f"Pairs of identical samples: {counts['identical']:,}. "
        f"Other pairs of subjects who share material: {counts['shared_junctions']:,}."
    )
    advice = [text for finding, text in _ADVICE.items() if counts[finding]]
    return pairs.reset_index(drop=True), [heading, *notes, *advice]


def _both(*names: str) -> list[str]:
    return [f"{side}_{name}" for side in ("first", "second") for name in names]


_COLUMNS = ["finding", "locus", *_both(*_WHO), "shared", "share"]


def _row(selection: Selection, finding: str, first: int, second: int, shared: int, share: float) -> dict[str, Any]:
    who = [selection.metadata[name][at] for at in (first, second) for name in _WHO]
    return dict(zip(_COLUMNS, [finding, selection.locus, *who, int(shared), float(share)], strict=True))


def _sharing_subjects(selection: Selection, twins: list[NDArray[np.intp]], what: str) -> Iterator[dict[str, Any]]:
    rows = f"(select * from {selection.rows} where junction is not null)"
    totals = dict(
        selection.db.sql(f"select repertoire_key, count(distinct junction) from {rows} group by 1").fetchall()
    )
    junctions = selection.samples["repertoire_key"].map(totals).fillna(0).to_numpy(np.int64)
    if lacking := np.array(selection.names)[junctions == 0].tolist():
        selection.notes.append(f"No {what} nucleotide junctions to compare in {some_of(lacking, 3)}.")
    people = subject_codes(selection)
    first, second = np.nonzero(np.triu(np.outer(junctions > 0, junctions > 0) & (people[:, None] != people)))
    if not len(first):
        return
    sharing = Sharing(len(selection))
    for clones in shared_clones(selection, rows, "junction"):
        samples = selection.positions(clones["repertoire_keys"].flatten())
        sharing.add(clones["sizes"].value_lengths().to_numpy(), samples, np.ones(len(samples)))
    shared = sharing.clones[first, second]
    share = shared / np.minimum(junctions[first], junctions[second])

    def couple_of(one: Any, other: Any) -> Any:
        return np.minimum(people[one], people[other]) * len(people) + np.maximum(people[one], people[other])

    couples = couple_of(first, second)
    # Without the closest two subjects, who among only two would be their own yardstick.
    others = share[couples != couples[share.argmax()]]
    usual = float(np.median(others)) if len(others) else 0
    yardstick = f"the median pair shares {usual:.2%}" if len(others) else "no other pair shows what is usual"
    compared = len(set(people[junctions > 0]))
    selection.notes.append(f"{what}: {compared:,} subjects were compared, and {yardstick}.")
    suspects = np.flatnonzero((shared >= _FEWEST_SHARED) & (share >= max(_SMALLEST_SHARE, _TIMES_USUAL * usual)))
    reported = {couple_of(*pair) for pair in twins}
    for at in suspects[np.argsort(-share[suspects], kind="stable")]:
        if couples[at] not in reported:
            reported.add(couples[at])
            yield _row(selection, "shared_junctions", first[at], second[at], shared[at], share[at])
