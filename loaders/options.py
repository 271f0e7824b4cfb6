"""What decides how one file is read. A change to any of it makes a stored file load again."""

from collections.abc import Mapping
from dataclasses import dataclass, field

COUNT_UNITS = ("cells", "umis", "templates", "reads", "templates_or_reads", "rows")


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    # Field -> the file's column. An empty column means that the field is not read.
    map: Mapping[str, str] = field(default_factory=dict)
    keep: tuple[str, ...] = ()
    species: str | None = None
    count_column: str | None = None
    count_unit: str | None = None
    skip_bad_rows: bool = False
    # The name of the file's only sample, where a sheet or a path pattern gives one.
    sample: str | None = None
    # A barcode-to-sample table, and a checksum so that editing the table counts as a change.
    barcodes: str | None = None
    barcodes_checksum: str | None = None
    # The data_processing_id values to count, where a repertoire was annotated more than once.
    data_processing: tuple[str, ...] = ()
    # Loci that a sibling file of the same sample holds in full.
    loci_elsewhere: tuple[str, ...] = ()


def count_unit_of(text: str) -> str:
    """Return a count unit's standard spelling.

    >>> count_unit_of("UMI"), count_unit_of("molecules")
    ('umis', 'umis')
    """
    unit = text.strip().lower().removesuffix("s") + "s"
    unit = {"molecules": "umis", "sequences": "rows"}.get(unit, unit)
    if unit not in COUNT_UNITS:
        raise ValueError(f'the count unit "{text}" is not one of {", ".join(COUNT_UNITS)}.')
    return unit
