"""The counting rules, on a few literal rows."""

import math

import pytest
from support import query, row, run, write_table

from airrhouse.errors import RefusedFilesError
from airrhouse.loaders import delimited, streams
from airrhouse.loaders.genes import resolve_call


@pytest.fixture
def load(warehouse, tmp_path):
    def load(rows, **options):
        return warehouse.ingest(write_table(tmp_path / "study" / "S1.tsv", rows), **options)

    return load


def test_clones_tallies_and_profiles(warehouse, load):
    load(
        [
            row("CAF", 3),
            row("CAF", 1, v="TRBV20-1*02"),
            row("CGF", 2),
            row("CAF", 1, v="TRBV9"),
            row("CSF", 1, v="TRBV6"),
        ]
    )
    assert query(warehouse, "select v_gene, junction_aa, abundance, frequency from clones order by all") == [
        ("TRBV20-1", "CAF", 4, 0.5),
        ("TRBV20-1", "CGF", 2, 0.25),
        ("TRBV9", "CAF", 1, 0.125),
        (None, "CSF", 1, 0.125),
    ]
    assert query(warehouse, "from clone_counts") == [("study", "S1", "TRB", 4, 8, "reads")]
    assert query(warehouse, "select v_gene, clone_count, abundance, clone_fraction from vj_tallies order by all") == [
        ("TRBV20-1", 2, 6, pytest.approx(2 / 3)),
        ("TRBV9", 1, 1, pytest.approx(1 / 3)),
    ]
    profile = {
        alpha: rest for alpha, *rest in query(warehouse, "select alpha, diversity, evenness from diversity_profiles")
    }
    assert len(profile) == 51
    assert profile[0] == [4, 1]
    assert profile[1] == pytest.approx([2**1.75, 2**1.75 / 4])
    assert math.isclose(profile[2][0], 64 / 22)


def test_every_row_is_stored_with_why_it_does_not_count(warehouse, load):
    rows = [row(), row(productive="F"), row("CA*F"), row(""), row(count=0), row(count=""), row(is_cell="F")]
    rows += [row("", junction="tgtgccttc", productive=""), row("", junction="TGTGCCTT", productive="")]
    load(rows)
    assert query(warehouse, "select source_row, junction_aa, not_counted_reason from rearrangements order by 1") == [
        (2, "CASSLF", None),
        (3, "CASSLF", "not productive"),
        (4, "CA*F", "stop codon or frameshift"),
        (5, None, "no junction"),
        (6, "CASSLF", "zero count"),
        (7, "CASSLF", "no count"),
        (8, "CASSLF", "not a cell"),
        (9, "CAF", None),
        (10, None, "stop codon or frameshift"),
    ]


@pytest.mark.parametrize(
    ("columns", "options", "abundance", "unit"),
    [
        ({"cell_id": "c1", "umi_count": 5}, {}, 1, "cells"),
        ({"cell_id": "", "umi_count": 5}, {}, 5, "umis"),
        ({"umi_count": "", "consensus_count": 9}, {}, 7, "reads"),
        ({"duplicate_count": "", "consensus_count": 9}, {}, 9, "reads"),
        ({"duplicate_count": "", "sequence_id": "a;size=4"}, {}, 4, "reads"),
        ({"duplicate_count": ""}, {}, 1, "rows"),
        ({"umi_count": 5, "copies": 3}, {"count_column": "copies", "count_unit": "UMI"}, 3, "umis"),
    ],
)
def test_abundance_comes_from_the_best_column_that_has_values(warehouse, load, columns, options, abundance, unit):
    load([row(count=7) | columns], **options)
    assert query(warehouse, "select abundance, count_unit from clone_counts") == [(abundance, unit)]


def test_abundance_is_chosen_for_the_whole_file_not_its_first_rows(warehouse, load, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 10)
    monkeypatch.setattr(streams.Stream.read, "__defaults__", (1000,))
    load([row(count=2, umi_count="")] * 200 + [row("CAF", count=2, umi_count=5)])
    assert query(warehouse, "select junction_aa, abundance from clones") == [("CAF", 5)]
    assert query(warehouse, "select count(*) from stored_rows") == [(201,)]


