"""Write one repertoire as each producer would. A clone is a dict of v, j, junction, junction_aa and count."""

import csv
import json
import re

import pyarrow as pa
from pyarrow import parquet
from support import write_table


def is_productive(clone):
    return "*" not in clone["junction_aa"]


def adaptive(gene):
    """TRBV13 is TCRBV13-01, and TRAV14/DV4 is TCRAV14-01."""
    segment, family, member = re.match(r"(\D+)(\d+)(?:-(\d+))?", gene).groups()
    return f"{segment.replace('TR', 'TCR')}{int(family):02}-{int(member or 1):02}"


def _airr_row(clone, number):
    return {
        "sequence_id": f"s{number}",
        "productive": "T" if is_productive(clone) else "F",
        "v_call": f"{clone['v']}*01",
        "j_call": f"{clone['j']}*01",
        "junction": clone["junction"],
        "junction_aa": clone["junction_aa"],
        "duplicate_count": clone["count"],
    }


def _changeo_row(clone, number):
    airr = _airr_row(clone, number)
    names = {
        "SEQUENCE_ID": "sequence_id",
        "FUNCTIONAL": "productive",
        "JUNCTION": "junction",
        "DUPCOUNT": "duplicate_count",
    }
    calls = {"V_CALL": f"Homsap {airr['v_call']} F", "J_CALL": f"Homsap {airr['j_call']} F"}
    return {name: airr[field] for name, field in names.items()} | calls


def _imgt_row(clone, number):
    return {
        "Sequence number": number + 1,
        "Sequence ID": f"s{number}|DUPCOUNT={clone['count']}",
        "V-DOMAIN Functionality": "productive (see comment)" if is_productive(clone) else "unproductive",
        "V-GENE and allele": f"Homsap {clone['v']}*01 F, or Homsap {clone['v']}*02 (F)",
        "J-GENE and allele": f"Homsap {clone['j']}*01 F",
        "AA JUNCTION": clone["junction_aa"],
    }


def _mixcr_row(clone, number):
    return {
        "cloneId": number,
        "readCount": f"{clone['count']}.0",
        "allVHitsWithScore": f"{clone['v'].replace('/', '')}*00({800 + number % 997}.5)",
        "allJHitsWithScore": f"{clone['j']}*00({200 + number % 89})",
        "nSeqCDR3": clone["junction"],
        "aaSeqCDR3": clone["junction_aa"],
    }


def _mixcr1_row(clone, number):
    names = ("Clone ID", "Clone count", "All V hits", "All J hits", "N. Seq. CDR3", "AA. Seq. CDR3")
    return dict(zip(names, _mixcr_row(clone, number).values(), strict=True))


def _immunoseq_row(clone, number):
    return {
        "rearrangement": "ACGT" * (number % 3) + clone["junction"] + "GGG",
        "amino_acid": clone["junction_aa"],
        "frame_type": "In" if is_productive(clone) else "Stop",
        "templates": clone["count"],
        "cdr3_length": len(clone["junction"]),
        "v_gene": adaptive(clone["v"]) if number % 2 else "unresolved",
        "v_gene_ties": "" if number % 2 else f"{adaptive(clone['v'])},TCRBV20-or09_02",
        "j_gene": adaptive(clone["j"]),
        "v_index": 4 * (number % 3),
    }


def _immunoseq_v2_row(clone, number):
    names = ("nucleotide", "aminoAcid", "sequenceStatus", "count (templates/reads)", "cdr3Length", "vGeneName")
    return dict(
        zip((*names, "vGeneNameTies", "jGeneName", "vIndex"), _immunoseq_row(clone, number).values(), strict=True)
    )


def _vdjtools_row(clone, number):
    cells = (clone["count"], 0.1, clone["junction"], clone["junction_aa"], clone["v"], ".", clone["j"])
    return dict(zip(("#count", "freq", "cdr3nt", "cdr3aa", "v", "d", "j"), cells, strict=True))


def _trust4_row(clone, number):
    cells = [*_vdjtools_row(clone, number).values(), ".", f"assemble{number}"]
    cells[3] = cells[3].replace("*", "_")
    return dict(zip(("#count", "frequency", "CDR3nt", "CDR3aa", "V", "D", "J", "C", "cid"), cells, strict=True))


def _immunarch_row(clone, number):
    names = ("Clones", "Proportion", "CDR3.nt", "CDR3.aa", "V.name", "D.name", "J.name")
    return dict(zip(names, _vdjtools_row(clone, number).values(), strict=True))


def _oas_row(clone, number):
    row = _airr_row(clone, number)
    return {**{name: row[name] for name in list(row)[1:-1]}, "Redundancy": clone["count"], "ANARCI_status": "||"}


def _tenx_row(clone, number):
    return {
        "barcode": f"C{number}-1",
        "is_cell": "True",
        "contig_id": f"C{number}-1_contig_1",
        "high_confidence": "True",
        "v_gene": clone["v"],
        "j_gene": clone["j"],
        "productive": str(is_productive(clone)),
        "cdr3": clone["junction_aa"],
        "cdr3_nt": clone["junction"],
        "umis": 7,
    }


def _evercode_row(clone, number):
    junctions = {"cdr3": clone["junction"], "cdr3_aa": clone["junction_aa"]}
    return {"cell_barcode": f"C{number}", "v_call": clone["v"], "j_call": clone["j"], "transcript_count": 3} | junctions


# Name -> (the format that it is read as, its rows).
PRODUCERS = {
    "airr": ("airr", _airr_row),
    "parquet": ("airr", _airr_row),
    "changeo": ("changeo", _changeo_row),
    "imgt": ("imgt", _imgt_row),
    "mixcr": ("mixcr", _mixcr_row),
    "mixcr1": ("mixcr", _mixcr1_row),
    "immunoseq": ("immunoseq", _immunoseq_row),
    "immunoseq_v2": ("immunoseq", _immunoseq_v2_row),
    "vdjtools": ("vdjtools", _vdjtools_row),
    "trust4": ("trust4", _trust4_row),
    "immunarch": ("immunarch", _immunarch_row),
    "oas": ("oas", _oas_row),
    "10x": ("10x", _tenx_row),
    "evercode": ("evercode", _evercode_row),
}


def write_as(producer, clones, folder):
    if producer in ("10x", "evercode"):
        clones = [clone for clone in clones for _ in range(clone["count"])]
    rows = [PRODUCERS[producer][1](clone, number) for number, clone in enumerate(clones)]
    folder.mkdir(parents=True, exist_ok=True)
    if producer == "parquet":
        parquet.write_table(pa.Table.from_pylist(rows), path := folder / "parquet.parquet")
        return path
    is_csv = producer in ("10x", "oas")
    path = write_table(folder / f"{producer}.{'csv' if is_csv else 'tsv'}", rows, "," if is_csv else "\t")
    body = path.read_text()
    with path.open("w") as file:
        if producer == "oas":
            csv.writer(file, lineterminator="\n").writerow([json.dumps({"Run": "R1", "Species": "human"})])
        file.write(("# Exported from immunarch\n" if producer == "immunarch" else "") + body)
    return path
