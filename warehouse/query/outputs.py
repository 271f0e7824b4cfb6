"""Files that commands write for the user."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.storage.statements import Connection
from airrhouse.warehouse.storage.store import Store

_SOURCES = """
    select path from (
        select path from loads
        union select path from seen_files where status <> 'skipped'
        union select options ->> 'barcodes' from loads
        union select options ->> 'samples' from ingest_runs
        union select sheet from sample_metadata)
    where path is not null"""


def check_output(store: Store, db: Connection, path: Path) -> None:
    """Refuse to write over the warehouse, or over any of its sources, loaded or not."""
    target = path.resolve()
    if target in (store.path, store.beside(".wal")) or (target.exists() and target.samefile(store.path)):
        raise AirrhouseError(f"Cannot write {path}: it is the warehouse. Choose another name.")
    if not target.is_file():
        return
    for (source,) in db.execute(_SOURCES).fetchall():
        # An archive holds its members, and a folder of IMGT tables is one source.
        is_table = target.parent == Path(source) and target.name[0].isdigit()
        # A sheet that gives only ids has left no metadata to be known by.
        is_sheet = target.parent == Path(source).parent and target.stem.lower() in ("samples", "metadata")
        if is_table or is_sheet or Path(source).is_relative_to(target) or Path(source).resolve() == target:
            raise AirrhouseError(f"Cannot write {path}: it is a source of the warehouse. Choose another name.")


def check_not_an_input(path: Path, inputs: Iterable[str]) -> None:
    """Refuse to replace a file by a result that was made from it. ``inputs`` are paths or patterns."""
    target = path.resolve()
    # Most of a query's texts are no paths, and a lone * would match every file.
    names = [text for text in inputs if path.suffix and text.endswith(path.suffix) and "\0" not in text]
    for name in names if target.is_file() else ():
        named = Path.home() / name[2:] if name.startswith("~/") else Path(name)
        if named.resolve() == target or target.match(str(named.resolve())):
            raise AirrhouseError(f"Cannot write {path}: the result is made from it. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes ``path`` only once it is whole."""
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # a pipe or a device
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        # DuckDB's own error would name the draft.
        draft.touch()
        yield draft
        draft.replace(target)
    except OSError as error:
        raise AirrhouseError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()
