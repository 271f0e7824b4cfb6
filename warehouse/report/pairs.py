"""A stored measure of every pair of samples, as a clustered heatmap."""

from functools import partial

import altair as alt
import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from airrhouse.warehouse.report import heatmaps
from airrhouse.warehouse.report.charts import SEQUENTIAL, Chart
from airrhouse.warehouse.report.colouring import Colouring, sample_names
from airrhouse.warehouse.report.content import ColouredFigure
from airrhouse.warehouse.report.stored import StoredAnalysis


class Pairs:
    def __init__(self, analysis: StoredAnalysis, table: str, column: str, condition: str = "true") -> None:
        self._analysis, self._column = analysis, column
        self._pairs = f"(select * from {table} where analysis = $name and {condition})"
        self.samples = analysis.query(f"""
            select first_study_id as study_id, first_sample_id as sample_id from {self._pairs}
            union select second_study_id, second_sample_id from {self._pairs} order by all""")
        self.names = list(sample_names(self.samples))

    def _values(self) -> heatmaps.Floats:
        """Return the square matrix, with an undefined diagonal."""
        cells = self._analysis.query(
            f"""
            with places as (
                select unnest($studies) as study_id, unnest($samples) as sample_id,
                    unnest(range(len($samples))) as place
            )
            select one.place as one, other.place as other, {self._column}::double as measured
            from {self._pairs}
            join places as one on one.study_id = first_study_id and one.sample_id = first_sample_id
            join places as other on other.study_id = second_study_id and other.sample_id = second_sample_id""",
            studies=list(self.samples["study_id"]),
            samples=list(self.samples["sample_id"]),
        )
        values = np.full((len(self.names),) * 2, np.nan)
        values[cells["one"], cells["other"]] = values[cells["other"], cells["one"]] = cells["measured"]
        return values

    def figure(
        self, name: str, title: str, legend: str, reading: str, colour: str | None = None, is_distance: bool = False
    ) -> ColouredFigure:
        reading += " Like samples are put side by side, by average linkage, and the band at the left colours the rows."
        # A mean would hide the one pair that shares too much.
        how: heatmaps.Merge = "mean" if is_distance else "max"
        reading += heatmaps.blocks_note(len(self.names), how)
        colourings = self._analysis.colourings(self.samples, colour)
        return ColouredFigure(name, title, reading, partial(self._draw, legend, is_distance, how), colourings)

    def _draw(self, legend: str, is_distance: bool, how: heatmaps.Merge, colouring: Colouring) -> Chart:
        values, side = self._values(), heatmaps.side_for(len(self.names))
        known = np.nan_to_num(values)
        distances = squareform(known if is_distance else known.max() - known, checks=False)
        order = hierarchy.leaves_list(hierarchy.linkage(distances, "average"))
        names = [self.names[at] for at in order]
        matrix = pd.DataFrame(values[np.ix_(order, order)], index=names, columns=names)
        scale = partial(alt.Scale, scheme=SEQUENTIAL)
        # Most pairs share little and a few share much: a square root shows both.
        shading = scale(reverse=True) if is_distance else scale(type="sqrt", domain=[0, known.max() or 1])
        blocks = heatmaps.merged_rows(heatmaps.merged_rows(matrix, how).T, how)
        cells = heatmaps.heatmap(blocks, legend, (side, side), shading, ("Sample", "With"), y_axis={"orient": "right"})
        return heatmaps.side_by_side(heatmaps.colour_strip(order, self.names, colouring, side), cells)
