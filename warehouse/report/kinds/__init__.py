"""One module for each kind of analysis, named after it, with ``describe(analysis) -> Section``."""

import importlib

from airrhouse.warehouse.report.content import Section
from airrhouse.warehouse.report.methods import selection_sentence
from airrhouse.warehouse.report.stored import StoredAnalysis

_WARNING = "Warning: "


def section_of(analysis: StoredAnalysis) -> Section:
    section: Section = importlib.import_module(f"{__name__}.{analysis.kind}").describe(analysis)
    section.cautions += [note for note in analysis.notes if note.startswith(_WARNING)]
    section.methods = f"{selection_sentence(analysis)} {section.methods}"
    return section
