"""How often `meta` and `batch` err, over simulated cohorts in which the truth is known.

Writing and loading 400 cohorts takes most of an hour, so their samples are measured in memory and given to the
commands' statistics. A few more cohorts go through files, `ingest` and `meta` itself.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Bench, Figure

from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.options.simulate import SimulateOptions
from airrhouse.warehouse.simulation.cohorts import Sample, plan_study, write_study
from airrhouse.warehouse.simulation.repertoires import J_GENES, V_GENES
from airrhouse.warehouse.stats.batch_tests import FactorTest
from airrhouse.warehouse.stats.draws import draw_without_replacement
from airrhouse.warehouse.stats.effect_sizes import Design
from airrhouse.warehouse.stats.pooling import pool
from airrhouse.warehouse.stats.rarefaction import Spectrum, rarefied_hill_numbers

_COHORTS, _COHORTS_AS_FILES, _PERMUTATIONS = 400, 10, 199
_USUAL = SimulateOptions(repeats=2, depth=1500, depth_spread=0.3)
# Depth goes with the group, and with the study, so that a leak of depth would show as an effect.
NO_GROUP_EFFECT = replace(_USUAL, batch_effect=0.4, depth_effect=2)
NO_BATCH_EFFECT = _USUAL
_GENE = "IGHV3-21"
# This fold makes the gene's Hedges' g 0.8, as the mean over all simulated studies shows.
PLANTED = replace(_USUAL, batch_effect=0.4, gene=(_GENE,), fold=1.21)


def studies_of(options: SimulateOptions, seed: int) -> list[list[Sample]]:
    """Return six studies of 10 to 20 subjects an arm. About half of the subjects have two samples."""
    generator, studies = np.random.default_rng(seed), []
    for number, arms in enumerate(generator.integers(10, 21, (6, 2)).tolist()):
        sized = replace(options, subjects=sum(arms), case_share=arms[0] / sum(arms), seed=seed)
        samples = plan_study(sized, number, f"S{number}_")
        studies.append([each for at, each in enumerate(samples) if at % 2 == 0 or generator.random() < 0.5])
    return studies


def _measured(samples: Sequence[Sample], draws: int) -> dict[str, np.ndarray]:
    """Return log Hill numbers and square-root usage, at the smallest sample's depth."""
    generator, spectra, pairs = np.random.default_rng(samples[0].seed), [], []
    for sample in samples:
        (repertoire,) = sample.repertoires
        sizes = repertoire.draw(generator)[1]
        spectra.append(Spectrum.of(sizes))
        weights = np.outer(repertoire.subject.v_weights, repertoire.subject.j_weights).ravel()
        pairs.append(generator.multinomial(len(sizes), weights / weights.sum()))
    reads, clones = min(each.depth for each in spectra), min(each.sum() for each in pairs)
    spectra = [each.drawn(reads, generator) for each in spectra] if draws == 1 else spectra
    shares = np.array([draw_without_replacement(each, clones, draws, generator) for each in pairs]) / clones
    v_shares = shares.reshape(len(samples), draws, len(V_GENES), len(J_GENES)).sum(axis=3)
    return {
        "diversity": np.log([rarefied_hill_numbers(each, reads, [0, 1, 2]) for each in spectra]),
        "v_usage": np.sqrt(v_shares).mean(axis=1),
        "vj_usage": np.sqrt(shares).mean(axis=1),
    }


def _column(samples: Sequence[Sample], name: str) -> np.ndarray:
    return np.array([sample.facts[name] for sample in samples])


def pooled(options: SimulateOptions, seed: int) -> pd.DataFrame:
    """Return a cohort's pooled effects by feature set, with the plain mean of its studies' effects."""
    effects = []
    for samples in studies_of(options, seed):
        design = Design.of((_column(samples, "group") == "case") * 1.0, _column(samples, "subject_id"), False)
        measured = _measured(samples, draws=10)
        effects.append(design.effects(np.hstack(list(measured.values()))))
    estimates, errors = (np.column_stack([each[name] for each in effects]) for name in ("estimate", "standard_error"))
    sets = [name for name, values in measured.items() for _ in values.T]
    return pd.DataFrame({**pool(estimates, errors**2), "study_mean": estimates.mean(axis=1)}, sets)


def batch_p_values(seed: int, permutations: int = _PERMUTATIONS) -> pd.DataFrame:
    studies = studies_of(NO_BATCH_EFFECT, seed)
    samples, study = [each for own in studies for each in own], np.repeat(range(6), list(map(len, studies)))
    test, measured = FactorTest(permutations, seed), _measured(samples, draws=1)
    outcomes = {
        name: vars(test(measured[name], study, _column(samples, "subject_id"), {}))
        for name in ("vj_usage", "diversity")
    }
    return pd.DataFrame(outcomes).T[["p_value", "spread_p_value"]].astype(float)


def _meta_from_files(options: SimulateOptions, seed: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        for number, samples in enumerate(studies_of(options, seed)):
            write_study(Path(folder, "studies", f"study{number}"), samples)
        warehouse = Warehouse(Path(folder, "cohort.duckdb"))
        warehouse.ingest(Path(folder, "studies"))
        return warehouse.meta("null", label="group", case="case", control="control")


def _false_positives(work: str, p_values: pd.Series) -> Figure:
    known = p_values.dropna()
    return Figure(work, f"p < 0.05, of {len(known):,} tests", 100 * (known < 0.05).mean(), "%", at_most=7.5)


def calibration(bench: Bench) -> Iterator[Figure]:
    seeds = range(bench.seed * _COHORTS, (bench.seed + 1) * _COHORTS)
    for name, rows in pd.concat(pooled(NO_GROUP_EFFECT, seed) for seed in seeds).groupby(level=0):
        yield _false_positives(f"`meta`, no group effect: {name}", rows["p_value"])
    gene = list(V_GENES).index(_GENE)
    found = pd.DataFrame(pooled(PLANTED, seed).loc["v_usage"].iloc[gene] for seed in seeds)
    covered = 100 * ((found["ci_low"] <= 0.8) & (found["ci_high"] >= 0.8)).mean()
    means = f"mean g: {found['study_mean'].mean():.3f} in studies, {found['estimate'].mean():.3f} pooled"
    yield Figure("`meta`, a planted g of 0.8", f"Intervals that cover it; {means}", covered, "%", at_least=92)
    for name, rows in pd.concat(map(batch_p_values, seeds)).groupby(level=0):
        yield _false_positives(f"`batch`, no batch effect: {name}", rows["p_value"])
        yield _false_positives(f"`batch`, no batch effect: spread of {name}", rows["spread_p_value"])


def calibration_from_files(bench: Bench) -> Iterator[Figure]:
    seeds = range(bench.seed, bench.seed + _COHORTS_AS_FILES)
    found = pd.concat(_meta_from_files(NO_GROUP_EFFECT, seed) for seed in seeds)
    yield _false_positives(f"`meta` on {len(seeds)} cohorts of files, no group effect", found["p_value"])
