"""Options of `search` and `export`, and the formats that a result can be written in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast, get_args

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.base import Options, option

Format = Literal["table", "csv", "tsv", "json", "parquet", "xlsx"]
MOST_DISTANCE = 4
_UNWRITTEN_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zip", ".xls", ".ods")


def format_of(output: Path | None, stated: str | None = None) -> Format | None:
    """Return the format that was asked for, or else the one that a file's ending names."""
    ending = output.suffix.lower() if output else ""
    if ending in _UNWRITTEN_ENDINGS:
        raise UsageError(f"airrhouse does not write {ending} files. For a small file use .parquet; for Excel, .xlsx.")
    return cast(Format | None, stated or (ending[1:] if ending[1:] in get_args(Format) else None))


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    file: str | None = option(None, "A list or table of junctions. Its other columns come with the hits.", "FILE")
    column: str | None = option(None, "The file's column of junctions, if it has an unusual name.", "COLUMN")
    encoding: str = option("utf-8", "The file's encoding.", "NAME")
    hamming: int | None = option(None, "Allow this many substitutions.", "N", minimum=0)
    edit: int | None = option(None, "Allow this many substitutions, insertions and deletions.", "N", minimum=0)
    match_genes: Literal["v", "j", "vj"] | None = option(None, "Also require the genes that the file gives.")
    v_gene: str | None = option(None, "Require this V gene of every hit.", "GENE")
    j_gene: str | None = option(None, "Require this J gene of every hit.", "GENE")
    where: str | None = option(None, "Search the samples that pass this filter over the samples view.", "SQL")
    locus: str | None = option(None, "Search this locus only.", "LOCUS")

    @property
    def distance(self) -> int:
        return self.hamming or self.edit or 0

    def check(self) -> None:
        if self.hamming is not None and self.edit is not None:
            raise UsageError("Give --hamming or --edit, not both.")
        if self.distance > MOST_DISTANCE:
            raise UsageError(f"The distance is at most {MOST_DISTANCE}: beyond that, unrelated junctions match.")
        for segment in self.match_genes or "":
            if getattr(self, f"{segment}_gene"):
                raise UsageError(f"Take the {segment.upper()} gene from --match-genes or --{segment}-gene, not both.")


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    output: str = option(..., "The file to write; for airr and vdjtools, a new folder.", "PATH")
    format: Literal["csv", "tsv", "json", "parquet", "xlsx", "airr", "vdjtools"] | None = option(
        None, "By default the output's ending. airr and vdjtools write samples, a file for each."
    )
    where: str | None = option(None, "Export only the samples that pass this filter over the samples view.", "SQL")
    escape_formulas: bool = option(False, "In CSV and TSV, put an apostrophe before text that starts like a formula.")
