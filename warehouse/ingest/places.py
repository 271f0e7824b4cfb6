"""A file is the same file, under the same sheet, by whichever path a run reaches it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from airrhouse.loaders.folders import Listing, sheet_in
from airrhouse.loaders.formats import imgt
from airrhouse.loaders.sources import DATAFRAMES, is_archive, stamp_size
from airrhouse.warehouse.ingest.catalog import Catalog
from airrhouse.warehouse.storage.statements import Connection


def outer_sheets(db: Connection, listing: Listing) -> dict[Path, Path]:
    """Return the sheets above this run's paths, by folder. Only folders that an earlier run searched are trusted."""
    earlier = db.execute("select distinct unnest(paths) from ingest_runs").fetchall()
    searched = {Path(path).resolve() for (path,) in earlier if not path.startswith(DATAFRAMES)}
    found = {}
    for start in {*listing.walked, *(source.path.parent for source in listing.sources if source.is_named)}:
        for folder in (start, *start.parents):
            if folder in listing.sheets or searched.isdisjoint((folder, *folder.parents)):
                break
            if sheet := sheet_in(folder):
                found[folder] = sheet
                break
    return found


def follow_links(catalog: Catalog, listing: Listing) -> None:
    """Give stored files the path that this run reaches them by, where a linked folder makes it another one."""
    resolved: Callable[[Path], Path] = cache(Path.resolve)

    def real(path: Path) -> Path:
        return resolved(path.parent) / path.name

    unknown = {real(each.path): each.path for each in listing.sources if str(each.path) not in catalog.by_path}
    listed = {str(source.path) for source in listing.sources}
    for old in sorted(catalog.by_path.keys() - listed) if unknown else ():
        place = real(Path(old))
        # An archive is listed in place of its members.
        if source := next((each for each in (place, *place.parents) if each in unknown), None):
            new = str(unknown[source] / place.relative_to(source))
            if new not in catalog.by_path:
                seen = catalog.seen[old]
                catalog.move(catalog.by_path[old], new)
                catalog.record(new, seen.status, seen.reason, seen.stamp)


def is_gone(path: str, stamp: str) -> bool:
    """Say whether a stored file is no longer where it was. A member goes with its archive, a result with its tables."""
    place = Path(path)
    if place.is_file() or place.is_relative_to(DATAFRAMES):
        return False
    if archive := next((parent for parent in place.parents if is_archive(parent.name) and parent.is_file()), None):
        return stamp_size(stamp) != archive.stat().st_size
    folder, name = (place, "") if place.is_dir() else (place.parent, place.name)
    return not any(imgt.table_number(file.name) and imgt.result_name(file.name) == name for file in folder.glob("*"))
