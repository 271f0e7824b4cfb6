"""`overlap` and `search`, against brute force."""

import itertools
import math
import random
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import query, row, run, write_table

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse import Warehouse
from airrhouse.warehouse.analyses import overlap
from airrhouse.warehouse.search import neighbours

CODONS = {"C": ["TGT"], "A": ["GCT", "GCC"], "S": ["TCT"], "G": ["GGT"], "F": ["TTT"]}


def random_rows():
    """Forty samples and a twin, from so few letters that clones are private, rare and public."""
    rng, rows = random.Random(0), []
    for number in range(40):
        for _ in range(rng.randint(1, 60)):
            text = "C" + "".join(rng.choices("ASG", k=rng.randint(1, 6))) + "F"
            genes = rng.choice(["TRBV19*01", "TRBV19*02", "TRBV20-1", "TRBV6"]), rng.choice(["TRBJ2-7", "TRBJ1-1"])
            junction = "".join(rng.choice(CODONS[letter]) for letter in text)
            more = {"study": "ab"[number % 2], "sample_id": f"s{number // 2:02}", "productive": rng.choice("TTTTF")}
            rows.append(row(text, rng.choice([1, 1, 2, 50]), *genes, junction=junction) | more)
        rows.append(rows[-1] | {"productive": "T"})
    twin = [each | {"sample_id": "s20"} for each in rows if (each["study"], each["sample_id"]) == ("b", "s00")]
    return rows + twin


ROWS = random_rows()


def clones_by(*fields):
    samples = defaultdict(Counter)
    for each in ROWS:
        # TRBV6 is a family, so its gene is unknown.
        v_gene = None if each["v_call"] == "TRBV6" else each["v_call"].partition("*")[0]
        if each["productive"] == "T":
            clone = tuple((each | {"v": v_gene})[name] for name in fields)
            samples[each["study"], each["sample_id"]][clone] += each["duplicate_count"]
    return samples


@pytest.fixture
def lab(built_once, tmp_path):
    def build(new):
        folder = new.path.parent / "sharing"
        for study in "ab":
            write_table(folder / study / "rows.tsv", [each for each in ROWS if each["study"] == study])
        write_table(folder / "a" / "samples.tsv", [{"sample_id": f"s{at:02}", "age": at} for at in range(20)])
        new.ingest(folder, species="human")

    return Warehouse(shutil.copy(built_once("sharing", build), tmp_path / "airrhouse.duckdb"))


def measures(first, second):
    p, q = ({clone: size / sample.total() for clone, size in sample.items()} for sample in (first, second))
    both = p.keys() & q.keys()
    return (
        len(both),
        len(both) / len(p.keys() | q.keys()),
        len(both) / min(len(p), len(q)),
        2 * sum(p[each] * q[each] for each in both) / sum(share**2 for share in [*p.values(), *q.values()]),
        math.sqrt(sum(p[each] for each in both) * sum(q[each] for each in both)),
    )


@pytest.mark.parametrize(
    ("options", "fields", "in_parts"),
    [
        ({}, ("v", "j_call", "junction_aa"), False),
        ({"where": "study_id = 'b'"}, ("v", "j_call", "junction_aa"), True),
        ({"clone": "junction_aa"}, ("junction_aa",), True),
        ({"clone": "vj_nt"}, ("v", "j_call", "junction"), False),
    ],
)
def test_overlap_agrees_with_brute_force(lab, monkeypatch, options, fields, in_parts):
    if in_parts:
        monkeypatch.setattr(overlap, "_DIGESTS_AT_ONCE", 200)
        monkeypatch.setattr(overlap, "_ROWS_AT_ONCE", 200)
    lab.overlap("all", **options)
    stored = """
        select (first_study_id, first_sample_id), (second_study_id, second_sample_id),
            shared_clones, jaccard, overlap_coefficient, morisita_horn, f
        from sample_overlaps order by all"""
    samples = clones_by(*fields)
    names = sorted(name for name in samples if name[0] == "b" or "where" not in options)
    found = query(lab, stored)
    assert [each[:2] for each in found] == list(itertools.combinations(names, 2))
    assert {0, 1} < {each[3] for each in found}
    for first, second, *numbers in found:
        assert numbers == approx(measures(samples[first], samples[second]), abs=1e-12)


def hamming(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True)) if len(a) == len(b) else math.inf


def edit(a, b):
    costs = range(len(b) + 1)
    for i, x in enumerate(a, 1):
        above, costs = costs, [i]
        for j, y in enumerate(b, 1):
            costs.append(min(above[j] + 1, costs[-1] + 1, above[j - 1] + (x != y)))
    return costs[-1]


@settings(max_examples=20)
@given(st.randoms(use_true_random=True), st.integers(1, 4), st.sampled_from([hamming, edit]), st.booleans())
def test_neighbours_agree_with_brute_force(rng, limit, measure, as_if_many):
    def mutated(text):
        for _ in range(rng.randint(0, limit + 1)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(["", *"ASG"]) + text[at + rng.choice([0, 1, 1]) :]
        return text or "A"

    queries = {"".join(rng.choices("ASG", k=rng.randint(1, 18))) for _ in range(2)}
    stored = {mutated(text) for text in sorted(queries) for _ in range(60)}
    with duckdb.connect() as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "FEW_QUERIES", 0 if as_if_many else 300)
        db.execute("create table stored as select unnest(?) as junction_aa", [list(stored)])
        found = db.table(neighbours.neighbours(db, "stored", queries, limit, measure is edit)).fetchall()
    assert sorted(found) == sorted((a, b, d) for a in queries for b in stored if (d := measure(a, b)) <= limit)


