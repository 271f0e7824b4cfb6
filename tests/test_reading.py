"""Small files as each producer's versions write them, read without a warehouse. The answers are worked by hand."""

import random
from collections import Counter
from pathlib import Path

import pytest

from airrhouse.errors import InputError
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.reading import read_source
from airrhouse.loaders.sources import Source
from airrhouse.loaders.streams import Stream


class Batches(list):
    add, restart = list.append, list.clear


def read(content, name="S1.csv", **options):
    """Return what reading found, and the abundance of each junction that counts."""
    path, batches = Path(name), Batches()
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = read_source(Source(path, (path,), (path,), ""), ReadOptions(**options), batches)
    counted = Counter()
    for row in (row for batch in batches for row in batch.table.to_pylist()):
        if not row.get("not_counted_reason"):
            counted[row.get("junction_aa")] += row["abundance"]
    return reading, counted


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layout", ["{note},{fields}", "{fields},{note}"])
def test_a_quoted_line_break_may_fall_between_blocks(monkeypatch, ending, layout):
    notes = random.Random(1).choices(["plain", '"a, b"', '"one\ntwo"', '"say\n""no""\n\nagain\n"'], k=20)
    lines = [layout.format(note="note", fields="v_call,j_call,junction_aa,duplicate_count")]
    lines += [layout.format(note=note, fields=f"TRBV9,TRBJ1-1,CAF,{count}") for count, note in enumerate(notes, 1)]
    for size in range(60, 130, 13):
        monkeypatch.setattr(Stream.read, "__defaults__", (size,))
        reading, counted = read("\n".join(lines).replace("\n", ending))
        assert (reading.rows_read, counted) == (20, {"CAF": 210})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,TRBV9,TRBV13\nS1,4,5\nS2,1,2\n", "no column of J genes"),
        ("V,IGHJ4,IGHJ5,JH6\nIGHV1-2,4,5,1\nIGHV1-3,1,2,7\n", '"JH6" holds numbers but is no J gene'),
        ("v,j,count,cdr3b\nTRBV9,TRBJ1-1,4,CAF\n", "--map junction_aa"),
    ],
)
def test_a_table_that_only_resembles_a_count_table_is_not_read_as_one(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
