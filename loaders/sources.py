"""A source is what loads as one unit: a file, an archive's member, or the tables of one IMGT result."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import xxhash

from airrhouse.loaders.streams import checksum_of

# The folder that DataFrames are recorded under. Every real source has an absolute path.
DATAFRAMES = "dataframe:"
_COMPRESSION = r"(\.(gz|bz2|xz|zst|zstd))?"
_ENDING = re.compile(
    rf"(\.(tsv|csv|txt|tab|parquet|xls[xm]?|ods|tar|zip|txz|tgz|tbz2?|json|ya?ml))?{_COMPRESSION}$", re.IGNORECASE
)
_CHAINS = ("ALL", "TRAD", "TRA", "TRB", "TRD", "TRG", "IGH", "IGK", "IGL")
_CHAIN = "|".join(_CHAINS)
_MIXCR_ENDING = re.compile(rf"(?:(?:^|[._])clon(?:otyp)?es[._]|\.)({_CHAIN})$|\.clon(?:otyp)?es$")
_FIXED_NAME = re.compile(
    rf"(filtered|all)_contig_annotations|airr_rearrangement|vquest_airr|clon(otyp)?es[._]({_CHAIN})", re.IGNORECASE
)
_PIPELINE_FOLDERS = {"outs", "vdj_b", "vdj_t", "vdj_t_gd", "per_sample_outs", "multi"}
_ARCHIVE = re.compile(rf"\.(zip|txz|tgz|tbz2?|tar{_COMPRESSION})$", re.IGNORECASE)


def stem_of(name: str) -> str:
    """Return a file's name less its type and compression; other dots stay."""
    return _ENDING.sub("", name, count=1) or name


def sample_name_of(name: str) -> str:
    """Return a file's name less every known ending.

    >>> [sample_name_of(name) for name in ("p7.v2.tsv.gz", "p7.clones_TRB.tsv", "p7.clonotypes.ALL.txt")]
    ['p7.v2', 'p7', 'p7']
    """
    return _MIXCR_ENDING.sub("", stem_of(name)) or stem_of(name)


def chain_of(name: str) -> str | None:
    """Return the chain in the name of a MiXCR export: empty for one that names no chain, None for other files."""
    match = _MIXCR_ENDING.search(stem_of(name))
    return (match.group(1) or "") if match else None


def other_chains_of(path: Path) -> list[str]:
    """Return the paths that a per-chain export's siblings would have."""
    if not (chain := chain_of(path.name)):
        return []
    before, _, after = str(path).rpartition(chain)
    return [before + other + after for other in _CHAINS if other != chain]


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def has_fixed_name(name: str) -> bool:
    return bool(_FIXED_NAME.fullmatch(stem_of(name)))


def stamp_of(*files: Path) -> str:
    """Return text that changes whenever a file does. The change time catches edits that restore the mtime."""
    stats = [os.stat(file) for file in files]  # noqa: PTH116
    return " ".join(f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}" for stat in stats)


def stamp_size(stamp: str) -> int:
    return sum(int(part.split(":")[0]) for part in stamp.split())


def combined_checksum(checksums: list[str]) -> str:
    return checksums[0] if len(checksums) == 1 else xxhash.xxh3_128_hexdigest(" ".join(checksums).encode())


@dataclass(frozen=True)
class Source:
    # Where the user has it. An archive counts as a folder, so this need not be a file.
    path: Path
    # What to read: the table, then IMGT's companion table if there is one.
    files: tuple[Path, ...]
    # The files on the user's disk that it comes from, and their state when it was found.
    originals: tuple[Path, ...]
    stamp: str
    # Whether the pipeline chose its name, so that its folder names the sample.
    has_fixed_name: bool = False
    # Whether the user named it, so that it may be refused but never skipped.
    is_named: bool = False
    # Why it is left out unless a sheet lists it.
    skip_reason: str | None = None
    loci_elsewhere: tuple[str, ...] = ()

    def default_ids(self) -> tuple[str, str]:
        """Return the study and sample that the path implies."""
        place = self.path
        if self.has_fixed_name:
            place = next((each for each in place.parents if each.name not in _PIPELINE_FOLDERS), place)
            sample = stem_of(place.name) if is_archive(place.name) else place.name
        else:
            is_folder = self.files and self.files[0].parent == place
            sample = place.name if is_folder else sample_name_of(place.name)
        folder = next((each.name for each in place.parents if each.name not in _PIPELINE_FOLDERS), "")
        return (stem_of(folder) if is_archive(folder) else folder) or "root", sample or "root"

    def checksum(self) -> str:
        return combined_checksum([checksum_of(file) for file in self.files])

    def has_changed(self) -> bool:
        try:
            return stamp_of(*self.originals) != self.stamp
        except OSError:
            return True
