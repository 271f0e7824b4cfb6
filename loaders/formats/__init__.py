"""The formats, in the order that a header is tried against them: each before any that it also resembles."""

from airrhouse.loaders.formats.airr import AIRR, EVERCODE
from airrhouse.loaders.formats.changeo import CHANGEO
from airrhouse.loaders.formats.imgt import IMGT
from airrhouse.loaders.formats.immunarch import IMMUNARCH
from airrhouse.loaders.formats.immunoseq import IMMUNOSEQ
from airrhouse.loaders.formats.mixcr import MIXCR
from airrhouse.loaders.formats.oas import OAS, OAS_PAIRED
from airrhouse.loaders.formats.tenx import TENX
from airrhouse.loaders.formats.trust4 import TRUST4
from airrhouse.loaders.formats.vdjtools import VDJTOOLS
from airrhouse.loaders.formats.vj_counts import VJ_COUNTS

FORMATS = (
    IMGT,
    OAS_PAIRED,
    OAS,
    EVERCODE,
    CHANGEO,
    AIRR,
    MIXCR,
    IMMUNOSEQ,
    TENX,
    TRUST4,
    IMMUNARCH,
    VDJTOOLS,
    VJ_COUNTS,
)
