"""A classifier's score for each sample."""

import altair as alt
import pandas as pd

from airrhouse.warehouse.report.charts import WIDTH, Chart, reference_line
from airrhouse.warehouse.report.colouring import Colouring
from airrhouse.warehouse.report.content import ColouredFigure
from airrhouse.warehouse.report.points import strips
from airrhouse.warehouse.report.stored import StoredAnalysis


def scores_figure(analysis: StoredAnalysis, rows: pd.DataFrame, group: str, title: str, case: str) -> ColouredFigure:
    """Return a row of points for each value of ``group``."""

    def draw(colouring: Colouring) -> Chart:
        x = alt.X("value:Q", title="Score", scale=alt.Scale(nice=False, padding=12))
        return alt.layer(
            strips(rows, rows[group], rows["score"], x, ".3~g", colouring, WIDTH, title), reference_line(x=0)
        )

    reading = (
        f"Each point is a sample. Right of the dashed line it is predicted to be {case}; near the line is a weak call."
    )
    return ColouredFigure("scores", "Each sample's score", reading, draw, analysis.colourings(rows))
