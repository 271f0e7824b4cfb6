"""Folders as pipelines leave them: which files are sources, which is the sheet, and which would count twice."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from airrhouse.loaders.formats import imgt
from airrhouse.loaders.sources import Source, chain_of, has_fixed_name, sample_name_of, stamp_of, stem_of

_SHEET_NAME = re.compile(r"(samples|metadata)\.((tsv|csv|txt|tab)(\.gz)?|xls[xm]?|ods|json|ya?ml)", re.IGNORECASE)
_NOT_TABLES = re.compile(
    r"\.(log|report|html?|pdf|png|svg|jpe?g|md|json|ya?ml|xml|pb|vloupe|cloupe|h5|h5ad|rds|rdata|bam|bai|sam|fai"
    r"|fa|fasta|fq|fastq|vdjca|clns|clna|shmt|sh|py|r|md5|docx?|pptx?|duckdb(\.\w+)?)(\.gz)?$|\.report\.txt$",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(r"\.(tmp|temp|part|partial|filepart|crdownload|swp|bak)$|~$", re.IGNORECASE)
_DERIVED = re.compile(r"(^|_)(clonotypes|consensus_annotations|metrics_summary|barcode_report)$")
# One run's cells or clones, several times over. Of each pattern, the first name present is read.
_ALTERNATIVES = (
    re.compile(r"(filtered_contig_annotations)|(airr_rearrangement)|(all_contig_annotations)"),
    re.compile(r"(?:^|_)(?:(barcode_airr)|(airr)|(report))$"),
)
_CHAIN_LOCI = {"TRAD": ("TRA", "TRD")}


@dataclass
class Listing:
    """What a search of paths found. Archives are among the sources, to be opened when they are needed."""

    sources: list[Source] = field(default_factory=list)
    # Folder -> its sheet, which covers everything below it that has no nearer sheet.
    sheets: dict[Path, Path] = field(default_factory=dict)
    # Folders that were searched in full, so that a sheet's row with no file there is a fault.
    walked: list[Path] = field(default_factory=list)
    problems: dict[Path, str] = field(default_factory=dict)


def reason_to_skip(name: str) -> str | None:
    """Say why a file is no repertoire table, where its name alone shows it."""
    if name.startswith((".", "~$")) or name == "__MACOSX":
        return "it is hidden"
    if _UNFINISHED.search(name):
        return "it is a temporary or backup file"
    if _NOT_TABLES.search(name):
        return "it is a log, a report or another file that holds no table of rearrangements"
    if _DERIVED.search(stem_of(name)) and (".csv" in name or "barcode_report" in name):
        return "it summarises cells that the pipeline lists in another file"
    return None


def is_sheet_name(name: str) -> bool:
    return bool(_SHEET_NAME.fullmatch(name))


def find_sources(paths: Sequence[Path]) -> Listing:
    listing, visited = Listing(), set[Path]()
    named: dict[Path, list[Path]] = defaultdict(list)
    for given in paths:
        # Folders are resolved so that a file has one path however it is reached; a linked file keeps its own name.
        path = given.resolve() if given.is_dir() else given.parent.resolve() / given.name
        if path.is_dir():
            listing.walked.append(path)
            _walk(path, listing, visited)
        elif path.is_file():
            named[path.parent].append(path)
        else:
            listing.problems[path] = "there is no such file or folder. Check the path."
    for folder, files in named.items():
        _add_named(folder, files, listing)
    listing.sources = list({source.path: source for source in listing.sources}.values())
    return listing


def _walk(folder: Path, listing: Listing, visited: set[Path]) -> None:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        # A folder is read once, and under its own name rather than that of a link such as "latest".
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink() and entry.is_dir(), entry.name))
    except OSError as error:
        listing.problems[folder] = f"it cannot be listed ({error.strerror}). Check its permissions."
        return
    files = []
    for entry in entries:
        path = Path(entry.path)
        if entry.is_file():
            files.append(path)
        elif not entry.is_dir():
            if not reason_to_skip(entry.name):
                listing.problems[path] = "it is a broken link, or not an ordinary file. Mend or remove it."
        elif entry.name.startswith(".") or entry.name == "__MACOSX":
            listing.sources.append(Source(path, (), (), "", skip_reason="it is hidden"))
        elif entry.name == "multi" and (folder / "per_sample_outs").is_dir():
            listing.sources.append(Source(path, (), (), "", skip_reason="per_sample_outs holds the same cells"))
        elif re.fullmatch(r"SC_\w+_CS", entry.name) and (folder / "outs").is_dir():
            listing.sources.append(Source(path, (), (), "", skip_reason="it is Cell Ranger's working folder"))
        elif not entry.name.endswith(".duckdb.scratch"):
            _walk(path, listing, visited)
    if sheet := _sheet_among(files):
        listing.sheets[folder] = sheet
    listing.sources += _sources_among(folder, [file for file in files if file != sheet], listing)


def _add_named(folder: Path, files: list[Path], listing: Listing) -> None:
    if sheet := sheet_in(folder):
        listing.sheets[folder] = sheet
    for source in _sources_among(folder, [file for file in files if file != sheet], listing):
        # A lone table keeps its own path: its folder may hold tables that the user did not name.
        listing.sources.append(replace(source, is_named=True))


def sheet_in(folder: Path) -> Path | None:
    return _sheet_among(list(folder.iterdir())) if os.access(folder, os.R_OK) else None


def _sheet_among(files: list[Path]) -> Path | None:
    sheets = [file for file in files if is_sheet_name(file.name)]
    is_tree = (".json", ".yaml", ".yml")
    return min(sheets, key=lambda file: (file.stem.lower() != "samples", file.suffix in is_tree, file), default=None)


def _sources_among(folder: Path, files: list[Path], listing: Listing) -> Iterator[Source]:
    imgt_results: dict[str, dict[int, Path]] = defaultdict(dict)
    others = []
    for file in files:
        if (number := imgt.table_number(file.name)) and not reason_to_skip(file.name):
            imgt_results[imgt.result_name(file.name)].setdefault(number, file)
        else:
            others.append(file)
    groups: list[tuple[Path, tuple[Path, ...]]] = [(file, (file,)) for file in others]
    for name, tables in imgt_results.items():
        main = next((number for number in imgt.MAIN_TABLES if number in tables), min(tables))
        companions = [tables[number] for number in imgt.JUNCTION_TABLES if number in tables and main == 1]
        groups.append((folder / name, (tables[main], *companions[:1])))
    reasons, loci_elsewhere = _repeats_among(others)
    for path, members in groups:
        try:
            stamp = stamp_of(*members)
        except OSError as error:
            listing.problems[path] = f"it cannot be opened ({error.strerror}). Check its permissions."
            continue
        reason = reason_to_skip(members[0].name) or reasons.get(path)
        if is_sheet_name(path.name):
            reason = "the folder has another sheet"
        fixed = path == members[0] and has_fixed_name(path.name)
        yield Source(path, members, members, stamp, fixed, False, reason, loci_elsewhere.get(path, ()))


def _repeats_among(files: list[Path]) -> tuple[dict[Path, str], dict[Path, tuple[str, ...]]]:
    """Find the files that repeat a sibling's clones, and the loci that each per-chain file leaves to its siblings."""
    reasons: dict[Path, str] = {}
    stems = {stem_of(file.name): file for file in files if not reason_to_skip(file.name)}
    for names in _ALTERNATIVES:
        runs: dict[str, list[tuple[int, Path]]] = defaultdict(list)
        for stem, file in stems.items():
            if match := names.search(stem):
                runs[names.sub("", stem)].append((match.lastindex or 0, file))
        for (_, best), *rest in map(sorted, runs.values()):
            reasons |= {file: f"{best.name} holds the same cells or clones" for _, file in rest}
    exports: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in stems.values():
        if (chain := chain_of(file.name)) is not None:
            exports["" if has_fixed_name(file.name) else sample_name_of(file.name)][chain] = file
    loci_elsewhere = {}
    for chains in exports.values():
        whole = chains.get("ALL") or chains.get("")
        for chain, file in chains.items():
            if whole and file != whole:
                reasons[file] = f"{whole.name} holds the same clones"
            elif not whole:
                theirs = {locus for other in chains for locus in _CHAIN_LOCI.get(other, (other,))}
                loci_elsewhere[file] = tuple(sorted(theirs - set(_CHAIN_LOCI.get(chain, (chain,)))))
    return reasons, loci_elsewhere
