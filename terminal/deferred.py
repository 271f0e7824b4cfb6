"""Import PCA and k-means without the parts of SciPy and scikit-learn that neither uses: most of their start-up.

During that import, placeholders stand for those modules. Any use of one imports the real module, so results cannot
change, and whatever is imported afterwards gets the real module.
"""

import gc
import importlib
import re
import sys
from contextlib import suppress
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_UNUSED = re.compile(
    r"""scipy\.(integrate|interpolate|optimize|sparse\.(csgraph|linalg)|spatial|special|stats)\b
    | numpy\.(f2py|testing)\b
    | sklearn\.(
        preprocessing | callback\._progressbar | cluster\._(?!kmeans|k_means) | decomposition\._(?!pca|base)
        | metrics\.(cluster|_classification|_plot|_ranking|_regression|_scorer)
    )""",
    re.VERBOSE,
)


class _Member:
    """A function, class or submodule that is looked up when it is first used."""

    def __init__(self, module: str, name: str) -> None:
        self._place = module, name

    def _real(self) -> Any:
        _FINDER.withdraw()
        return getattr(importlib.import_module(self._place[0]), self._place[1])

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._real()(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real(), name)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (self._real(),)


class _Placeholder(ModuleType):
    def __getattr__(self, name: str) -> _Member:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Member(self.__name__, name)


class _Finder(Loader):
    def find_spec(self, name: str, *context: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if _UNUSED.match(name) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Placeholder(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A placeholder has no code."""

    def withdraw(self) -> None:
        if self not in sys.meta_path:
            return
        sys.meta_path.remove(self)
        for name in [name for name, module in sys.modules.items() if type(module) is _Placeholder]:
            del sys.modules[name]
            parent, _, child = name.rpartition(".")
            getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)


_FINDER = _Finder()


def import_ordination() -> None:
    gc.disable()
    sys.meta_path.insert(0, _FINDER)
    try:
        importlib.import_module("airrhouse.warehouse.stats.ordination")
        # The first fit imports this, in releases that have it.
        with suppress(ModuleNotFoundError):
            importlib.import_module("sklearn.callback")
    except Exception:
        # Another release of scikit-learn may need more than placeholders give. It is imported as usual later.
        for name in [name for name in sys.modules if name.partition(".")[0] == "sklearn"]:
            del sys.modules[name]
    finally:
        _FINDER.withdraw()
        gc.freeze()
        gc.enable()
