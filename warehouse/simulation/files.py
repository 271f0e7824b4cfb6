"""Write simulated rearrangements as their producers would."""

import io
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

TSV = csv.WriteOptions(delimiter="\t", quoting_style="none", quoting_header="none")


def with_sequence_ids(rows: pa.Table, prefix: str) -> pa.Table:
    numbers = pa.array(np.arange(len(rows)) + 1).cast(pa.string())
    return rows.add_column(0, "sequence_id", pc.binary_join_element_wise(prefix, numbers, "_"))


def write_airr(rows: pa.Table, path: Path) -> None:
    csv.write_csv(with_sequence_ids(rows, path.stem), path, TSV)


def write_imgt(rows: pa.Table, path: Path) -> None:
    """Write a HighV-QUEST archive, with each clone's count in its sequence id as pRESTO leaves it."""
    rows = with_sequence_ids(rows, path.stem)
    counts = rows["duplicate_count"].cast(pa.string())
    shared = {
        "Sequence number": np.arange(len(rows)) + 1,
        "Sequence ID": pc.binary_join_element_wise(rows["sequence_id"], counts, "|DUPCOUNT="),
        "V-DOMAIN Functionality": pc.if_else(pc.equal(rows["productive"], "T"), "productive", "unproductive"),
    } | {
        f"{segment}-GENE and allele": pc.binary_join_element_wise("Homsap", rows[f"{segment.lower()}_call"], "F", " ")
        for segment in "VJD"
    }
    summary = {"AA JUNCTION": rows["junction_aa"]}
    if "v_identity" in rows.column_names:
        summary["V-REGION identity %"] = (100 * rows["v_identity"].to_numpy()).round(2)
    tables = {
        "1_Summary.txt": shared | summary,
        "3_Nt-sequences.txt": shared | {"JUNCTION": pc.ascii_lower(rows["junction"])},
    }
    with tarfile.open(path, "w:xz", preset=0) as archive:
        for name, columns in tables.items():
            content = io.BytesIO()
            csv.write_csv(pa.table(columns), content, TSV)
            member = tarfile.TarInfo(name)
            member.size = content.tell()
            content.seek(0)
            archive.addfile(member, content)
