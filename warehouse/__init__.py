"""The Python API: ``from airrhouse.warehouse import Warehouse``."""

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.api import Warehouse

__all__ = ["AirrhouseError", "Warehouse"]
