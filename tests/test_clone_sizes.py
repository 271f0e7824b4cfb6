"""A large file's clones are grouped as it is read. The summaries must be those of its stored rows."""

import random
from collections import Counter

import pytest
from support import query, row, write_table

from airrhouse.warehouse.ingest import sink, staging

pytestmark = pytest.mark.threaded


def test_clones_grouped_at_hand_agree_with_a_count_in_python(warehouse, tmp_path, monkeypatch):
    monkeypatch.setattr(sink, "ROWS_GROUPED_AT_HAND", range(20, 300))
    grouped, clone_sizes_in = [], staging.clone_sizes_in
    monkeypatch.setattr(
        staging, "clone_sizes_in", lambda db, rows: grouped.append(sum(map(len, rows))) or clone_sizes_in(db, rows)
    )
    chance, expected = random.Random(0), Counter()

    def put(name, size, samples):
        rows = []
        for _ in range(size):
            sample, v, junction = chance.choice(samples), chance.choice("29"), chance.choice(["CAF", "CWF", "C*F"])
            count, productive = chance.randrange(4), chance.choice("TTF")
            rows.append(row(junction, count, f"TRBV{v}*01", productive=productive, sample_id=sample))
            expected[sample, v, junction] += count * (productive == "T" and junction.isalpha())
        write_table(tmp_path / "s" / f"{name}.tsv", rows)
        return [{"file": name, "sample_id": sample} for sample in samples]

    files = [("tiny", 10, "a"), ("alone", 50, "b"), ("pooled", 100, "cd"), ("huge", 300, "e")]
    files += [("first", 60, "f"), ("top-up", 70, "f")]
    write_table(tmp_path / "s" / "samples.tsv", [line for file in files for line in put(*file)])
    warehouse.ingest("s")

    assert sorted(grouped) == [50, 60, 70, 100]
    spectra = Counter((sample, size) for (sample, _, _), size in expected.items() if size)
    stored = "select sample_id, clone_size, s.clone_count from clone_spectra s join repertoires using (repertoire_key)"
    assert {(sample, size): count for sample, size, count in query(warehouse, stored)} == spectra
    assert warehouse.check().empty
