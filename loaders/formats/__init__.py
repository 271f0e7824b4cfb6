"""The formats, in the order that a header is tried against them."""

from airrhouse.loaders.formats.airr import AIRR
from airrhouse.loaders.formats.imgt import IMGT

FORMATS = (IMGT, AIRR)
