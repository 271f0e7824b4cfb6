"""Diversity and evenness profiles."""

import numpy as np

from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.content import AnyFigure, Section, Table
from airrhouse.warehouse.report.methods import profiles_sentences, sentences
from airrhouse.warehouse.report.profiles import Profiles, order_name, robustness_figures
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import listed, span

_INDICES = {0: "richness", 1: "Shannon", 2: "Simpson", np.inf: "Berger-Parker"}
_SAMPLE_COLUMNS = {
    "study_id": "Study",
    "sample_id": "Sample",
    "abundance": "Abundance",
    "clone_count": "Clones",
    "coverage": "Coverage",
    "chao1": "Chao1",
    "zipf_exponent": "Zipf exponent",
}
_CROSSING = "select count(*) as pairs from profile_crossings where analysis = $name and profile_crossing_count > 0"


def describe(analysis: StoredAnalysis) -> Section:
    profiles, facts, options = Profiles(analysis), analysis.table("profile_samples"), analysis.options
    diversity, count = profiles.of("diversity"), len(profiles.samples)
    named = [alpha for alpha in _INDICES if alpha in diversity.columns] or sorted({*profiles.alphas[[0, -1]]})
    ranges = (
        f"{span(diversity[alpha])} at order {order_name(alpha)}"
        + (f" ({_INDICES[alpha]})" if alpha in _INDICES else "")
        for alpha in named
    )
    if options["observed"]:
        basis = "as observed"
    elif options["coverage"]:
        basis = "at equal coverage"
    else:
        basis = f"at a depth of {analysis.depth:,} {facts['count_unit'].iloc[0].replace('_', ' ')}"
    findings = [f"In {counted(count, 'sample')} {basis}, the effective number of clones is {listed(ranges)}."]
    if crossing := analysis.query(_CROSSING)["pairs"].iloc[0]:
        pairs = counted(count * (count - 1) // 2, "pair")
        findings.append(f"Profiles cross in {crossing:,} of {pairs} of samples, which no single index can rank.")
    methods = sentences(
        profiles_sentences(analysis),
        "Evenness was diversity divided by richness.",
        "95% intervals came from a jackknife and allow only for the sampling of clones." * options["intervals"],
    )
    figures: list[AnyFigure] = [
        profiles.figure("diversity"),
        profiles.figure("evenness"),
        *robustness_figures(analysis),
    ]
    section = Section(findings, methods, figures, [Table.of("Samples", facts, _SAMPLE_COLUMNS, "profile_samples")])
    if options["observed"] and facts["abundance"].max() > 1.5 * facts["abundance"].min():
        section.cautions.append(
            f"Samples were not brought to one depth, and theirs is {span(facts['abundance'])}: deeper ones look more "
            "diverse."
        )
    return section
