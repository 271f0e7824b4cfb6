"""Commands that compare studies."""

from airrhouse.warehouse.api.analysing import Analysing


class Comparing(Analysing):
    pass
