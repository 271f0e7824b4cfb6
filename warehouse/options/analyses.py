"""What the options of every analysis have in common, and the list of analyses."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from airrhouse.warehouse import options
from airrhouse.warehouse.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(Options):
    """A subclass with a ``kind`` is a command: its docstring is the help, and ``analyses.<kind>.run`` does the work."""

    kind: ClassVar[str]
    example: ClassVar[str]

    where: str | None = option(None, "Analyse the samples that pass this filter over the samples view.", "SQL")
    locus: str | None = option(None, "The locus. Needed when none holds nine tenths of the selected clones.", "LOCUS")
    seed: int = option(0, "The seed of random draws.", "N", minimum=0)


@cache
def analysis_kinds() -> dict[str, type[AnalysisOptions]]:
    modules = [
        importlib.import_module(f"{options.__name__}.{each.name}") for each in pkgutil.iter_modules(options.__path__)
    ]
    classes = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
    return {each.kind: each for each in classes if issubclass(each, AnalysisOptions) and "kind" in vars(each)}
