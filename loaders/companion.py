"""The nucleotide junctions of an IMGT result, which its summary table lacks."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.errors import InputError
from airrhouse.loaders.format import Fields
from airrhouse.loaders.layout import lay_out, open_table
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.values import NULL_SPELLINGS, as_mask


class Companion:
    """Holds one column in memory. IMGT/HighV-QUEST limits a job to a million sequences, so that is bounded."""

    def __init__(self, path: Path, encoding: str) -> None:
        self._name = path.name
        numbers, junctions = [np.zeros(1, np.int64) - 1], [pa.nulls(1, pa.string())]
        options = ReadOptions(format="imgt", encoding=encoding)
        try:
            with open_table(path, options) as (table, stream):
                columns = lay_out(table, options).chains[0]
                if "sequence_number" not in columns or "junction" not in columns:
                    raise InputError("it lacks the Sequence number or the JUNCTION column.")
                positions = [columns["sequence_number"], columns["junction"]]
                for cells in table.batches(positions, NULL_SPELLINGS, pad_short_rows=True):
                    if cells.bad_rows:
                        raise InputError(f"line {cells.bad_rows[0].line} {cells.bad_rows[0].reason}.")
                    numbers.append(_numbers(cells.columns[positions[0]]))
                    junctions.append(cells.columns[positions[1]])
                self.checksum = stream.checksum()
        except InputError as error:
            raise InputError(f"in {path.name}, {error}") from error
        all_numbers = np.concatenate(numbers)
        order = np.argsort(all_numbers, kind="stable")
        self._numbers, self._junctions = all_numbers[order], pa.concat_arrays(junctions).take(order)

    def add_junctions(self, fields: Fields) -> None:
        if "sequence_number" not in fields:
            raise InputError(f"it has no Sequence number column to join {self._name} on.")
        numbers = _numbers(fields["sequence_number"])
        found = np.minimum(np.searchsorted(self._numbers, numbers), len(self._numbers) - 1)
        is_missing = self._numbers[found] != numbers
        if "junction_aa" in fields and (is_lost := is_missing & as_mask(fields["junction_aa"].is_valid())).any():
            raise InputError(
                f"{self._name} lacks sequence number {numbers[is_lost][0]}, so it is cut short or from another run. "
                "Download the result again."
            )
        fields["junction"] = self._junctions.take(np.where(is_missing, 0, found))


def _numbers(column: pa.StringArray) -> "np.ndarray[tuple[int], np.dtype[np.int64]]":
    try:
        return np.asarray(pc.utf8_trim_whitespace(column).cast(pa.int64()).fill_null(-1), np.int64)
    except pa.ArrowInvalid as error:
        raise InputError(f"a Sequence number is not a number ({error}). Download the result again.") from None
