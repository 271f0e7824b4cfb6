"""The same repertoire gives the same clones, whichever tool wrote it."""

import random
from collections import Counter

import pytest
from producers import PRODUCERS, is_productive, write_as
from support import query, real, row, run, write_table

from airrhouse.errors import RefusedFilesError

CODONS = {"A": "GCC", "S": "AGC", "G": "GGA", "L": "CTG", "Q": "CAG", "*": "TAG", "C": "TGT", "F": "TTC"}
GENES = [
    ("TRBV13", "TRBJ2-7"),
    ("TRBV20-1", "TRBJ1-1"),
    ("TRBV5-1", "TRBJ2-7"),
    ("TRBV7-9", "TRBJ2-1"),
    ("TRAV14/DV4", "TRAJ20"),
]


def random_clones(seed, size=60):
    chance, clones = random.Random(seed), []
    for _ in range(size):
        peptide = "CA" + "".join(chance.choices("AS*GLQ", [9, 9, 1, 2, 2, 2], k=chance.randint(1, 4))) + "F"
        v, j = chance.choice(GENES)
        junction = "".join(CODONS[residue] for residue in peptide)
        clones.append({"v": v, "j": j, "junction": junction, "junction_aa": peptide, "count": chance.randint(1, 5)})
    return clones


@pytest.mark.parametrize("seed", range(3))
def test_every_producer_gives_the_same_clones(warehouse, tmp_path, seed):
    clones, expected = random_clones(seed), Counter()
    for clone in filter(is_productive, clones):
        expected[clone["v"][:3], clone["v"], clone["j"], clone["junction_aa"]] += clone["count"]
    for producer in PRODUCERS:
        write_as(producer, clones, tmp_path / "study")
    files = warehouse.ingest(tmp_path / "study")
    formats = {samples[0]: name for samples, name in zip(files["sample_ids"], files["format"], strict=True)}
    assert formats == {producer: name for producer, (name, _) in PRODUCERS.items()}
    found = query(warehouse, "select sample_id, locus, v_gene, j_gene, junction_aa, abundance from clones")
    junctions = dict(query(warehouse, "select sample_id, list(distinct junction) from rearrangements group by all"))
    for producer in PRODUCERS:
        assert {each[1:5]: each[5] for each in found if each[0] == producer} == expected, producer
        # A lone IMGT summary has no nucleotides.
        assert set(junctions[producer]) == ({None} if producer == "imgt" else {clone["junction"] for clone in clones})


def mutated(content, chance):
    lines, at = content.splitlines(keepends=True), chance.randrange(len(content))
    line = chance.randrange(len(lines))
    cells = lines[line].replace(b",", b"\t").split(b"\t")
    del cells[chance.randrange(len(cells))]
    return chance.choice(
        [
            content[:at],
            content[:at] + bytes([chance.choice(b'\0\t\n\r",-.e9\xff\xc3')]) + content[at + 1 :],
            content[:at] + chance.randbytes(4) + content[at + 4 :],
            b"".join([*lines[:line], (b"," if b"\t" not in content else b"\t").join(cells), *lines[line + 1 :]]),
        ]
    )


def test_damaged_files_load_whole_or_are_refused(warehouse, tmp_path):
    chance, folder = random.Random(0), tmp_path / "study"
    folder.mkdir()
    for producer in PRODUCERS:
        for number in range(25):
            clean = write_as(producer, random_clones(chance.random(), 4), tmp_path / "clean")
            (folder / f"{producer}_{number}{clean.suffix}").write_bytes(mutated(clean.read_bytes(), chance))
    result = run("ingest", *sorted(folder.iterdir()), "--species", "human")
    assert result.exit_code == 1
    statuses = dict(query(warehouse, "select status, count(*) from source_files group by all"))
    assert statuses.keys() == {"loaded", "refused"}
    assert sum(statuses.values()) == 25 * len(PRODUCERS)
    assert query(warehouse, "select count(*) from source_files where status = 'refused' and load_id is not null") == [
        (0,)
    ]
    assert warehouse.check().empty


