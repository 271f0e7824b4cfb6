"""The view sample_quality, and `duplicates`."""

import itertools

import numpy as np
import pytest
from support import query, row, run, write_table

from airrhouse.errors import AirrhouseError

JUNCTIONS = ["CAS" + "".join(letters) + "F" for letters in itertools.product("AGLPRSTV", repeat=3)]
BASES = ["TGT" + "".join(codons) + "TTT" for codons in itertools.product(["GCT", "GGT", "CTT", "CCT"], repeat=6)]


def clones(name, sizes, **more):
    return [row(junction, size, sample_id=name, **more) for junction, size in zip(JUNCTIONS, sizes, strict=False)]


def with_junctions(name, numbers, **more):
    return [row(None, junction=BASES[number], sample_id=name, **more) for number in numbers]


def pairs_of(result):
    return list(result[["finding", "first_sample_id", "second_sample_id", "shared"]].itertuples(False, None))


def test_shares_are_the_hand_count_and_each_flaw_gets_its_warning(warehouse, tmp_path):
    healthy = [1] * 50 + [2] * 7 + [9]
    mixed = [
        row("CASSAF", 1),
        row("CASSGF", 4, v="TRBV6-2*01,TRBV6-3*01"),
        row("CASSLF", 1, v="TRBV6"),
        row("CASSPF", 3, v="TRBV99-9"),
        row("CASSRF", 1, productive="F"),
    ]
    rows = [
        *({**each, "sample_id": "mixed"} for each in mixed),
        *clones("healthy", healthy),
        *clones("amplified", [1] * 5 + [4] * 50),
        *clones("top_100", [1] * 90 + [5] * 10),
        *clones("floored", [3] * 30),
        *clones("uncounted", [1] * 101),
        *clones("dead", healthy, productive="F"),
        *clones("tied", healthy, j="TRBJ2-7*01,TRBJ2-5*01"),
    ]
    warehouse.ingest(write_table(tmp_path / "s" / "rows.tsv", rows))
    shares = "productive_share, unknown_gene_share, ambiguous_share, singleton_share"
    found = query(warehouse, f"select row_count, abundance, {shares} from sample_quality where sample_id = 'mixed'")
    assert found == [(5, 9, 0.8, 0.5, 0.25, 0.5)]
    assert dict(query(warehouse, "select sample_id, warnings from sample_quality")) == {
        "mixed": ["under a tenth of its study's median clones", "over a fifth of clones have an unknown gene"],
        "healthy": [],
        "amplified": ["lacks singletons, so rarefaction misleads"],
        "top_100": ["looks truncated, so rarefaction misleads"],
        "floored": ["looks truncated, so rarefaction misleads"],
        "uncounted": ["every clone has size 1: counts may be missing"],
        "dead": ["nothing counts", "under half is productive"],
        "tied": ["over half of gene calls are ties"],
    }
    (line,) = (line for line in run("status").stdout.splitlines() if "looks truncated" in line)
    assert line.split()[-3:] == ["2", "floored,", "top_100"]


def test_shared_junctions_are_counted_as_sets_would_and_judged_by_species(warehouse, tmp_path):
    generator = np.random.default_rng(0)
    held = {name: set(generator.choice(4096, 150, replace=False)) for name in "abcdef"}
    held["f"] |= set(sorted(held["a"])[:60])
    held["e"] |= set(sorted(held["b"])[:8])
    # Every mouse has the same 50 public junctions, which among people would be contamination.
    mice = {name: {*range(50), *range(100 * at, 100 * at + 70)} for at, name in enumerate("xyz", 1)}
    for study, species, samples in (("people", "human", held), ("mice", "mouse", mice)):
        rows = [each for name, own in samples.items() for each in with_junctions(name, own, v="TRBV19")]
        warehouse.ingest(write_table(tmp_path / study / "rows.tsv", rows), species=species)
    result = warehouse.duplicates()
    assert pairs_of(result) == [("shared_junctions", "a", "f", len(held["a"] & held["f"]))]
    assert result["share"][0] == len(held["a"] & held["f"]) / 150
    assert "TRB (mouse): 3 subjects were compared, and the median pair shares 41.67%." in result.notes
    assert warehouse.duplicates(where="sample_id <> 'a'").empty
    with pytest.raises(AirrhouseError, match="No sample with clones passes"):
        warehouse.duplicates(where="false")


def test_a_pair_that_is_identical_in_two_loci_is_one_pair(warehouse, tmp_path):
    rows = [
        each
        for name in "ab"
        for each in with_junctions(name, range(30)) + with_junctions(name, range(25), v="TRAV1-2", j="TRAJ33")
    ]
    warehouse.ingest(write_table(tmp_path / "s" / "rows.tsv", rows))
    assert sorted(pairs_of(warehouse.duplicates())) == [("identical", "a", "b", 25), ("identical", "a", "b", 30)]
    heading = "Pairs of identical samples: 1. Other pairs of subjects who share material: 0."
    assert run("duplicates").stdout.startswith(heading)


def test_the_burkitt_pair_is_found_and_left_out_of_a_comparison(cohorts):
    warehouse = cohorts("lymphoseq_burkitt_igh")
    twins = ("IGH_MVQ108911A_BL", "IGH_MVQ81231A_BL")
    assert [pair[:3] for pair in pairs_of(warehouse.duplicates())] == [("identical", *twins)]
    warehouse.meta("ebv", label="EBVstatus", case="Positive", control="Negative", features="diversity")
    left_out = "select sample_id from analysis_samples where reason like '%labelled differently' order by 1"
    assert query(warehouse, left_out) == [(name,) for name in twins]


def test_donors_in_two_studies_are_found_until_they_are_linked(cohorts, tmp_path):
    warehouse = cohorts("britanova_aging_10k", "immunarch_ms")
    found = warehouse.duplicates()
    donors = ["A2-i129", "A2-i131", "A2-i132", "A2-i133", "A4-i191", "A4-i192"]
    assert sorted(pair[:3] for pair in pairs_of(found)) == [("shared_junctions", name, name) for name in donors]
    assert found["share"].between(0.085, 0.145).all()
    studies = ("britanova_aging_10k", "immunarch_ms")
    links = [{"study_id": study, "sample_id": name, "donor_id": name} for study in studies for name in donors[1:]]
    warehouse.annotate(write_table(tmp_path / "donors.tsv", links))
    assert warehouse.duplicates()["first_sample_id"].tolist() == donors[:1]
