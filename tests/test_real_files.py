"""Real files against the totals of an independent reader."""

import csv

import pytest
from support import REAL_DATA, query, real

from airrhouse.loaders.values import header_key


def expected_rows():
    if not REAL_DATA.is_dir():
        return [{"path": "absent"}]
    with (REAL_DATA / "expected.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("expected", expected_rows(), ids=lambda expected: expected["path"])
def test_totals_agree_with_an_independent_reader(warehouse, expected):
    path = real(expected["path"])
    warehouse.ingest(path)
    [(read, stored, column)] = query(
        warehouse, "select rows_read, rows_stored, count_column from source_files where status = 'loaded'"
    )
    assert read == stored == int(expected["rows"])
    # VDJtools columns are known by position, whatever they are called.
    assert header_key(column) == header_key(expected["counted_from"].replace("Seq. ", ""))
    totals = [(int(expected["abundance"]), int(expected["junctions"]))]
    assert query(warehouse, "select sum(abundance), count(distinct junction_aa) from clones") == totals
    assert query(warehouse, "select sum(abundance) from clone_counts") == [totals[0][:1]]