def test_imgt_agrees_with_changeos_own_parse(warehouse):
    warehouse.ingest(real("formats/imgt/changeo_imgt_ig.txz"), real("formats/changeo/imgt_ig_db-pass.tsv"))
    parsed = """select left(sequence_id, 17), v_gene, j_gene, junction, junction_aa from rearrangements
        where is_counted and study_id = '{}' order by all"""
    assert len(imgt := query(warehouse, parsed.format("imgt"))) == 7
    assert imgt == query(warehouse, parsed.format("changeo"))


@pytest.mark.parametrize(
    ("path", "exit_code", "message"),
    [
        ("airr/igblast_analy13.tsv", 0, "nothing in it counts (no junction: 82)"),
        ("airr/immundata_sample_0_1k.tsv.gz", 0, "nothing in it counts (no junction: 955"),
        ("airr/standards_extra_rearrangement.tsv", 1, 'more than one column called "junction"'),
        ("immunoseq/ireceptor_7972BW_TCRB.tsv", 0, "has productive_frequency but no count column"),
    ],
)
def test_an_odd_file_names_its_cause(warehouse, path, exit_code, message):
    result = run("ingest", real("formats") / path, "--species", "human")
    assert (result.exit_code, message in result.stderr) == (exit_code, True), result.stderr


# Totals worked out with awk, from the columns named in the manual.
@pytest.mark.parametrize(
    ("path", "sample", "abundance"),
    [
        ("mixcr/vdjtools_mixcr.3.txt.gz", "vdjtools_mixcr.3", 1362),
        ("immunoseq/immunarch_immunoseq_4.txt", "NOD-A_Treg", 412),
        ("airr/standards_bad_rearrangement.tsv", "standards_bad_rearrangement", 4201),
        ("oas/SRR10358524_paired.csv.gz", "SRR10358524_paired", 2 * 47),
    ],
)
def test_an_odd_file_gives_the_right_total(warehouse, path, sample, abundance):
    warehouse.ingest(real("formats") / path)
    assert query(warehouse, "select sample_id, sum(abundance) from clones group by all") == [(sample, abundance)]


@pytest.mark.long
def test_all_cohorts_load_with_one_command(warehouse):
    assert run("ingest", real("cohorts")).exit_code == 0
    sheets = {
        sheet.parent.name: len(sheet.read_text().splitlines()) - 1 for sheet in real("cohorts").glob("*/samples.tsv")
    }
    assert dict(query(warehouse, "select study_id, sample_count from studies")) == sheets
    assert query(warehouse, "select distinct study_id from samples where species <> 'human'") == [
        ("rudqvist2018_mouse_til",)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\tIGHJ4\tIGHJ6\nIGHV1-2\t6\t0\nIGHV3-23\t1\t3\n",
        '"IGHJ4","IGHJ6"\n"IGHV1-2",6,0\n"IGHV3-23",1,3\n',
        "J;IGHV1-2;IGHV3-23;Total\nIGHJ4;6;1;7\nIGHJ6;;3;3\nTotal;6;4;10\n",
        "donor,V,IGHJ4,IGHJ6\nD1,IGHV1-2,6,0\nD1,IGHV3-23,1,3\nTotal,,7,3\n",
        ",IGHJ4,IGHJ6,cohort,year\nIGHV1-2,6,0,healthy,2020\nIGHV3-23,1,3,healthy,2020\n",
        '"","J","IGHV1.2","IGHV3.23"\n"1","IGHJ4",6,1\n"2","IGHJ6",0,3\n',
        "cohort,v,j,n,percent\nHIV,IGHV1-2,IGHJ4,6,60\nHIV,IGHV3-23,IGHJ4,1,10\nHIV,IGHV3-23,IGHJ6,3,30\n",
        "v_gene,j_gene,count\nIGHV1-2*02,IGHJ4,4\nIGHV1-2*04,IGHJ4,2\nIGHV3-23,IGHJ4,1\nIGHV3-23,IGHJ6,3\n",
    ],
)
def test_a_count_table_has_tallies_and_no_clones(warehouse, tmp_path, text):
    (tmp_path / "S1.csv").write_text(text)
    warehouse.ingest(tmp_path / "S1.csv")
    assert query(warehouse, "select v_gene, j_gene, clone_count, clone_fraction from vj_tallies order by all") == [
        ("IGHV1-2", "IGHJ4", 6, 0.6),
        ("IGHV3-23", "IGHJ4", 1, 0.1),
        ("IGHV3-23", "IGHJ6", 3, 0.3),
    ]
    assert query(warehouse, "select clone_count, abundance, count_unit from clone_counts") == [(10, None, "clones")]
    assert query(warehouse, "from clones") == query(warehouse, "from diversity_profiles") == []


