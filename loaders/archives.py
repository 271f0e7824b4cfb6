"""Zip and tar archives: unpacked into a scratch folder, then treated like any folder."""

import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, cast

from airrhouse.errors import InputError
from airrhouse.loaders.folders import Listing, find_sources, is_sheet_name, reason_to_skip
from airrhouse.loaders.formats import imgt
from airrhouse.loaders.limits import MAX_ARCHIVE_MEMBERS
from airrhouse.loaders.sources import Source, is_archive
from airrhouse.loaders.streams import BLOCK_BYTES, READ_ERRORS, check_expansion, open_stream

_DAMAGE = (*READ_ERRORS, tarfile.TarError, zipfile.BadZipFile, NotImplementedError, RuntimeError, ValueError)


def unpack(archive: Source, scratch: Path) -> Listing:
    """Unpack what may be needed into an empty folder, and list it under the archive's own path."""
    scratch = scratch.resolve()
    try:
        _extract(archive.files[0], scratch)
    except _DAMAGE as error:
        raise InputError(f"it cannot be unpacked ({error}). Copy or download it again.") from error
    listing = find_sources([scratch])

    def in_archive(path: Path) -> Path:
        return archive.path / path.relative_to(scratch)

    sources = [
        replace(source, path=in_archive(source.path), originals=archive.originals, stamp=archive.stamp)
        for source in listing.sources
        if not (source.skip_reason and _is_clutter(source.path.name))
    ]
    results = [source for source in sources if source.files and imgt.table_number(source.files[0].name)]
    if len(results) == 1 and not any(source.path.suffix in (".tsv", ".csv", ".gz") for source in sources):
        # One IMGT result is the archive itself, whatever folder it sits in.
        sources = [replace(results[0], path=archive.path, is_named=archive.is_named)]
    sheets = {in_archive(folder): sheet for folder, sheet in listing.sheets.items()}
    return Listing(sources, sheets, [archive.path])


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_needed(name: str, taken: set[tuple[str, int]]) -> bool:
    if (number := imgt.table_number(name)) is None:
        return is_sheet_name(name) or is_archive(name) or not reason_to_skip(name)
    result = imgt.result_name(name)
    has_both = (result, 1) in taken and (result, 3) in taken
    taken.add((result, number))
    return number in (1, 3) or (
        number in imgt.MAIN_TABLES and not has_both and (number == 6 or (result, 1) not in taken)
    )


def _extract(archive: Path, scratch: Path) -> None:
    expanded, size = 0, archive.stat().st_size
    taken: dict[PurePosixPath, set[tuple[str, int]]] = {}
    for count, (name, content) in enumerate(_members(archive), 1):
        if count > MAX_ARCHIVE_MEMBERS:
            raise InputError(f"it has over {MAX_ARCHIVE_MEMBERS:,} members, which is the limit. Unpack it first.")
        member = PurePosixPath(name.replace("\\", "/"))
        if member.is_absolute() or ".." in member.parts:
            raise InputError(f'its member "{name}" points outside the archive. Pack it again with relative names.')
        if content is None:
            continue
        target = scratch / member
        target.parent.mkdir(parents=True, exist_ok=True)
        is_needed = _is_needed(member.name, taken.setdefault(member.parent, set()))
        if not is_needed and imgt.table_number(member.name):
            continue
        # A member that its name rules out is left empty, so that it is still listed with the reason.
        with target.open("xb") as copy:
            while is_needed and (block := content.read(BLOCK_BYTES)):
                expanded += len(block)
                check_expansion(expanded, size)
                copy.write(block)


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Yield each member's name with its content, which is None for a folder."""
    if zipfile.is_zipfile(archive) and archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as packed:
            for info in packed.infolist():
                with packed.open(info) as content:
                    yield info.filename, None if info.is_dir() else content
        return
    with open_stream(archive) as stream:
        with tarfile.open(fileobj=cast("IO[bytes]", stream), mode="r|", bufsize=1 << 18) as tar:
            for entry in tar:
                if not (entry.isfile() or entry.isdir() or reason_to_skip(PurePosixPath(entry.name).name)):
                    raise InputError(f'its member "{entry.name}" is a link or a device. Pack the file itself.')
                yield entry.name, tar.extractfile(entry) if entry.isfile() else None
        # Only the end of the stream shows whether it is whole.
        stream.checksum()
