"""Which species a file's gene names belong to."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from airrhouse.errors import InputError
from airrhouse.loaders.genes import HUMAN, MOUSE, is_adaptive_spelling, is_listed, names_in, resolve_name
from airrhouse.loaders.values import header_key

_SPELLINGS = {
    HUMAN: {"human", "humans", "homsap", "hsapiens", "hs", "hsa", "9606", "ncbitaxon9606"},
    MOUSE: {"mice", "musmus", "mmusculus", "mm", "mmu", "murine", "10090", "ncbitaxon10090"},
}
_IMGT_SPECIES_TAG = re.compile(r"([A-Z][a-z]{5})(?:_\S+)?[ _](?:IG|TR)")
# Humans have V subgroups up to IGHV8 and IGKV7.
_MOUSE_ONLY_SUBGROUP = re.compile(r"IGHV(9|1[0-6])[-S]|IGKV([89]|1\d|20)-", re.IGNORECASE)
# A few stray names of the other species do not overturn the rest.
_DECISIVE_RATIO = 10


class Species(NamedTuple):
    name: str | None
    basis: str


def species_name(text: str) -> str:
    """Return ``human`` or ``mouse`` for their usual spellings, and any other species in lower case.

    >>> [species_name(text) for text in ("Homo sapiens (human)", "C57BL/6J", "Rabbit")]
    ['human', 'mouse', 'rabbit']
    """
    key = header_key(text)
    # A strain, or the species' other name, often follows.
    if key.startswith(("mouse", "musmusculus", "c57bl", "balbc")):
        return MOUSE
    if key.startswith(("homosapien", "humanhomosapien")):
        return HUMAN
    return next((name for name, spellings in _SPELLINGS.items() if key in spellings), text.strip().lower())


@lru_cache(maxsize=1 << 17)
def _clue(call: str) -> tuple[str | None, str | None, str | None]:
    """Return the species that a call is tagged with, its first name, and the one species that this name fits."""
    tag = _IMGT_SPECIES_TAG.match(call)
    name = next(iter(names_in(call)), None)
    if name is None:
        return None, None, None
    if name.upper().startswith("IG"):
        fits = MOUSE if _MOUSE_ONLY_SUBGROUP.match(name) else HUMAN if is_listed(name, HUMAN) else None
    else:
        listed = [species for species in (HUMAN, MOUSE) if is_listed(name, species)]
        fits = listed[0] if len(listed) == 1 else None
    return species_name(tag.group(1)) if tag else None, name, fits


def infer_species(calls: Collection[str], stated_in_file: Collection[str]) -> Species:
    """Take the species from what the file states, else from the V and J calls where only one species fits them."""
    clues = {_clue(call) for call in calls}
    stated = {species_name(text) for text in stated_in_file} or {tag for tag, _, _ in clues if tag}
    if len(stated) == 1:
        return Species(stated.pop(), "the file")
    fits = {name: species for _, name, species in clues if name}
    human, mouse = (sum(species == each for species in fits.values()) for each in (HUMAN, MOUSE))
    # Mouse immunoglobulins have no list and share many names with human ones, so there only absence tells.
    immunoglobulins = [species for name, species in fits.items() if name.upper().startswith(("IGHV", "IGKV", "IGLV"))]
    unlisted = immunoglobulins.count(None)
    if MOUSE in immunoglobulins and 2 * immunoglobulins.count(HUMAN) <= len(immunoglobulins):
        return Species(MOUSE, "gene names")
    if human > _DECISIVE_RATIO * mouse and 4 * unlisted <= len(immunoglobulins):
        return Species(HUMAN, "gene names")
    if mouse > _DECISIVE_RATIO * human:
        return Species(MOUSE, "gene names")
    return Species(None, "not determined")


def refuse_species_dependent_names(calls: Collection[str]) -> None:
    """Refuse Adaptive names that are one gene in humans and another in mice, for a file of unknown species."""
    for name in sorted({name for call in calls for name in names_in(call)[:1] if is_adaptive_spelling(name)}):
        human, mouse = resolve_name(name, HUMAN), resolve_name(name, MOUSE)
        if human.is_known and mouse.is_known and human.name and mouse.name and human.name != mouse.name:
            raise InputError(
                f"{name} is {human.name} in humans and {mouse.name} in mice, and the file does not show which it is. "
                "Pass --species, or add a species column to the sheet."
            )
