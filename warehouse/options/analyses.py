"""What the options of every analysis have in common, and the list of analyses."""

import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import ClassVar, Literal

from airrhouse.warehouse import options
from airrhouse.warehouse.options.base import Options, option

Genes = Literal["exact", "group", "family"]
GENES_HELP = "Count genes as named, merged where reads cannot tell them apart (see gene_groups), or by family."


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(Options):
    """A subclass with a ``kind`` is a command: its docstring is the help, and ``analyses.<kind>.run`` does the work."""

    kind: ClassVar[str]
    example: ClassVar[str]
    # Whether samples with the very same clones all stay, instead of counting once.
    keeps_identical: ClassVar[bool] = False

    where: str | None = option(None, "Analyse the samples that pass this filter over the samples view.", "SQL")
    locus: str | None = option(None, "The locus. Needed when none holds nine tenths of the selected clones.", "LOCUS")
    rows: str | None = option(None, "Use only the rows that pass this filter over the rearrangements view.", "SQL")
    pool: Sequence[str] = option((), "Merge a study's samples that agree in this column. Repeatable.", "COLUMN")
    seed: int = option(0, "The seed of random draws.", "N", minimum=0)

    @property
    def label_columns(self) -> Sequence[str]:
        """The columns of `samples` that identical samples must agree in: all that options name."""
        named = [getattr(self, each.name) for each in fields(self) if each.metadata["metavar"] == "COLUMN"]
        return [name for names in named if names for name in ([names] if isinstance(names, str) else names)]


@dataclass(frozen=True, kw_only=True)
class GeneOptions(AnalysisOptions):
    """The options of an analysis that counts genes."""

    genes: Genes = option("group", GENES_HELP)  # noqa: RUF009


@dataclass(frozen=True, kw_only=True)
class GroupGenesOptions(Options):
    species: str | None = option(None, "Whose genes they are. By default the stored samples' one species.", "NAME")
    remove: bool = option(False, "Undo the groups that were added with any of these genes.")


@cache
def analysis_kinds() -> dict[str, type[AnalysisOptions]]:
    modules = [
        importlib.import_module(f"{options.__name__}.{each.name}") for each in pkgutil.iter_modules(options.__path__)
    ]
    classes = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
    return {each.kind: each for each in classes if issubclass(each, AnalysisOptions) and "kind" in vars(each)}