@pytest.mark.parametrize(
    ("options", "measure", "limit"),
    [({}, hamming, 0), ({"hamming": 2}, hamming, 2), ({"edit": 1, "match_genes": "vj"}, edit, 1)],
)
def test_search_agrees_with_brute_force(lab, options, measure, limit):
    asked = [("CASF", "TRBV19", "TRBJ2-7"), ("CASF", "TRBV20-1", "TRBJ1-1"), ("CGGASF", "TRBV19", "TRBJ1-1")]
    hits = lab.search(pd.DataFrame(asked, columns=["cdr3", "v_call", "j_call"]), **options)
    expected = Counter(
        (wanted, v_call, distance, *name, v or "", j, text, size, size / clones.total())
        for wanted, v_call, j_call in asked
        for name, clones in clones_by("v", "j_call", "junction_aa").items()
        for (v, j, text), size in clones.items()
        if (distance := measure(wanted, text)) <= limit and ("match_genes" not in options or (v, j) == (v_call, j_call))
    )
    columns = "query v_call distance study_id sample_id v_gene j_gene junction_aa abundance frequency"
    assert len(expected) > 10
    assert Counter(hits[columns.split()].fillna("").itertuples(index=False, name=None)) == expected


def test_hits_carry_the_files_annotations_and_the_samples_metadata(lab, tmp_path):
    entry = {
        "Gene": "TRB",
        "CDR3": "casf",
        "V": "TRBV19*01",
        "Species": "HomoSapiens",
        "Epitope": "GILGFVFTL",
        "age": "-",
    }
    write_table(tmp_path / "vdjdb.tsv", [entry, entry | {"CDR3": "CAS*F"}])
    hits = lab.search(file="vdjdb.tsv", match_genes="v", where="age < 10")
    expected = {
        (int(sample[1:]), j)
        for (study, sample), clones in clones_by("v", "junction_aa", "j_call").items()
        for v, text, j in clones
        if (study, v, text) == ("a", "TRBV19", "CASF") and sample < "s10"
    }
    assert expected
    assert set(zip(hits["age"], hits["j_gene"], strict=True)) == expected
    carried = hits[["Epitope", "query_Species", "species"]].drop_duplicates()
    assert carried.values.tolist() == [["GILGFVFTL", "HomoSapiens", "human"]]
    assert 'line 3 ("CAS*F")' in hits.notes[1]


@pytest.mark.parametrize(
    "content",
    [
        b"CASF\nCGGF\n",
        b"\xef\xbb\xbf# mine\r\n casf \r\n\r\nCGGF",
        b"junction_aa\nCASF\nCGGF\n",
        b"Our list\n\nname;CDR3\nx;CASF\ny;CGGF\n",
        b"cdr3.alpha,cdr3.beta\nCASF,NA\n,CGGF\n",
    ],
)
def test_a_query_file_is_read_as_people_save_it(lab, tmp_path, content):
    (tmp_path / "list.txt").write_bytes(content)
    assert set(lab.search(file="list.txt")["query"]) == {"CASF", "CGGF"}


@pytest.mark.parametrize(
    ("junctions", "options", "message"),
    [
        ("TGTGCCAGCAGCTTAGGGTTT", {}, "not an amino-acid junction"),
        ("vdjdb.tsv", {}, "--file"),
        ("CASF", {"hamming": 1, "edit": 1}, "not both"),
        ("CASF", {"match_genes": "v"}, "--v-gene"),
        (["CASF", None], {}, "Drop missing values"),
        (Path("vdjdb.tsv"), {}, "file="),
        ("CASF", {"where": "locus = 'TRB'"}, "only the columns"),
        ("CASF", {"locus": "IGH"}, "No selected sample"),
    ],
)
def test_a_search_that_could_only_find_nothing_is_refused(lab, junctions, options, message):
    with pytest.raises(AirrhouseError, match=message):
        lab.search(junctions, **options)


def test_annotations_are_numbers_only_if_that_changes_none(lab):
    asked = {"cdr3": ["CASF", "CGGF"], "score": [9, 70], "p": [1e-9, None], "pool": ["1.10", "1.1"], "n": ["007", "7"]}
    hits = lab.search(pa.table(asked)).drop_duplicates("query")
    assert hits[["score", "p", "pool", "n"]].fillna(0).values.tolist() == [
        [9, 1e-9, "1.10", "007"],
        [70, 0, "1.1", "7"],
    ]


def test_a_junction_that_is_listed_twice_is_found_once(lab):
    assert len(lab.search(["CASF", "casf"])) == len(lab.search("CASF")) > 0


def test_no_hit_is_a_heading_and_a_count(lab):
    result = run("search", "CWWWF", "--edit", 1, "--format", "csv")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 1)
    assert "Hits: 0." in result.stderr
