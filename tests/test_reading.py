"""Small files as each producer's versions write them, read without a warehouse. The answers are worked by hand."""

import random
from collections import Counter
from pathlib import Path

import openpyxl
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


MIXCR, HITS = "allVHitsWithScore,allJHitsWithScore,aaSeqCDR3", "TRBV9*00(812),TRBJ1-1*00(90)"
AIRR, CALLS = "v_call,j_call,junction_aa", "TRBV9,TRBJ1-1"
# A header and its rows; the unit; the abundance of CAF, the only junction that counts.
VERSIONS = {
    "mixcr contamination": (
        f"{MIXCR},tagValueCELL,cellGroup\n{HITS},CAF,AA,1\n{HITS},CAF,CC,undefined\n{HITS},CGF,AA,contamination",
        "cells",
        2,
    ),
    "mixcr groups alone": (f"{MIXCR},cellGroup\n{HITS},CAF,1\n{HITS},CAF,2\n{HITS},CGF,undefined", "cells", 2),
    "mixcr plate tags": (
        f"{MIXCR},tagValueCELL0ROW,tagValueCELL0COL,readCount\n{HITS},CAF,A,1,90.0\n{HITS},CAF,A,2,70.0",
        "cells",
        2,
    ),
    "mixcr split reads": (f"{MIXCR},readCount,uniqueMoleculeCount\n{HITS},CAF,716.64,9\n{HITS},CAF,3.0,1", "umis", 10),
    "mixcr families": ("cloneCount,bestVFamily,bestJFamily,aaSeqCDR3Imputed\n4,TRBV12,TRBJ1,cAF", "reads", 4),
    "trust4 without cid": (
        "#count,frequency,CDR3nt,CDR3aa,V,D,J,C\n4,.5,TGTGCCTTC,CAF,TRBV9,*,TRBJ1-1,*\n4,.5,TGTGCC,partial,TRBV9,*,*,*",
        "reads",
        4,
    ),
    "immunoseq copy": (
        "nucleotide,aminoAcid,copy,VGeneName,JGeneName,sequenceStatus\nACGT,CAF,40,TCRBV09-01,TCRBJ01-01,Productive\n"
        "ACGT,CGF,9,(undefined),TCRBJ01-01,Out of frame",
        "reads",
        40,
    ),
    "immunoseq cdr3 columns": (
        "cdr3_amino_acid,templates,v_resolved,j_resolved\nCAF,3,TCRBV09-01,TCRBJ01-01",
        "templates",
        3,
    ),
    "immunarch from trust4": (f"Clones,CDR3.aa,V.name,J.name\n4,CAF,{CALLS}\n2,partial,{CALLS}", "reads", 4),
    "10x without contig ids": (f"barcode,v_gene,j_gene,cdr3,umis\nAA-1,{CALLS},CAF,8", "cells", 1),
    "airr with words for nothing": (f"{AIRR},v_identity\n{CALLS},CAF,-\n{CALLS},none,\n{CALLS},Unknown,", "rows", 1),
    "immunoseq without templates": ("amino_acid,frame_type,templates,seq_reads\nCAF,In,-1,5", "reads", 5),
    "airr functional": (f"{AIRR},functional,duplicate_count\n{CALLS},CAF,T,3\n{CALLS},CGF,F,2", "reads", 3),
    "airr words": (f"{AIRR},productive\n{CALLS},CAF,productive\n{CALLS},CGF,Non-productive", "rows", 1),
    "airr with a plain count": (f"{AIRR},Count\n{CALLS},CAF,30", "reads", 30),
    "airr with templates": (f"{AIRR},reads,templates\n{CALLS},CAF,30,4", "templates", 4),
    "airr with its own count": (f"{AIRR},count,consensus_count\n{CALLS},CAF,x,4", "reads", 4),
}


@pytest.mark.parametrize("version", VERSIONS)
def test_another_version_of_a_producer(version):
    text, unit, abundance = VERSIONS[version]
    reading, counted = read(text)
    assert (reading.count_unit, counted) == (unit, {"CAF": abundance})


def test_a_plain_count_column_can_be_declined():
    assert read(f"{AIRR},count\n{CALLS},CAF,30", count_unit="rows")[1] == {"CAF": 1}


def test_a_map_need_not_name_airrs_own_columns():
    text = f"v_call,j_call,peptide,productive,umi_count,n\n{CALLS},CAF,T,2,9\n{CALLS},CGF,F,1,1"
    reading, counted = read(text, map={"junction_aa": "peptide"})
    assert (reading.loci, counted) == ({None: {"TRB"}}, {"CAF": 2})
    assert read(text, map={"junction_aa": "peptide", "duplicate_count": "n"})[1] == {"CAF": 9}


def test_joined_files_are_named_as_such():
    with pytest.raises(InputError, match="line 3 repeats the header"):
        read(f"{AIRR},productive\n{CALLS},CAF,T\n" * 2)


def test_split_reads_are_never_rounded():
    with pytest.raises(InputError, match="whole numbers"):
        read(f"{MIXCR},readCount\n{HITS},CAF,716.64")


def test_immunoseq_genes_can_come_from_the_identity_alone():
    path, batches = Path("S1.csv"), Batches()
    path.write_text("amino_acid,bio_identity,cdr3_rearrangement\nCAF,CAF+TCRBV09-01+TCRBJ01-01,TGTGCCTTC")
    read_source(Source(path, (path,), (path,), ""), ReadOptions(), batches)
    assert batches[0].gene_pairs.values == [("TRBV9", "TRBJ1-1")]
    assert batches[0].table["junction"].to_pylist() == ["TGTGCCTTC"]


def test_a_second_worksheet_of_clones_is_not_lost():
    book = openpyxl.Workbook()
    book.active.append(["Notes on the run"])
    for name in ("S1", "S2"):
        book.create_sheet(name).append(AIRR.split(","))
        book[name].append(["TRBV9", "TRBJ1-1", "CAF"])
        book.save(f"up_to_{name}.xlsx")
    assert read(Path("up_to_S1.xlsx").read_bytes(), "a.xlsx")[1] == {"CAF": 1}
    with pytest.raises(InputError, match="2 worksheets"):
        read(Path("up_to_S2.xlsx").read_bytes(), "a.xlsx")


def test_a_count_table_can_be_mapped():
    columns = {"v_call": "a", "j_call": "b", "duplicate_count": "tally"}
    reading, counted = read(f"a,b,tally\n{CALLS},6", format="vj_counts", map=columns)
    assert (reading.count_unit, counted.total()) == ("clones", 6)


def test_counts_in_only_some_ids_are_pointed_out():
    reading, counted = read(f"sequence_id,{AIRR}\nr1|DUPCOUNT=5,{CALLS},CAF\nr2|DUPCO,{CALLS},CAF")
    assert counted == {"CAF": 2}
    assert "only some of its sequence ids" in reading.warnings[0]


@pytest.mark.parametrize(("third", "samples"), [("Doublet", {"S1", None}), ("S1", {"S1", "Negative"})])
def test_a_demultiplexers_verdicts_are_not_samples(third, samples):
    Path("cells.csv").write_text(f",sample\nAA,S1\nCC,Negative\nGG,{third}\n")
    rows = "".join(f"{cell},{CALLS},CAF\n" for cell in ("AA", "CC", "GG"))
    assert set(read(f"cell_id,{AIRR}\n{rows}", barcodes="cells.csv")[0].loci) == samples
