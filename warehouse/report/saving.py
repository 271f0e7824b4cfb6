"""One figure, as a chart or as a file."""

from pathlib import Path

import altair as alt
import vl_convert

from airrhouse.errors import AirrhouseError, UsageError
from airrhouse.warehouse.report.charts import Chart, styled, unchecked
from airrhouse.warehouse.report.content import ColouredFigure
from airrhouse.warehouse.report.kinds import section_of
from airrhouse.warehouse.report.stored import StoredAnalysis

ENDINGS = (".svg", ".pdf", ".png")
_PNG_SCALE = 3
# The release of Vega-Lite that Altair writes for, such as v6_4.
VEGA_LITE = "_".join(alt.SCHEMA_VERSION.split(".")[:2])


def figure_of(analysis: StoredAnalysis, name: str | None, colour: str | None) -> tuple[Chart, list[str]]:
    """Return a figure with its title, and what a reader of it should know."""
    section = section_of(analysis)
    if not section.figures:
        raise AirrhouseError(f"Cannot draw {analysis.name}. {section.findings[0]} Run `airrhouse refresh`.")
    figures = {each.name: each for each in section.figures}
    if name is not None and name not in figures:
        raise UsageError(f'{analysis.name} has no figure "{name}". It has: {", ".join(figures)}.')
    figure = figures.pop(name or section.figures[0].name)
    with unchecked():
        if isinstance(figure, ColouredFigure):
            chart = figure.draw(figure.colourings.by(colour))
        elif colour is None:
            chart = figure.draw()
        else:
            raise UsageError(f"The figure {figure.name} does not show samples, so it has no colouring. Omit --color.")
        stale = ["Stale: its inputs have changed since. Run `airrhouse refresh`."] if analysis.is_stale else []
        title = alt.Title(figure.title, subtitle=stale or alt.Undefined, fontSize=14, frame="bounds", offset=12)
        chart = styled(chart.properties(title=title))
    others = [f"Its other figures, for --figure: {', '.join(figures)}."] if figures else []
    return chart, [figure.reading, *stale, *section.cautions, *others]


def check_ending(path: Path) -> None:
    if path.suffix.lower() not in ENDINGS:
        raise UsageError(f"Cannot tell the format of {path}. End its name with one of {', '.join(ENDINGS)}.")


def rendered(chart: Chart, ending: str) -> bytes:
    spec = chart.to_dict(validate=False)
    match ending.lower():
        case ".svg":
            return vl_convert.vegalite_to_svg(spec, VEGA_LITE, allowed_base_urls=[]).encode()
        case ".pdf":
            return vl_convert.vegalite_to_pdf(spec, VEGA_LITE, allowed_base_urls=[])
    return vl_convert.vegalite_to_png(spec, VEGA_LITE, scale=_PNG_SCALE, allowed_base_urls=[])
