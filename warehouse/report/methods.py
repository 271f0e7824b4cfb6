"""Sentences of the methods paragraph that several analyses share."""

from airrhouse.warehouse.report.stored import StoredAnalysis
from airrhouse.warehouse.report.words import counted, features_in_words, listed

_GENES = {
    "exact": "Genes were counted as named, without alleles.",
    "group": "Genes that reads cannot tell apart were merged.",
    "family": "Genes were counted by family.",
}


def selection_sentence(analysis: StoredAnalysis) -> str:
    """Say which data an analysis saw, and what would repeat it."""
    options = analysis.options
    steps = [f"used the {analysis.locus} clones of {counted(analysis.sample_count, 'sample')}"]
    if options.get("where"):
        steps.append(f"selected by “{options['where']}”")
    if options.get("rows"):
        steps.append(f"keeping rearrangements with “{options['rows']}”")
    if options.get("pool"):
        steps.append(f"after pooling by {listed(options['pool'])}")
    left_out = analysis.query("select 1 from analysis_samples where analysis = $name and not is_included")
    if len(left_out):
        steps.append(f"with {counted(len(left_out), 'other')} left out")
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


def sentences(*parts: str | None) -> str:
    """Join those that apply."""
    return " ".join(filter(None, parts))
