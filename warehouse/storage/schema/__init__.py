"""Every table, described once. ``make revision`` turns a change here into a migration."""

import importlib
import pkgutil

from airrhouse.warehouse.storage.schema.columns import metadata

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["metadata"]
