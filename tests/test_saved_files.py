"""Files as people save them give the clean file's result, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from support import query, run

from airrhouse.errors import RefusedFilesError
from airrhouse.loaders import archives

HEADER = "v_call\tj_call\tjunction_aa\tproductive\tduplicate_count\tnote\n"
CLEAN = HEADER + "TRBV9\tTRBJ1-1\tCAF\tT\t100000\ta\nTRBV9\tTRBJ1-1\tCGF\tT\t14\tb\nTRBV9\tTRBJ1-1\t\tF\t2\tc\n"


def quoted(text, row_names):
    lines = [
        ",".join(cell if cell.isdigit() else f'"{cell}"' for cell in line.split("\t")) for line in text.splitlines()
    ]
    return "\n".join(f"{name}{line}" for name, line in zip(row_names, lines, strict=True))


def tar_of(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def zip_of(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def xlsx_of(text):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split("\t")])
    book.save(packed := io.BytesIO())
    return packed.getvalue()


LONG = CLEAN.replace("\ta\n", f"\t{'A' * 900}\n")
SAVED = {
    "bom.tsv": "\ufeff" + CLEAN,
    "crlf.tsv": CLEAN.replace("\n", "\r\n"),
    "cr.tsv": CLEAN.replace("\n", "\r"),
    "unfinished.tsv": CLEAN.rstrip(),
    "commas.csv": CLEAN.replace("\t", ","),
    "semicolons.csv": CLEAN.replace("\t", ";").replace(";14;", ";14,0;"),
    "r_csv.csv": quoted(CLEAN, ['"",', '"1",', '"2",', '"3",']),
    "r_table.csv": quoted(CLEAN, ["", '"1",', '"2",', '"3",']),
    "r_spaces.txt": quoted(CLEAN, ["", '"cell a",', '"cell b",', '"cell c",']).replace(",", " "),
    "german.tsv": CLEAN.replace("\tT\t", "\tWAHR\t").replace("\tF\t", "\tFALSCH\t"),
    "header.tsv": CLEAN.replace("v_call", " V Call ").replace("duplicate_count", "Duplicate.Count"),
    "numbers.tsv": CLEAN.replace("100000", "1e+05").replace("14", "14.0").replace("\t\t", "\tNA\t"),
    "booleans.tsv": CLEAN.replace("\tT\t", "\tTRUE\t").replace("\tF\t", "\tfalse\t"),
    "empty_rows.tsv": CLEAN.replace("a\n", "a\n\n\t\t\t\t\t\n") + "\n\n",
    "title.tsv": "Run 7, exported in March\n\n" + CLEAN,
    "spaces.tsv": CLEAN.replace("CAF", " caf ").replace("14", "14 "),
    "stray_quote.tsv": CLEAN.replace("\ta\n", '\t"a\n'),
    "two_stray_quotes.tsv": CLEAN.replace("\ta\n", '\t"a\n').replace("\tb\n", '\tb"\n'),
    "line_break.csv": CLEAN.replace("\t", ",").replace(",a\n", ',"thawed twice,\n\nthen ""lost"" a day"\n'),
    "trailing_tabs.tsv": CLEAN.replace("\n", "\t\t\n"),
    "stripped_tabs.tsv": CLEAN.replace("\tb\n", "\n"),
    "long_cells.tsv": LONG.replace("\t\t", "\tNA\t"),
    "long_cells_commas.csv": LONG.replace("\t", ","),
    "long_cells_accents.tsv": LONG.replace("\tb\n", "\t\xe9\n\n"),
    "it's [a] *.tsv": CLEAN,
    "gzip.tsv.gz": gzip.compress(CLEAN.encode()),
    "bzip.tsv.bz2": bz2.compress(CLEAN.encode()),
    "xz.tsv.xz": lzma.compress(CLEAN.encode()),
    "zstd.tsv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "tar.tar.gz": tar_of({"tar.tsv": CLEAN.encode()}),
    "zip.zip": zip_of({"zip.tsv": CLEAN}),
    "excel.xlsx": xlsx_of(CLEAN),
}


def test_each_spelling_gives_the_clean_result(warehouse, tmp_path):
    (folder := tmp_path / "study").mkdir()
    for name, content in SAVED.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    # Files with the same content load only if a sheet lists them all.
    members = {"tar.tar.gz": "tar.tar.gz/tar.tsv", "zip.zip": "zip.zip/zip.tsv"}
    (folder / "samples.tsv").write_text("file\n" + "\n".join(members.get(name, name) for name in SAVED))
    warehouse.ingest(folder)
    found = dict(
        query(warehouse, "select sample_id, list((junction_aa, abundance) order by abundance) from clones group by all")
    )
    assert found == {name.split(".")[0]: [("CGF", 14), ("CAF", 100000)] for name in SAVED}
    assert query(warehouse, "select distinct rows_read from source_files") == [(3,)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", b"", "it is empty"),
        ("a.tsv", CLEAN.encode("utf-16"), "--encoding utf-16"),
        ("a.tsv", CLEAN.replace("CGF", "C\xe9F").encode("cp1252"), "line 3 is not utf-8"),
        ("a.tsv", CLEAN.replace("14", "1.000").encode(), "line 3 .* thousands or decimals"),
        ("a.tsv", CLEAN.replace("\tCGF", "").encode(), "line 3 has 5 fields"),
        ("a.tsv", CLEAN.replace("\t14", "").encode(), "line 3 has 5 fields"),
        ("a.tsv", CLEAN.replace("\tb", "\tb\tx").encode(), "line 3 has 7 fields"),
        ("a.tsv", CLEAN[: CLEAN.index("14") + 1].encode(), "line 3 has 5 fields"),
        ("a.tsv.gz", gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("a.tsv", (HEADER + "A" * (5 << 20)).encode(), "line of over 4 MB"),
        ("a.tsv", (HEADER.rstrip() + "\tx" * 10_000 + "\n").encode(), "the limit is 10,000"),
        ("a.zip", zip_of({"../outside.tsv": CLEAN}), "points outside the archive"),
        ("a.zip", zip_of({"inner.zip": zip_of({"a.tsv": CLEAN})}), "holds another archive"),
        ("a.zip", zip_of({f"{number}.log": "" for number in range(6)}), "over 5 members"),
        ("a.tsv", b"IGHJ4\tIGHJ6\n6\t0\n1\t3\n", "each row's gene first"),
        ("a.log", b"started\nfinished\n", "no header of a known format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(warehouse, tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_MEMBERS", 5)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RefusedFilesError, match=message):
        warehouse.ingest(name)
    assert query(warehouse, "select status from source_files") == [("refused",)]
    assert query(warehouse, "from stored_rows") == []
    assert not list(tmp_path.parent.rglob("outside.tsv"))


def test_runaway_expansion_is_refused(warehouse, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.tsv", bytes(140 << 20))
    assert "expands to over 500 times" in run("ingest", "a.zip").stderr


def test_another_encoding_is_read_when_named(warehouse, tmp_path):
    (tmp_path / "a.tsv").write_bytes(CLEAN.encode("utf-16"))
    warehouse.ingest("a.tsv", encoding="utf-16")
    assert query(warehouse, "select abundance from clone_counts") == [(100014,)]
