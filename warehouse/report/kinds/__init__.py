"""One module for each kind of analysis, named after it, with ``describe(analysis) -> Section``."""

import importlib

from airrhouse.warehouse.phrases import counted, is_caution
from airrhouse.warehouse.report.content import Section, Table
from airrhouse.warehouse.report.methods import selection_sentence
from airrhouse.warehouse.report.stored import StoredAnalysis

_LEFT_OUT_COLUMNS = {"study_id": "Study", "sample_id": "Sample", "reason": "Because"}


def section_of(analysis: StoredAnalysis) -> Section:
    if analysis.removed_count:
        # Figures and sentences would mix what is left with totals that were taken over every sample.
        lost = f"It has lost {analysis.removed_count:,} of its {analysis.sample_count:,} samples, so it is not shown."
        return Section([lost], "", [])
    section: Section = importlib.import_module(f"{__name__}.{analysis.kind}").describe(analysis)
    section.cautions += filter(is_caution, analysis.notes)
    left_out = analysis.table("analysis_samples").query("not is_included")
    if len(left_out):
        section.findings.append(f"It leaves out {counted(len(left_out), 'selected sample')}.")
        section.tables.append(Table.of("Samples left out", left_out, _LEFT_OUT_COLUMNS, "analysis_samples"))
    section.methods = f"{selection_sentence(analysis, len(left_out))} {section.methods}"
    return section
