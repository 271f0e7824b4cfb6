"""Observed Antibody Space data units: a line of JSON, then IgBLAST's columns, once for each chain."""

import json
from dataclasses import replace

from airrhouse.loaders.blocks import split_line
from airrhouse.loaders.format import Format
from airrhouse.loaders.formats.airr import AIRR


def _species(lines: list[str]) -> dict[str, str]:
    try:
        return {"species": str(json.loads(split_line(lines[0], ",")[0])["Species"])}
    except (LookupError, TypeError, ValueError, RecursionError):
        return {}


OAS = Format(
    name="oas",
    signature=("v_call", "junction|junction_aa", "Redundancy|ANARCI_status"),
    columns={**AIRR.columns, "duplicate_count": "Redundancy|duplicate_count"},
    read_preamble=_species,
)

OAS_PAIRED = replace(OAS, signature=("v_call_heavy", "v_call_light"), chains=("_heavy", "_light"))
