"""AIRR Rearrangement tables."""

from airrhouse.loaders.format import FIELDS, Format

AIRR = Format(
    name="airr",
    signature=("v_call", "j_call", "junction|junction_aa"),
    columns={name: name for name in FIELDS} | {"c_call": "c_call|isotype", "clone_id": "clone_id|clone"},
)
