"""What compression and other producers' formats cost, next to plain AIRR."""

import csv
import itertools
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from cohorts import SHAPES, Shape, cohort, written_once
from measure import Bench, Figure, run
from pyarrow import csv as arrow_csv

from airrhouse.warehouse.simulation.files import write_imgt

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from producers import PRODUCERS, write_as

_TABS = arrow_csv.ParseOptions(delimiter="\t")


def compressed(bench: Bench) -> Iterator[Figure]:
    airr = cohort(bench.work, SHAPES["narrow"], bench.seed)
    gzipped = written_once(bench.work / f"gzip-{airr.name}", partial(_write_gzipped, airr))
    archives = written_once(bench.work / f"imgt-{airr.name}", partial(_write_archives, airr))
    unpacked = written_once(bench.work / f"unpacked-imgt-{airr.name}", partial(_unpack, archives))
    for work, packed, plain, tool in (("gzip AIRR", gzipped, airr, "gzip"), ("IMGT `.txz`", archives, unpacked, "xz")):
        alone = f'printf "%s\\0" "$0"/* | xargs -0 -n1 -P"$(getconf _NPROCESSORS_ONLN)" {tool} -dc'
        jobs = {"alone": partial(run, "sh", "-c", alone, packed)}
        jobs |= {"plain": partial(bench.ingest_anew, plain), "packed": partial(bench.ingest_anew, packed)}
        costs = bench.in_turn(jobs)
        ratio = costs["packed"].seconds / max(costs["alone"].seconds, costs["plain"].seconds)
        measured = f"{costs['packed']}; plain {costs['plain']}; `{tool} -d` {costs['alone']}"
        yield Figure(f"`ingest`, {work}", measured, ratio, "x the larger", at_most=1.5)


def _write_gzipped(source: Path, folder: Path) -> None:
    copies = [shutil.copy(file, folder) for file in source.iterdir()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda file: subprocess.run(["gzip", file], check=True), copies))


def _write_archives(source: Path, folder: Path) -> None:
    for file in sorted(source.iterdir())[:12]:
        rows = arrow_csv.read_csv(file, parse_options=_TABS).drop_columns("sequence_id")
        write_imgt(rows, folder / f"{file.stem}.txz")


def _unpack(source: Path, folder: Path) -> None:
    for file in source.iterdir():
        with tarfile.open(file) as archive:
            archive.extractall(folder / file.stem, filter="data")


def formats(bench: Bench) -> Iterator[Figure]:
    [source] = cohort(bench.work, Shape(1, 1_000_000), bench.seed).iterdir()
    folder = written_once(bench.work / f"formats-seed{bench.seed}", partial(_write_formats, source))
    files = {file.stem: file for file in sorted(folder.iterdir())}
    [longer] = cohort(bench.work, Shape(1, 2_000_000), bench.seed).iterdir()
    # Parquet is compressed, so it is charged for the bytes of the same table as text.
    sizes = {name: files["airr" if name == "parquet" else name].stat().st_size for name in files}
    for name in sorted(files.keys() - {"airr"}):
        with longer.open("rb") as whole:
            (as_long := bench.work / "as-long.tsv").write_bytes(whole.read(sizes[name]) + whole.readline())
        pair = {name: files[name], "airr": as_long}
        costs = bench.in_turn({each: partial(bench.ingest_anew, file) for each, file in pair.items()})
        measured = f"{costs[name]} for {sizes[name] / 1e6:.0f} MB; as much AIRR {costs['airr']}"
        ratio = costs[name].seconds / costs["airr"].seconds
        yield Figure(f"A million rows, {name}", measured, ratio, "x AIRR", at_most=2)


def _write_formats(source: Path, folder: Path) -> None:
    with source.open() as file:
        clones = [
            {"v": row["v_call"].partition("*")[0], "j": row["j_call"].partition("*")[0], "junction": row["junction"]}
            | {"junction_aa": row["junction_aa"], "count": int(row["duplicate_count"])}
            for row in csv.DictReader(file, delimiter="\t")
        ]
    for producer in PRODUCERS:
        if producer in ("10x", "evercode"):
            write_as(producer, [clone | {"count": 1} for clone in clones], folder)
        else:
            write_as(producer, clones, folder)
    # A count table of a million rows is many samples of some hundred gene pairs each.
    pairs = sorted({(clone["v"], clone["j"]) for clone in clones})
    cells = zip(((sample, *pair) for sample in itertools.count() for pair in pairs), clones, strict=False)
    lines = (f"sample{sample}\t{v}\t{j}\t{clone['count']}\n" for (sample, v, j), clone in cells)
    (folder / "vj_counts.tsv").write_text("sample_id\tv_gene\tj_gene\tclone_count\n" + "".join(lines))
