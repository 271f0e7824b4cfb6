"""One study of a meta-analysis: whether its design allows a comparison, and its own effects."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from airrhouse.warehouse.analyses.confounding import batch_followed
from airrhouse.warehouse.analyses.measurements import Measurement, measure
from airrhouse.warehouse.analyses.selection import Selection
from airrhouse.warehouse.options.comparisons import MetaOptions
from airrhouse.warehouse.stats.effect_sizes import Design, is_paired
from airrhouse.warehouse.stats.permanova import Matrix
from airrhouse.warehouse.stats.permutations import Codes, codes_of, levels_within

# Each draw is transformed by itself, so averaging them lessens noise without bringing back an effect of depth.
_DRAWS = 10


@dataclass(frozen=True)
class Model:
    """What is known of every sample. Each member is indexed by repertoire_key, in the same order."""

    is_numeric: bool
    labels: "pd.Series[float]"
    subjects: "pd.Series[int]"
    # Under --by, the samples of one level may come from several studies.
    studies: "pd.Series[str]"
    covariates: pd.DataFrame
    technical: pd.DataFrame

    def design(self, part: Selection, covariates: list[str] | None = None) -> Design:
        at = self._places(part)
        names = self.covariates.columns if covariates is None else covariates
        fitted = [self.covariates[name].to_numpy()[at] for name in names]
        return Design.of(*self._labels_and_subjects(at), self.is_numeric, fitted, self.studies.to_numpy()[at])

    def _places(self, part: Selection) -> Codes:
        return np.asarray(self.labels.index.get_indexer(pd.Index(part.samples["repertoire_key"])))

    def _labels_and_subjects(self, at: Codes) -> tuple[Matrix, Codes]:
        return np.asarray(self.labels, np.float64)[at], codes_of(np.asarray(self.subjects)[at])

    def obstacle(self, part: Selection) -> str | None:
        """Return why these samples cannot give an effect, or None if they can."""
        at = self._places(part)
        labels, subjects = self._labels_and_subjects(at)
        if not len(part):
            return "has no sample that can be used"
        if not np.ptp(labels):
            return (
                "has one value of the label" if self.is_numeric else f"has only {'cases' if labels[0] else 'controls'}"
            )
        if batch := batch_followed(self.technical.iloc[at], labels, subjects):
            return f"has a label that is confounded with {batch}"
        if not self.is_numeric and levels_within(codes_of(labels), subjects).min() < 2:
            return "has an arm with only one subject"
        design = self.design(part)
        if design.degrees < 2:
            return "has too few subjects" + " for its covariates" * bool(design.covariates)
        if not self.design(part, []).is_estimable:
            return "has a label that is confounded with study_id"
        if not design.is_estimable:
            names = list(self.covariates.columns)
            alone = [name for name in names if not self.design(part, [name]).is_estimable]
            return f"has a label that is confounded with {' and '.join(alone or names)}"
        return None

    def leave_out_confounded(self, part: Selection) -> None:
        """Where one level of --by holds several studies, judge the batches of each by itself."""
        studies = part.split(part.samples["study_id"])
        for name, study in studies.items() if len(studies) > 1 else ():
            at = self._places(study)
            if batch := batch_followed(self.technical.iloc[at], *self._labels_and_subjects(at)):
                study.leave_out(np.ones(len(study), bool), f"{name} has a label that is confounded with {batch}")

    def keep_pairs(self, part: Selection) -> None:
        """Where the comparison is made within subjects, leave out those who have only one label."""
        labels, subjects = self._labels_and_subjects(self._places(part))
        if len(part) and is_paired(labels, subjects):
            is_single = (levels_within(subjects, labels) == 1)[subjects]
            part.leave_out(is_single, "its study is compared within subjects, and its subject has only one label")


@dataclass
class Study:
    # Its row of meta_studies.
    facts: dict[str, Any]
    # Rows of meta_study_effects, a frame for each feature set.
    effects: list[pd.DataFrame] = field(default_factory=list)
    rosters: list[tuple[str, pd.DataFrame]] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    # Such as "1,200 clones".
    depths: dict[str, int] = field(default_factory=dict)


def estimate(name: str, part: Selection, model: Model, options: MetaOptions) -> Study:
    """Estimate every feature's effect at the study's own depth, or say why the study is left out."""
    study = Study({"study": name, "is_included": False, "reason": None})
    model.leave_out_confounded(part)
    model.keep_pairs(part)
    obstacle = model.obstacle(part)
    arms = model.labels.map({} if model.is_numeric else {0: "the controls", 1: "the cases"}).to_frame()
    obstacles = [obstacle]
    for feature_set in () if obstacle else dict.fromkeys(options.features):
        measured = measure(part, feature_set, options, arms, _DRAWS)
        effects, obstacle = _effects(measured, model, options.seed)
        if obstacle:
            measured.part.leave_out(np.ones(len(measured.part), bool), f"what is left of {name} {obstacle}")
            obstacles.append(obstacle)
        else:
            study.effects.append(effects.assign(study=name))
            study.used |= set(measured.keys)
            unit = measured.part.samples["count_unit"][0] if feature_set == "diversity" else "clones"
            study.depths[unit] = min(study.depths.get(unit, measured.depth or 0), measured.depth or 0)
        study.rosters.append((feature_set, measured.part.roster()))
    if study.used:
        study.facts |= _facts(part.subset(part.samples["repertoire_key"].isin(study.used)), model)
    else:
        obstacle = next(filter(None, obstacles))
        study.facts["reason"] = f"it {obstacle}"
        if not study.rosters:
            part.leave_out(np.ones(len(part), bool), f"{name} {obstacle}")
    return study


def _effects(measured: Measurement, model: Model, seed: int) -> tuple[pd.DataFrame, str | None]:
    keys = pd.Index(measured.keys)
    model.keep_pairs(measured.part)
    if obstacle := model.obstacle(measured.part):
        return pd.DataFrame(), obstacle
    kept, design = keys.isin(measured.keys), model.design(measured.part)
    effects = pd.DataFrame({"feature_set": measured.feature_set, "feature": measured.features})
    effects = effects.assign(**design.effects(measured.values[kept], seed))
    if not model.is_numeric:
        effects["control_mean"], effects["case_mean"] = design.arm_means(measured.natural[kept])
    effects = effects.assign(depth=measured.depth, subject_count=len(set(design.subjects))).dropna(subset="estimate")
    return effects, None if len(effects) else "has no feature that varies"


def _facts(part: Selection, model: Model) -> dict[str, Any]:
    design = model.design(part)
    return {
        "is_included": True,
        "design": design.pairing,
        "sample_count": len(part),
        "subject_count": len(set(design.subjects)),
        "case_count": None if model.is_numeric else int(design.labels.sum()),
        "control_count": None if model.is_numeric else int((design.labels == 0).sum()),
        "count_unit": ", ".join(sorted(set(part.samples["count_unit"]))),
    }
