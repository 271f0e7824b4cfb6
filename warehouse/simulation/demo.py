"""The demo's cohort."""

import dataclasses
from pathlib import Path

import numpy as np

from airrhouse.warehouse.simulation.files import write_airr, write_imgt
from airrhouse.warehouse.simulation.repertoires import V_GENES, new_subject, rearrangements
from airrhouse.warehouse.stats.zipf import draw_ranks

PLANTED_GENES = ("IGHV1-3", "IGHV2-5", "IGHV6-1")
_STUDIES = {"north": ".tsv", "south": ".tsv", "west": ".txz"}
_SUBJECTS_PER_ARM = 4


def write_demo_cohort(folder: Path) -> None:
    """Write three studies, each with its own primer bias. Cases have larger clones and use three V genes more."""
    generator = np.random.default_rng(0)
    planted = np.where(np.isin(list(V_GENES), PLANTED_GENES), 2.5, 1)
    for study, ending in _STUDIES.items():
        (folder / study).mkdir(parents=True)
        primer_bias = generator.lognormal(0, 0.4, len(V_GENES))
        sheet = ["file\tsample_id\tgroup\tage"]
        for number in range(2 * _SUBJECTS_PER_ARM):
            is_case, sample = number % 2 == 1, f"{study[0].upper()}{number + 1:02}"
            subject = new_subject(generator)
            subject = dataclasses.replace(subject, v_weights=subject.v_weights * primer_bias * planted**is_case)
            reads = draw_ranks(0.7, 0.02 if is_case else 0.002, int(generator.integers(4000, 8000)), generator)
            rows = rearrangements(subject, *np.unique(reads, return_counts=True), unproductive_share=0.08)
            (write_imgt if ending == ".txz" else write_airr)(rows, folder / study / f"{sample}{ending}")
            sheet.append(
                f"{sample}{ending}\t{sample}\t{'case' if is_case else 'control'}\t{generator.integers(20, 80)}"
            )
        (folder / study / "samples.tsv").write_text("\n".join(sheet) + "\n")
