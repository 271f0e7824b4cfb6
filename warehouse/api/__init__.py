"""The Warehouse class, one module for each group of commands. Methods import what they need, to start quickly."""

from airrhouse.warehouse.api.comparing import Comparing
from airrhouse.warehouse.api.loading import Loading
from airrhouse.warehouse.api.profiling import Profiling
from airrhouse.warehouse.api.querying import Querying
from airrhouse.warehouse.api.reporting import Reporting


class Warehouse(Loading, Querying, Profiling, Comparing, Reporting):
    """One warehouse file. Each command is a method of the same name that returns a DataFrame.

    It holds no connection between calls, so it never blocks a writer, and each call sees the newest data.
    """