@pytest.mark.parametrize(
    "text",
    [
        "donor,V,IGHJ4,IGHJ6\n1,IGHV1-2,6,1\n2,IGHV1-2,2,3\n",
        "donor,v,j,count\n1,IGHV1-2,IGHJ4,7\n2,IGHV1-2,IGHJ4,5\n",
    ],
)
def test_stacked_count_tables_are_not_pooled_unasked(warehouse, tmp_path, text):
    (tmp_path / "all.csv").write_text(text)
    with pytest.raises(RefusedFilesError, match=r"IGHV1-2 with IGHJ4 more than once.*sample_id=donor"):
        warehouse.ingest("all.csv")
    warehouse.ingest("all.csv", map="sample_id=donor")
    assert query(warehouse, "select sample_id, clone_count from clone_counts order by all") == [("1", 7), ("2", 5)]


def test_a_column_of_donors_is_pointed_out(warehouse, tmp_path):
    write_table(tmp_path / "all.tsv", [row(count=2, donor="D1"), row(count=3, donor="D2")])
    assert "donor column holds several values, such as D1, D2" in run("ingest", "all.tsv").stderr
    assert "several values" not in run("ingest", "all.tsv", "--map", "sample_id=donor").stderr
    assert query(warehouse, "select sample_id, abundance from clones order by all") == [("D1", 2), ("D2", 3)]


def test_any_other_table_needs_a_map(warehouse, tmp_path):
    path = write_table(tmp_path / "S1.tsv", [{"CDR3b": "CASSF", "V": "TRBV9", "J": "TRBJ1-1", "count": 4}])
    with pytest.raises(RefusedFilesError, match="--map junction_aa"):
        warehouse.ingest(path)
    warehouse.ingest(path, map="junction_aa=CDR3b,v_call=V,j_call=J,count=count")
    assert query(warehouse, "select v_gene, junction_aa, abundance from clones") == [("TRBV9", "CASSF", 4)]


def test_annotations_in_sequence_ids_act_as_columns(warehouse, tmp_path):
    path = write_table(tmp_path / "S1.tsv", [row(sequence_id="r1|PRCONS=IGHM|LANE=2", v="IGHV1-2", j="IGHJ4")])
    warehouse.ingest(path, map={"c_call": "PRCONS"}, keep="LANE")
    assert query(warehouse, "select isotype, lane + 1 from rearrangements") == [("IgM", 3)]


def test_trust4s_words_are_not_peptides(warehouse, tmp_path):
    clone = {"v": "TRBV9", "j": "TRBJ1-1", "junction": "TGTGCCTTC", "count": 2}
    words = ("partial", "out_of_frame", "CAF")
    warehouse.ingest(write_as("trust4", [clone | {"junction_aa": word} for word in words], tmp_path))
    assert query(warehouse, "select junction_aa, abundance from clones") == [("CAF", 2)]
