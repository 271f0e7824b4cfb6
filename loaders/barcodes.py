"""A barcode-to-sample table, which splits a pooled single-cell file."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.errors import InputError
from airrhouse.loaders.delimited import NoHeaderError
from airrhouse.loaders.format import SAMPLE_FIELDS, Fields, Header
from airrhouse.loaders.grids import read_grid
from airrhouse.loaders.values import NULL_SPELLINGS

_BARCODE, _SAMPLE = "barcode|cell_id|cell_barcode|cell", "sample_id|sample|sample_name|assignment"
# What demultiplexers call a cell that belongs to no one sample. The second set could also be real names.
_NO_SAMPLE, _NO_TAG = {"multiplet", "doublet", "unassigned"}, {"blank", "blanks", "negative"}


@dataclass(frozen=True)
class Barcodes:
    barcodes: pa.StringArray
    samples: pa.StringArray

    def assign_samples(self, fields: Fields) -> None:
        """Name each row's sample after its cell. A cell that the table does not list gets no sample."""
        if "cell_id" not in fields:
            raise InputError("a barcode table was given, but it has no cell ids. Name them with --map cell_id=COLUMN.")
        cells = fields["cell_id"]
        # Tables from other tools often lack Cell Ranger's "-1".
        found = pc.coalesce(
            pc.index_in(cells, self.barcodes), pc.index_in(pc.replace_substring_regex(cells, "-1$", ""), self.barcodes)
        )
        for name in SAMPLE_FIELDS:
            fields.pop(name, None)
        fields["sample_id"] = self.samples.take(found)


def read_barcodes(path: Path, encoding: str) -> Barcodes:
    def is_header(names: list[str]) -> bool:
        # R and pandas write a table of cells with the barcodes first, under no heading.
        return (Header(names).has(_BARCODE) or names[:1] == [""]) and Header(names).has(_SAMPLE)

    try:
        grid = read_grid(path, encoding, is_header)
        barcode_at, sample_at = (Header(grid.header).find(names.split("|")) or 0 for names in (_BARCODE, _SAMPLE))
        samples: dict[str, str] = {}
        is_demultiplexed = any(cells[sample_at].lower() in _NO_SAMPLE for _, cells in grid.rows)
        not_samples = _NO_SAMPLE | _NO_TAG if is_demultiplexed else set()
        for line, cells in grid.rows:
            barcode, sample = cells[barcode_at], cells[sample_at]
            if sample in NULL_SPELLINGS or sample.lower() in not_samples:
                continue
            if not barcode:
                raise InputError(f"line {line} gives the sample {sample} but no barcode. Correct the line.")
            if samples.setdefault(barcode, sample) != sample:
                raise InputError(f"line {line} puts {barcode} in {sample}, and an earlier line in {samples[barcode]}.")
    except NoHeaderError:
        raise InputError(f"the barcode table {path} needs the columns barcode and sample_id.") from None
    except InputError as error:
        raise InputError(f"in the barcode table {path}, {error}") from error
    return Barcodes(pa.array(list(samples), pa.string()), pa.array(list(samples.values()), pa.string()))
