"""The views and macros: their numbers, their comments, what they scan, and older clients."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import query, row, write_table

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.storage.views import definitions

OLD_CLIENT = Path(sys.prefix) / "duckdb-1.4"
SIZES = {"chao": [50, 20, 10, 5, 3, 2, 2, 1, 1, 1, 1, 1], "greiff": [33, 29, 28, 5, 4, 1], "single": [7]}


def junction(number):
    return "C" + "".join("ADEGHIKLMN"[int(digit)] for digit in f"{number:03}") + "F"


def heavy(junction_aa, count, c_call, identity):
    return row(junction_aa, count, "IGHV1-2*02", "IGHJ4*02", c_call=c_call, v_identity=identity)


def chain(cell, locus, junction_aa, umis):
    v, j = {"TRA": ("TRAV1-2", "TRAJ33"), "TRB": ("TRBV19", "TRBJ2-7"), "IGK": ("IGKV1-5", "IGKJ1")}[locus]
    return row(junction_aa, "", v, j, cell_id=cell, umi_count=umis)


@pytest.fixture(scope="module")
def small(built_once, tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    files = {
        "one/early": [
            row("CASSF", 5),
            row("CASSF", 1),
            row("CASSLF", 3, v="TRBV19"),
            row("CASTF", 1, v="TRBV6", j="TRBJ1-1"),
            row("CAS*F", 50, productive="F"),
        ],
        "one/late": [row("CASSF", 1), row("CAWF", 3)],
        "one/other": [row("CASSLF", 2, v="TRBV19")],
        "two/twin": [row("CAWF", 1), row("CASSF", 1, v="TRBV19")],
        "two/third": [row("CASSLF", 1, v="TRBV19"), row("CAYF", 3)],
        "b/heavy": [
            heavy("CARW", 3, "IGHM", 1),
            heavy("CARW", 1, "IGHG1", 0.92),
            heavy("CAKW", 2, "IGHG2", 0.9),
            heavy("CATW", 4, "", ""),
        ],
        "b/cells": [
            *(chain("a", "TRA", "CAVF", 2), chain("a", "TRB", "CSAF", 5)),
            *(chain("b", "TRA", "CAVF", 2), chain("b", "TRA", "CALF", 9), chain("b", "TRB", "CSAF", 1)),
            chain("c", "TRB", "CSAF", 1),
            *(chain("d", "TRB", "CSAF", 1), chain("d", "IGK", "CQQF", 1)),
        ],
        "sizes/bins": [row(junction(at), size, "TRBV2") for at, size in enumerate([1, 10, 11, 1000, 98_978])],
        "sizes/many": [row(junction(at), 1 + at // 2, "TRBV9") for at in range(120)],
    }
    for genes, (name, sizes) in zip(("TRBV13", "TRBV14", "TRBV15"), SIZES.items(), strict=True):
        files[f"sizes/{name}"] = [row(junction(at), size, genes) for at, size in enumerate(sizes)]
    for name, rows in files.items():
        write_table(folder / f"{name}.tsv", rows)
    people = [("early", "p", "D1"), ("late", "p", ""), ("other", "q", "")]
    for study, lines in (("one", people), ("two", [("twin", "x", "D1"), ("third", "q", "")])):
        sheet = [dict(zip(("sample_id", "subject_id", "donor_id"), line, strict=True)) for line in lines]
        write_table(folder / study / "samples.tsv", sheet)
    return Warehouse(built_once("views", lambda new: new.ingest(folder, species="human")))


def of(warehouse, sample, columns, relation):
    return query(warehouse, f"select {columns} from {relation} where sample_id = '{sample}' order by 1")


def test_gene_usage_is_over_the_clones_whose_gene_is_known(small):
    shares = "clone_count, abundance, clone_fraction, frequency"
    assert of(small, "early", f"v_gene, {shares}", "v_gene_usage") == [
        ("TRBV19", 1, 3, 1 / 2, 3 / 9),
        ("TRBV20-1", 1, 6, 1 / 2, 6 / 9),
    ]
    assert of(small, "early", f"j_gene, {shares}", "j_gene_usage") == [
        ("TRBJ1-1", 1, 1, 1 / 3, 0.1),
        ("TRBJ2-7", 2, 9, 2 / 3, 0.9),
    ]


def test_a_switched_clone_counts_under_each_isotype(small):
    found = of(small, "heavy", "isotype, clone_count, abundance, clone_fraction, frequency", "isotype_usage")
    assert found == [("IgG", 2, 3, 2 / 3, 0.5), ("IgM", 1, 3, 1 / 3, 0.5)]


def test_spectratype(small):
    found = of(small, "early", "junction_aa_length, clone_count, clone_fraction, frequency", "spectratype")
    assert found == [(5, 2, 2 / 3, 0.7), (6, 1, 1 / 3, 0.3)]


def test_top_clones_are_the_hundred_largest_with_ties_in_order(small):
    found = of(small, "many", "rank, junction_aa, abundance", "top_clones")
    assert found[:3] == [(1, junction(118), 60), (2, junction(119), 60), (3, junction(116), 59)]
    assert found[-1] == (100, junction(21), 11)
    assert of(small, "early", "rank, v_gene, frequency", "top_clones")[-1] == (3, None, 0.1)


def test_an_expansion_bin_includes_its_upper_edge_and_may_be_empty(small):
    found = of(small, "bins", "bin, clone_count, abundance", "clonal_expansion")
    assert found == [(1, 1, 1), (2, 1, 10), (3, 1, 11), (4, 1, 1000), (5, 1, 98_978)]
    assert of(small, "single", "bin, frequency", "clonal_expansion") == [(1, 0), (2, 0), (3, 0), (4, 0), (5, 1)]


def test_diversity_indices_give_the_check_values(small):
    found = of(small, "chao", "richness, singletons, doubletons, d50, chao1, coverage", "diversity_indices")
    assert found == [(12, 5, 2, 1, approx(12 + 96 / 97 * 25 / 4), approx(0.948880, abs=1e-6))]
    found = of(small, "single", "shannon, simpson, gini, pielou, clonality, coverage", "diversity_indices")
    assert found == [(0, 1, 0, None, None, 1)]


@settings(max_examples=10)
@given(st.lists(st.integers(1, 6) | st.integers(1, 10**6), min_size=2, max_size=30))
def test_diversity_indices_agree_with_their_formulas(sizes):
    counts = np.sort(sizes)[::-1]
    p, (distinct, clones) = counts / counts.sum(), np.unique(counts, return_counts=True)
    spectrum = [{"size": int(size), "clones": int(many)} for size, many in zip(distinct, clones, strict=True)][::-1]
    with duckdb.connect() as db:
        db.execute(f"""
            create view repertoire_spectra as
            select '' as study_id, '' as sample_id, '' as locus, '' as count_unit, {len(p)}::bigint as clone_count,
                {counts.sum()}::bigint as abundance, {spectrum}::struct(size bigint, clones bigint)[] as spectrum""")
        db.execute(definitions()["diversity_indices"].sql)
        [found] = db.sql(
            "select shannon, simpson, clonality, berger_parker, gini, d50 from diversity_indices"
        ).fetchall()
    shannon, gini = -p @ np.log(p), np.abs(p[:, None] - p).sum() / (2 * len(p))
    d50 = np.argmax(2 * counts.cumsum() >= counts.sum()) + 1
    assert found == approx((shannon, p @ p, 1 - shannon / math.log(len(p)), p[0], gini, d50), abs=1e-9)


@pytest.mark.parametrize(
    ("alpha", "expected"),
    [(0, 6), (1, 4.079058), (1 + 1e-7, 4.079058), (2, 3.628447), (10, 3.284405), (1e7, 100 / 33), ("'inf'", 100 / 33)],
)
def test_hill_gives_the_papers_values_at_any_order(small, alpha, expected):
    [found] = of(small, "greiff", "diversity, evenness", f"hill({alpha})")
    assert found == approx((expected, expected / 6), abs=1e-6)


@pytest.mark.parametrize("alpha", ["-1", "null", "'nan'"])
def test_hill_refuses_an_order_that_is_none(small, alpha):
    with pytest.raises(AirrhouseError, match="0 or more"):
        small.sql(f"select * from hill({alpha})")


def test_mutation_load_is_over_clones_with_an_identity(small):
    columns = "clone_count, mean_mutation, median_mutation, weighted_mutation, mutated_fraction"
    assert of(small, "heavy", columns, "mutation_load") == [approx((2, 0.06, 0.06, 0.28 / 6, 0.5))]
    assert of(small, "early", columns, "mutation_load") == []


def test_paired_chains_take_the_best_supported_of_each_kind(small):
    assert of(small, "cells", "cell_id, pairing, vdj_junction_aa, vj_junction_aa, vj_chain_count", "paired_chains") == [
        ("a", "paired", "CSAF", "CAVF", 1),
        ("b", "extra_chain", "CSAF", "CALF", 2),
        ("c", "orphan", "CSAF", None, 0),
        ("d", "mixed", "CSAF", "CQQF", 1),
    ]


def test_a_public_clone_needs_two_people(small):
    # CASSF is one subject's twice, and CAWF one donor's in two studies. The two subjects called q are two people.
    found = query(small, "select junction_aa, subject_count, study_count, study_ids, max_frequency from public_clones")
    assert found == [("CASSLF", 3, 2, ["one", "two"], 1)]


def test_clone_tracking_includes_zeros(small):
    found = query(
        small,
        """select junction_aa, sample_id, abundance, frequency, sample_count from clone_tracking
        where study_id = 'one' and subject_id = 'p' order by all""",
    )
    assert found == [
        *(("CASSF", "early", 6, 0.6, 2), ("CASSF", "late", 1, 0.25, 2)),
        *(("CASSLF", "early", 3, 0.3, 1), ("CASSLF", "late", 0, 0, 1)),
        *(("CASTF", "early", 1, 0.1, 1), ("CASTF", "late", 0, 0, 1)),
        *(("CAWF", "early", 0, 0, 1), ("CAWF", "late", 3, 0.75, 1)),
    ]


def test_a_sheet_column_of_any_name_breaks_no_view(small, tmp_path):
    copy = Warehouse(tmp_path / "copy.duckdb")
    copy.path.write_bytes(small.path.read_bytes())
    views = [name for name, each in definitions().items() if each.kind == "view"]
    names = {name for (name,) in query(copy, f"select column_name from duckdb_columns() where table_name in {views}")}
    names |= {"field", "value", "sample_key"}
    ids = {"study_id": "one", "sample_id": "other"}
    steering = {"subject_id", "donor_id", "species", "path", "count_unit", "count_column"}
    copy.annotate(write_table(tmp_path / "sheet.tsv", [dict.fromkeys(sorted(names - steering), "x") | ids]))
    assert query(copy, "select locus, value from samples where sample_id = 'other'") == [("x", "x")]
    counts = "select " + ", ".join(f"(select count(*) from {name})" for name in views)
    assert query(copy, counts) == query(small, counts)


def test_every_relation_and_column_has_a_comment(small):
    here = "database_name = current_database() and coalesce(comment, '') = ''"
    uncommented = f"""
        select table_name from duckdb_tables() where {here}
        union all select view_name from duckdb_views() where {here}
        union all select function_name from duckdb_functions() where {here}
        union all select table_name || '.' || column_name from duckdb_columns() where {here}"""
    assert query(small, uncommented) == []


def test_a_views_file_describes_no_column_that_it_lacks(small):
    views = {name: each for name, each in definitions().items() if each.kind == "view"}
    described = {(name, column) for name, each in views.items() for column in each.column_comments}
    assert described - set(query(small, "select table_name, column_name from duckdb_columns()")) == set()


_CLIENT = """
import json, sys
import duckdb
db = duckdb.connect(sys.argv[1], read_only=True, config={"autoload_known_extensions": False})
print(json.dumps([duckdb.__version__, [db.execute(query).fetchall() for query in sys.argv[2:]]], default=str))"""


def test_duckdb_1_4_without_airrhouse_reads_every_relation_alike(small, tmp_path):
    if not OLD_CLIENT.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("DuckDB 1.4 is not installed; `make test` installs it")
    copy = Warehouse(tmp_path / "copy.duckdb")
    copy.path.write_bytes(small.path.read_bytes())
    copy.save("largest", "select * from top_clones where rank = 1")
    copy.save("everyone", "select * from samples")
    copy.save("broken", f"select * from '{write_table(tmp_path / 'gone.tsv', [row()])}'")
    (tmp_path / "gone.tsv").unlink()
    copy.annotate(write_table(tmp_path / "ages.tsv", [{"study_id": "one", "sample_id": "late", "age": 9}]))
    names = [name.replace("(alpha)", "(1.5)") for name in copy.tables()["name"] if name != "broken"]
    assert {"hill(1.5)", "largest", "clones"} <= set(names)
    queries = [f"select * from {name} order by all" for name in names]
    # -S leaves out the environment that airrhouse is installed in.
    command = [sys.executable, "-S", "-c", _CLIENT, copy.path, *queries]
    done = subprocess.run(command, env={"PYTHONPATH": str(OLD_CLIENT)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    def rounded(text):
        return json.loads(text, parse_float=lambda number: round(float(number), 9))

    version, results = rounded(done.stdout)
    assert version.startswith("1.4.")
    with copy.connect() as db:
        for each, rows in zip(queries, results, strict=True):
            assert rows == rounded(json.dumps(db.execute(each).fetchall(), default=str)), each


# DuckDB skips rows in groups of this many.
ROW_GROUP = 122_880


@pytest.fixture(scope="module")
def large(built_once):
    """A small sample among others that fill several row groups, in the table of plain rows and in the detailed one."""

    def build(new):
        frames = []
        for name, size in (("a", ROW_GROUP + 5000), ("m", 100), ("z", ROW_GROUP + 5000)):
            junctions = np.resize([junction(at) for at in range(50)], size)
            frames.append(pd.DataFrame({**row(v="IGHV1-2", j="IGHJ4"), "junction_aa": junctions, "sample_id": name}))
        plain = pd.concat(frames, ignore_index=True)
        new.ingest(plain, study="plain")
        new.ingest(plain.assign(c_call="IGHM", v_identity=0.9, cell_id=plain.index.astype(str)), study="detailed")

    return Warehouse(built_once("scans", build))


def rows_scanned(warehouse, sql):
    """Return how many source rows a query's scans let through."""

    def total(node):
        is_row_table = str(node["extra_info"].get("Table")).endswith(("plain_rows", "detailed_rows"))
        return node["intermediate_rows"] * is_row_table + sum(map(total, node.get("children", ())))

    [(_, plan)] = query(warehouse, f"explain (analyze, format json) {sql}")
    return total(json.loads(plan)["operator"][0])


