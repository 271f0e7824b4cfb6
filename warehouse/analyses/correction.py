"""--correct and --protect: remove a batch's effect from a fingerprint, and keep the named biology."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.analyses.factors import categories, groups_to_keep, term
from airrhouse.warehouse.analyses.features import Features
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.fingerprint import FingerprintOptions
from airrhouse.warehouse.stats.correction import batch_shifts, overlap
from airrhouse.warehouse.stats.permanova import Matrix, basis_of, is_trend, variance_explained

Terms = dict[str, NDArray[Any]]
# Shares of a protected contrast that the batches explain. At 0.95 its error is 4.5 times that of a balanced design.
_NEARLY_CONFOUNDED, _CONFOUNDED = 0.8, 0.95
_MOST_SHOWN = 12


def leave_out_unusable(selection: Selection, options: FingerprintOptions) -> NDArray[np.bool_]:
    """Leave out the samples that lack a value or are alone in their batch, and return who was kept."""
    keys = selection.samples["repertoire_key"]
    batches = {selection.column(name).name for name in options.correct}
    for name in filter(None, [*options.protect, options.group]):
        if selection.column(name).name in batches:
            raise UsageError(f"--correct removes the effect of {name}, so it cannot also be protected or tested.")
    for name in [*options.correct, *options.protect]:
        selection.leave_out(selection.column(name).isna(), f"it has no {name}")
    count = None
    while count != (count := len(selection)):
        for name in options.correct:
            is_alone = ~categories(selection, name).duplicated(keep=False)
            selection.leave_out(is_alone, f"it is alone in its {name}, and correction would erase it")
    return keys.isin(selection.samples["repertoire_key"]).to_numpy()


def compared_groups(selection: Selection, options: FingerprintOptions) -> pd.DataFrame:
    batches = {name: categories(selection, name) for name in options.correct}
    return groups_to_keep(pd.DataFrame(batches | {name: term(selection, name) for name in options.protect}))


def correct(
    selection: Selection, options: FingerprintOptions, features: Features
) -> tuple[Matrix, dict[str, pd.DataFrame]]:
    """Return the corrected draws, and the tables that put them beside the raw ones."""
    batches, protected = _terms(selection, options.correct), _terms(selection, options.protect, trends=True)
    _check_design(selection, batches, protected)
    raw = features.values.mean(axis=1)
    shifts = batch_shifts(raw, list(batches.values()), list(protected.values()))
    shares = _shares(raw, raw - shifts, batches, protected)
    for share in shares.to_dict("records"):
        selection.notes.append(_describe(share, is_trend((batches | protected)[share["factor"]]), len(shares) > 1))
    if protected:
        selection.notes.append(
            f"Correction used {' and '.join(protected)}, so separation in it can be exaggerated: do not test it on "
            "corrected values. --group gives a valid test."
        )
    else:
        selection.notes.append("Nothing is protected, so biology that differs between batches is removed too.")
    samples, columns = np.indices(raw.shape).reshape(2, -1)
    values = selection.keys.take(samples).reset_index(drop=True)
    values["feature"] = features.names["feature"].array.take(columns)
    values["raw_value"], values["corrected_value"] = raw.ravel(), (raw - shifts).ravel()
    return features.values - shifts[:, None], {"fingerprint_corrections": shares, "corrected_features": values}


def correct_blindly(selection: Selection, options: FingerprintOptions, features: Features) -> Matrix:
    """Return the draws less each batch's mean. No label but the batch shapes them, so a label can be tested on them."""
    selection.notes.append("The test and its distances use a correction of their own, made without --protect.")
    shifts = batch_shifts(features.values.mean(axis=1), list(_terms(selection, options.correct).values()))
    return features.values - shifts[:, None]


def _terms(selection: Selection, names: Sequence[str], trends: bool = False) -> Terms:
    terms: Terms = {}
    for name in names:
        values = term(selection, name) if trends else categories(selection, name)
        if values.nunique() < 2:
            raise AirrhouseError(
                f"Every sample has the same {values.name}, so it has no effect to remove or to keep. Leave it out."
            )
        terms[str(values.name)] = values.to_numpy() if values.dtype.kind == "f" else pd.factorize(values, sort=True)[0]
    return terms


def _check_design(selection: Selection, batches: Terms, protected: Terms) -> None:
    count, batch_names, kept_names = len(selection), " and ".join(batches), " and ".join(protected)
    shared = overlap(list(batches.values()), list(protected.values()), count)
    if shared >= _CONFOUNDED:
        raise AirrhouseError(
            f"{kept_names} is confounded with {batch_names}, so removing one would remove the other. Nothing was "
            f"stored.\n{_cross_table(selection, batches, protected)}\n"
            f"Correction needs batches that each hold different values of {kept_names}; select such with --where."
        )
    if basis_of([*batches.values(), *protected.values()], count).shape[1] >= count:
        raise AirrhouseError(
            f"{count} samples are too few to tell {batch_names} from {kept_names} and from chance. Protect less."
        )
    if shared >= _NEARLY_CONFOUNDED:
        selection.warn(f"{batch_names} explains {shared:.0%} of {kept_names}, so few samples tell them apart.")


def _cross_table(selection: Selection, batches: Terms, protected: Terms) -> str:
    rows = [categories(selection, name) for name in batches]
    tables = [
        selection.column(name).groupby(rows).agg(["min", "max"]).add_suffix(f" {name}")
        if is_trend(values)
        else pd.crosstab(rows, selection.column(name))
        for name, values in protected.items()
    ]
    return "\n".join(table.to_string(max_rows=_MOST_SHOWN, max_cols=_MOST_SHOWN) for table in tables)


def _shares(raw: Matrix, corrected: Matrix, batches: Terms, protected: Terms) -> pd.DataFrame:
    rows, terms = [], batches | protected
    for name, own in terms.items():
        others = [each for other, each in terms.items() if other != name]
        row: dict[str, Any] = {"factor": name, "role": "corrected" if name in batches else "protected"}
        for prefix, allowing_for in (("", []), ("adjusted_", others)):
            for when, values in (("before", raw), ("after", corrected)):
                row[f"{prefix}r_squared_{when}"] = round(variance_explained(values, own, allowing_for).r_squared, 12)
        rows.append(row)
    return pd.DataFrame(rows)


def _describe(share: dict[Any, Any], as_trend: bool, has_others: bool) -> str:
    line = "{factor} is {role}" + " as a straight-line trend" * as_trend
    line += ": it explains {r_squared_before:.1%} of the variance before and {r_squared_after:.1%} after"
    if has_others and not np.isnan(share["adjusted_r_squared_before"]):
        line += " ({adjusted_r_squared_before:.1%} and {adjusted_r_squared_after:.1%}, allowing for the others)"
    return line.format_map(share) + "."