def test_a_cell_counts_once_in_a_clone_and_loci_stay_apart(warehouse, load):
    load([row(cell_id="a"), row(cell_id="a"), row(cell_id="b"), row(cell_id="a", v="TRDV1", j="TRAJ20")])
    assert query(warehouse, "select locus, abundance from clones order by all") == [("TRA", 1), ("TRB", 2)]


def test_a_column_of_cell_counts_is_summed(warehouse, load):
    load([row(count=3, c_call="TRBC1"), row(count=4, c_call="TRBC2")], count_unit="cells")
    assert query(warehouse, "select abundance, count_unit from clone_counts") == [(7, "cells")]


def test_reads_annotated_twice_are_not_mixed(warehouse, load):
    rows = [row(count=3, repertoire_id="r", data_processing_id=name) for name in ("igblast", "mixcr")]
    with pytest.raises(RefusedFilesError, match="--data-processing"):
        load(rows)
    load(rows, data_processing="mixcr")
    assert query(warehouse, "select sample_id, abundance from clones") == [("r", 3)]


def test_kept_columns_are_typed_and_the_rest_recorded(warehouse, load):
    load(
        [row(**{"length": length, 'it\'s "odd"': "x", "left": 1}) for length in (9, 70)],
        keep=["length", '"it\'s ""odd"""'],
    )
    assert query(warehouse, 'select max(length), max("it\'s ""odd""") from rearrangements') == [(70, "x")]
    assert query(warehouse, "select columns_left from source_files") == [(["left"],)]


def test_a_bad_row_refuses_its_file_and_no_other(warehouse, tmp_path):
    write_table(tmp_path / "study/good.tsv", [row()])
    write_table(tmp_path / "study/bad.tsv", [row(), row(count=-3), row(count=2.6), row("CAF")])
    result = run("ingest", "study")
    assert result.exit_code == 1
    assert 'bad.tsv: line 3 has duplicate_count "-3"' in result.stderr
    assert query(warehouse, "select distinct sample_id from rearrangements") == [("good",)]
    assert run("ingest", "study", "--skip-bad-rows").exit_code == 0
    assert query(warehouse, "select line from rejected_rows order by 1") == [(3,), (4,)]
    accounting = "select rows_read, rows_stored, rows_rejected from source_files where path like '%bad.tsv'"
    assert query(warehouse, accounting) == [(4, 2, 2)]


@pytest.mark.parametrize(
    ("call", "species", "gene", "is_ambiguous"),
    [
        ("TCRBV13-01", "human", "TRBV13", False),
        ("TCRBV13-01", "mouse", "TRBV13-1", False),
        ("TCRBV20-01*01", "mouse", "TRBV20", False),
        ("TCRBV20-01,TCRBV20-or09_02", "human", "TRBV20-1", True),
        ("TCRBV20-or09_02", "human", "TRBV20/OR9-2", False),
        ("TCRBV12-03/12-04", "human", "TRBV12-3", True),
        ("TCRBV12-X", "human", None, False),
        ("TCRBV06", "human", None, False),
        ("TCRAV14-01", "human", "TRAV14/DV4", False),
        ("TRAV14DV4*00(12.5)", "human", "TRAV14/DV4", False),
        ("TRAV15-1-DV6-1", "mouse", "TRAV15-1/DV6-1", False),
        ("IGHJ04-01*02", "human", "IGHJ4", False),
        (
            "Homsap IGHV1-69*01 F, or Homsap IGHV1-69*02 F or Homsap IGHV1-69D*01 F (see comment)",
            "human",
            "IGHV1-69",
            True,
        ),
        ("IGHV3-23*01,IGHV3-23*04", "human", "IGHV3-23", False),
        ("IGHV1-58*00-M1-501828652", "human", "IGHV1-58", False),
        ("IGHV4-b*01", "human", "IGHV4-38-2", False),
        ("IGHV0-2DBF*00", "human", "IGHV0-2DBF", False),
        ("Macmul IGKV2S20*01 F", "macmul", "IGKV2S20", False),
    ],
)
def test_gene_names(call, species, gene, is_ambiguous):
    resolved = resolve_call(call, species)
    assert (resolved.name, resolved.is_ambiguous) == (gene, is_ambiguous)