@pytest.mark.parametrize(
    "relation",
    ["rearrangements", "clones", "top_clones", "spectratype", "isotype_usage", "mutation_load", "paired_chains"],
)
def test_a_query_for_one_sample_scans_only_that_sample(large, relation):
    assert rows_scanned(large, f"select * from {relation} where study_id = 'detailed' and sample_id = 'm'") == 100
    # DuckDB may let a few rows through before it finds that a table has none of the sample's.
    assert rows_scanned(large, f"select * from {relation} where study_id = 'plain' and sample_id = 'm'") < 5000
    assert rows_scanned(large, f"select * from {relation} where sample_id = 'z'") > ROW_GROUP


@pytest.mark.parametrize("relation", ["rearrangements", "clones", "spectratype"])
def test_a_filter_on_metadata_scans_only_its_samples(large, relation):
    joined = f"select * from {relation} join samples using (study_id, sample_id) where subject_id = 'm'"
    assert rows_scanned(large, joined) == 200


def test_tracking_one_subject_scans_only_that_subject(large):
    assert rows_scanned(large, "select * from clone_tracking where study_id = 'plain' and subject_id = 'm'") == 100


@pytest.mark.parametrize(
    "relation",
    ["clone_counts", "vj_tallies", "v_gene_usage", "j_gene_usage", "clonal_expansion", "diversity_indices", "hill(2)"],
)
def test_summaries_scan_no_rows(large, relation):
    assert rows_scanned(large, f"select * from {relation}") == 0
