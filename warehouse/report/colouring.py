"""Colouring samples by a column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import field_key, nearest
from airrhouse.warehouse.report.charts import DARK_GREY, GREY, PALETTE, SEQUENTIAL, data_of, tip
from airrhouse.warehouse.report.words import exact, natural_order

IDS = ["study_id", "sample_id"]
MISSING = "(no value)"
MOST_CHOICES = 20
_SHAPES = ("circle", "triangle-up", "square", "diamond")
_DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
SECOND_CHANNELS: dict[str, tuple[str, Callable[..., Any], Sequence[Any]]] = {
    "point": ("shape", alt.Shape, _SHAPES),
    "line": ("strokeDash", alt.StrokeDash, _DASHES),
}
# Each time that the palette comes round, the grey level to mix it with, and how much of that.
_TINTS = ((0, 0), (255, 0.35), (0, 0.45), (170, 0.65))
MOST_LEVELS = len(PALETTE) * len(_SHAPES)


def sample_names(samples: pd.DataFrame) -> "pd.Series[str]":
    """Return each row's sample, with its study if there are several."""
    if samples["study_id"].nunique() > 1:
        return samples["study_id"] + "/" + samples["sample_id"]
    return samples["sample_id"]


def _tinted(colour: str, turn: int) -> str:
    grey, share = _TINTS[turn]
    return "#" + bytes(round(part + (grey - part) * share) for part in bytes.fromhex(colour[1:])).hex()


@dataclass(frozen=True)
class Colouring:
    """One column's value for each of a figure's samples. Charts look it up by ``at``, the sample's position."""

    title: str
    values: "pd.Series[Any]"

    @cached_property
    def is_continuous(self) -> bool:
        is_number = pd.api.types.is_numeric_dtype(self.values) and not pd.api.types.is_bool_dtype(self.values)
        return is_number and self.values.nunique() > len(PALETTE)

    @cached_property
    def _levels(self) -> list[str]:
        """The values that get a look of their own: all of them, or else the commonest."""
        commonest = self.values.value_counts().index[:MOST_LEVELS]
        if pd.api.types.is_numeric_dtype(self.values):
            return [exact(each) for each in sorted(commonest)]
        return natural_order(map(exact, commonest))

    @cached_property
    def _rows(self) -> pd.DataFrame:
        texts = pd.Series([MISSING if pd.isna(each) else exact(each) for each in self.values])
        if self.is_continuous:
            shades: Any = self.values.to_numpy(float, na_value=np.nan)
        else:
            others = f"({self.values.nunique() - len(self._levels):,} more)"
            shades = texts.where(texts.isin([*self._levels, MISSING]), others)
        return pd.DataFrame({"at": np.arange(len(texts)), "shade": shades, "shade_text": texts})

    @cached_property
    def data(self) -> alt.InlineData:
        return data_of(self._rows)

    def attach(self, chart: alt.Chart) -> alt.Chart:
        """Give the chart's rows their colour. It is kept apart, so that a page holds the rows once for all colours."""
        source = alt.LookupData(data=self.data, key="at", fields=["shade", "shade_text"])
        return chart.transform_lookup(lookup="at", from_=source)

    def channels(self, mark: str | None = None) -> dict[str, Any]:
        """Return the encodings. Once colours run out, a point's shape or a line's dashes also tell levels apart."""
        if self.is_continuous:
            scale = alt.Scale(scheme=alt.SchemeParams(SEQUENTIAL, extent=[0, 0.92]), zero=False)
            return {"color": alt.Color(field="shade", type="quantitative", title=self.title, scale=scale)}
        greys = sorted(set(self._rows["shade"]) - set(self._levels))
        domain, places = [*self._levels, *greys], range(len(self._levels))
        colours = [_tinted(PALETTE[at % len(PALETTE)], at // len(PALETTE)) for at in places]
        colours += [GREY if each == MISSING else DARK_GREY for each in greys]

        def channel(kind: Callable[..., Any], looks: list[Any]) -> Any:
            return kind(field="shade", type="nominal", title=self.title, scale={"domain": domain, "range": looks})

        if mark is None or len(self._levels) <= len(PALETTE):
            return {"color": channel(alt.Color, colours)}
        name, kind, styles = SECOND_CHANNELS[mark]
        looks = [styles[at // len(PALETTE)] for at in places] + [styles[0]] * len(greys)
        return {"color": channel(alt.Color, colours), name: channel(kind, looks)}

    @property
    def tooltip(self) -> alt.Tooltip:
        return tip("shade_text", self.title)


class Colourings:
    """The columns that a figure's samples can be coloured by."""

    def __init__(
        self,
        samples: pd.DataFrame,
        metadata: pd.DataFrame,
        preferred: Sequence[str | None] = (),
        computed: Mapping[str, Any] | None = None,
    ) -> None:
        # A stale analysis may have samples that are gone. They keep their place, without metadata.
        columns = samples[IDS].merge(metadata, on=IDS, how="left")
        if columns.groupby("subject_id")["study_id"].nunique().max() > 1:
            columns["subject_id"] = columns["study_id"] + "/" + columns["subject_id"]
        self._columns = {str(name): values for name, values in columns.items()}
        self._preferred = [name for each in preferred if each and (name := self._find(each))]
        for name, values in (computed or {}).items():
            # The user's column of the same name keeps that name.
            title = f"{name} (computed)" if self._find(name) else name
            self._columns[title] = pd.Series(np.asarray(values))
        self._computed = list(self._columns)[len(columns.columns) :]

    def _find(self, name: str) -> str | None:
        return next((each for each in self._columns if field_key(each) == field_key(name)), None)

    def by(self, name: str | None) -> Colouring:
        found = self.choices[0] if name is None else self._find(name)
        if found is None:
            raise AirrhouseError(f'The samples have no column "{name}"{nearest(str(name), self._columns)}.')
        return Colouring(found, self._columns[found])

    @cached_property
    def choices(self) -> list[str]:
        """The columns that tell samples apart, the likeliest first."""
        levels = {name: values.nunique() for name, values in self._columns.items()}
        count = len(self._columns["sample_id"])

        def is_telling(name: str) -> bool:
            if self._columns[name].nunique(dropna=False) < 2:
                return False
            is_repeated = levels[name] < count and levels[name] <= max(MOST_LEVELS, count / 2)
            return is_repeated or levels[name] <= len(PALETTE) or Colouring(name, self._columns[name]).is_continuous

        def rank(name: str) -> tuple[bool, ...]:
            is_few = 2 <= levels[name] <= len(PALETTE) and levels[name] < count
            is_id = name in ("sample_id", "subject_id")
            return name not in self._preferred, name != "study_id", name in self._computed, not is_few, is_id

        telling = sorted(filter(is_telling, dict.fromkeys([*self._preferred, *self._columns])), key=rank)
        offered = [
            *telling[: MOST_CHOICES - len(self._computed)],
            *(each for each in telling if each in self._computed),
        ]
        return list(dict.fromkeys(offered)) or ["study_id"]
