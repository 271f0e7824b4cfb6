"""Change-O's legacy tables. Current versions write AIRR."""

from airrhouse.loaders.format import Format
from airrhouse.loaders.formats.airr import AIRR

CHANGEO = Format(
    name="changeo",
    signature=("V_CALL", "J_CALL", "JUNCTION", "FUNCTIONAL|DUPCOUNT|CONSCOUNT|UMICOUNT|SEQUENCE_IMGT|CELL"),
    # Letter case is not trusted, so AIRR's own names tell the two apart.
    unless="productive|duplicate_count|consensus_count|cell_id|sequence_alignment",
    columns={
        **AIRR.columns,
        "productive": "FUNCTIONAL",
        "umi_count": "UMICOUNT",
        "duplicate_count": "DUPCOUNT",
        "consensus_count": "CONSCOUNT",
        "cell_id": "CELL",
    },
)
