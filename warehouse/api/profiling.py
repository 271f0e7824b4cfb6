"""Commands on diversity profiles: making, clustering and classifying them."""

from airrhouse.warehouse.api.analysing import Analysing


class Profiling(Analysing):
    pass
