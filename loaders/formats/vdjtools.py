"""VDJtools tables. The format is defined by the position of its first seven columns, whose names vary."""

import re

from airrhouse.loaders.format import Format
from airrhouse.loaders.formats.trust4 import TRUST4
from airrhouse.loaders.values import header_key

_NAMES = ("count", "freq", "cdr3nt", "cdr3aa", "v", "d", "j")
_SHAPE = re.compile(r"\w*(count|reads|clones)\w* \w+ (?!\w*(aa|amino))\w+ \w*(aa|amino)\w* v\w* d\w* j\w*")


def _by_position(names: list[str]) -> list[str] | None:
    # R and pandas put row numbers first.
    first = int(not header_key(names[0]))
    leading = names[first : first + len(_NAMES)]
    if not _SHAPE.fullmatch(" ".join(map(header_key, leading))):
        return None
    return [*names[:first], *_NAMES, *names[first + len(_NAMES) :]]


VDJTOOLS = Format(
    name="vdjtools",
    signature=("count", "cdr3nt|cdr3aa", "v", "j"),
    # Its CDR3 keeps both anchor residues, which AIRR calls the junction.
    columns={
        "junction": "cdr3nt",
        "junction_aa": "cdr3aa",
        **{f"{segment}_call": segment for segment in "vdjc"},
        "duplicate_count": "count",
        "locus": "locus",
    },
    # A TRUST4 report without its cid column cannot be told from this format.
    null_values=TRUST4.null_values,
    derive=TRUST4.derive,
    recognise=_by_position,
)
