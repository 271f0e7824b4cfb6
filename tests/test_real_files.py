"""Real files against the totals of an independent reader."""

import csv

import pytest
from support import REAL_DATA, query, real, write_table

from airrhouse.loaders.values import header_key
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.storage.statements import literal

pytestmark = pytest.mark.threaded


def expected_rows():
    if not REAL_DATA.is_dir():
        return [{"path": "absent"}]
    with (REAL_DATA / "expected.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="session")
def every_file(built_once, tmp_path_factory):
    """Each file is a study of its own, named by its path."""
    rows = [{"file": real(each["path"]), "study_id": each["path"]} for each in expected_rows()]
    sheet = write_table(tmp_path_factory.mktemp("sheet") / "studies.tsv", rows)
    return Warehouse(built_once("every-file", lambda new: new.ingest([row["file"] for row in rows], samples=sheet)))


@pytest.mark.parametrize("expected", expected_rows(), ids=lambda expected: expected["path"])
def test_totals_agree_with_an_independent_reader(every_file, expected):
    own = f"study_id = {literal(expected['path'])}"
    [(read, stored, column)] = query(
        every_file, f"select rows_read, rows_stored, count_column from source_files where status = 'loaded' and {own}"
    )
    assert read == stored == int(expected["rows"])
    # VDJtools columns are known by position, whatever they are called.
    assert header_key(column) == header_key(expected["counted_from"].replace("Seq. ", ""))
    totals = [(int(expected["abundance"]), int(expected["junctions"]))]
    assert query(every_file, f"select sum(abundance), count(distinct junction_aa) from clones where {own}") == totals
    assert query(every_file, f"select sum(abundance) from clone_counts where {own}") == [totals[0][:1]]
