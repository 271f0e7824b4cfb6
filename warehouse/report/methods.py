"""Sentences of the methods paragraph that several analyses share."""

from collections.abc import Mapping
from typing import Any

from airrhouse.warehouse.options.profiles import parse_alphas
from airrhouse.warehouse.phrases import counted
from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import features_in_words, listed

_CLONES = {
    "vj_aa": "V gene, J gene and amino-acid junction",
    "junction_aa": "the amino-acid junction alone",
    "vj_nt": "V gene, J gene and nucleotide junction",
    "clone_id": "each file's own clone_id",
}
_GENES = {
    "exact": "Genes were counted as named, without alleles.",
    "group": "Genes that reads cannot tell apart were merged.",
    "family": "Genes were counted by family.",
}


def selection_sentence(analysis: StoredAnalysis, left_out: int) -> str:
    """Say which data an analysis saw, and what would repeat it."""
    options = analysis.options
    steps = [f"used the {analysis.locus} clones of {counted(analysis.sample_count, 'sample')}"]
    if options.get("where"):
        steps.append(f"selected by “{options['where']}”")
    if options.get("rows"):
        steps.append(f"keeping rearrangements with “{options['rows']}”")
    if options.get("pool"):
        steps.append(f"after pooling by {listed(options['pool'])}")
    if left_out:
        steps.append(f"with {counted(left_out, 'other')} left out")
    made_by = f"airrhouse {analysis.record['version']}, seed {analysis.record['seed']}"
    return f"The {analysis.kind} analysis “{analysis.name}” ({made_by}) {', '.join(steps)}."


def genes_sentence(genes: str) -> str:
    return _GENES[genes]


def draws_sentences(analysis: StoredAnalysis) -> str:
    """Say how a fingerprint or a trajectory turned each sample into points."""
    options = analysis.options
    features, times = features_in_words(options["features"]), counted(options["replicates"], "time")
    counts_genes = options["features"].endswith("_usage")
    if not options["preset"]:
        return sentences(
            f"From each sample, {analysis.depth:,} clones were drawn without replacement, {times}, and the {features} "
            "of each draw was taken as square roots of fractions.",
            genes_sentence(options["genes"]) * counts_genes,
        )
    if not counts_genes:
        return f"Following Sevy et al. (2020), each sample's {features} was replicated {times} with 5% noise."
    return (
        f"Following Sevy et al. (2020), {analysis.depth:,} clones with the paper's genes were drawn with replacement "
        f"from each sample, {times}. The counts of {features}, with 0.01 for zero, were taken as log10, Z-scored "
        "within the draw, and used as powers of ten."
    )


def clones_sentence(options: Mapping[str, Any]) -> str:
    return f"Clones were defined by {_CLONES[options['clone']]}."


def profiles_sentences(analysis: StoredAnalysis) -> str:
    """Say how the diversity profiles of a profile, a tree or a classifier were taken."""
    options = analysis.options
    alphas = parse_alphas(options["alphas"])
    names = [f"{each:g}".replace("inf", "infinity") for each in alphas]
    orders = f"order{'s' * (len(names) > 1)} {listed(names)}"
    if len(names) > 6:
        orders = f"{len(names):,} orders from {names[0]} to {names[-1]}"
    filters = [
        *[f"an abundance under {options['min_abundance']}"] * (options["min_abundance"] > 1),
        *[f"a junction under {options['min_length']} amino acids"] * bool(options["min_length"]),
        *[f"a junction over {options['max_length']} amino acids"] * bool(options["max_length"]),
    ]
    if options["observed"]:
        basis = "on each sample as observed"
    elif options["coverage"]:
        level = f"{options['target_coverage'] * 100:g}%" if options["target_coverage"] else "the highest common"
        basis = f"after exact rarefaction to {level} sample coverage (Chao et al. 2014)"
    else:
        basis = f"after exact rarefaction to an abundance of {analysis.depth:,} (Chao et al. 2014)"
    return sentences(
        clones_sentence(options),
        f"Those with {' or '.join(filters)} were dropped." * bool(filters),
        f"Hill diversity profiles (Greiff et al. 2015) were computed at {orders}, {basis}.",
    )


def sentences(*parts: str | None) -> str:
    """Join those that apply."""
    return " ".join(filter(None, parts))
