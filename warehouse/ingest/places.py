"""A file is the same file, under the same sheet, by whichever path a run reaches it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from airrhouse.loaders.folders import Listing, sheet_in
from airrhouse.loaders.formats import imgt
from airrhouse.loaders.sources import DATAFRAMES, is_archive, stamp_size
from airrhouse.warehouse.ingest.catalog import Catalog
from airrhouse.warehouse.storage.statements import Connection


def searched_before(db: Connection) -> set[Path]:
    """Return where the paths of earlier runs now lead."""
    earlier = db.execute("select distinct unnest(paths) from ingest_runs").fetchall()
    return {Path(path).resolve() for (path,) in earlier if not path.startswith(DATAFRAMES)}


def outer_sheets(listing: Listing, searched: set[Path]) -> dict[Path, Path]:
    """Return the sheets above this run's paths, by folder. Only folders that an earlier run searched are trusted."""
    found = {}
    for start in {*listing.walked, *(source.path.parent for source in listing.sources if source.is_named)}:
        for folder in (start, *start.parents):
            if folder in listing.sheets or searched.isdisjoint((folder, *folder.parents)):
                break
            if sheet := sheet_in(folder):
                found[folder] = sheet
                break
    return found


def follow_links(catalog: Catalog, listing: Listing, searched: set[Path]) -> None:
    """Where a linked folder gives a stored file a second path, put the catalog and the listing under one of them."""
    resolved: Callable[[Path], Path] = cache(Path.resolve)

    def real(path: Path) -> Path:
        return resolved(path.parent) / path.name

    sources = {str(source.path): source for source in listing.sources}
    unknown = {real(source.path): source for path, source in sources.items() if path not in catalog.by_path}
    for old in map(Path, sorted(catalog.by_path.keys() - sources.keys())) if unknown else ():
        place = real(old)
        # An archive is listed in place of its members.
        if not (found := next((each for each in (place, *place.parents) if each in unknown), None)):
            continue
        source, member = unknown[found], place.relative_to(found)
        if (new := str(source.path / member)) in catalog.by_path:
            continue
        if searched.isdisjoint((old, *old.parents)):
            # A folder that runs are given has itself become a link, so none will meet the old path again.
            seen = catalog.seen[str(old)]
            catalog.move(catalog.by_path[str(old)], new)
            catalog.record(new, seen.status, seen.reason, seen.stamp)
        else:
            # The stored path stays: a link such as "latest" will soon lead to another sample.
            path = (old, *old.parents)[len(member.parts)]
            sources.pop(str(source.path), None)
            sources[str(path)] = replace(source, path=path)
    listing.sources = list(sources.values())


def is_gone(path: str, stamp: str) -> bool:
    """Say whether a stored file is no longer where it was. A member goes with its archive, a result with its tables."""
    place = Path(path)
    if place.is_file() or place.is_relative_to(DATAFRAMES):
        return False
    if archive := next((parent for parent in place.parents if is_archive(parent.name) and parent.is_file()), None):
        return stamp_size(stamp) != archive.stat().st_size
    folder, name = (place, "") if place.is_dir() else (place.parent, place.name)
    return not any(imgt.table_number(file.name) and imgt.result_name(file.name) == name for file in folder.glob("*"))
