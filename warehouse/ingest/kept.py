"""Source columns that --keep adds to rearrangements. They are stored as text, and the view gives them a type."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from airrhouse.errors import InputError
from airrhouse.loaders.metadata_values import BOOLEAN, INTEGER, NUMBER, TEXT, is_id
from airrhouse.warehouse.storage import views
from airrhouse.warehouse.storage.statements import Connection, insert, records

_PREFIX = "kept_"
_SHAPES = {
    INTEGER: r"^[-+]?(0|[1-9]\d{0,17})$",
    NUMBER: r"^[-+]?((0|[1-9]\d{0,17})(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?$",
    BOOLEAN: r"^(?i:t|f|true|false)$",
}
# In these a lone T or F is a base or a residue.
_SEQUENCE_NAME = r"(?i)^np\d|seq|_aa|region|^[pn]\d|sex"


def type_of_column(name: str, column: pa.StringArray) -> str:
    for kind, shape in _SHAPES.items():
        if is_id(name) or (kind == BOOLEAN and pc.match_substring_regex(name, _SEQUENCE_NAME).as_py()):
            break
        # The first rows rule out most types without a pass over the rest.
        if all(pc.all(pc.match_substring_regex(rows, shape), min_count=0).as_py() for rows in (column[:100], column)):
            return kind
    return TEXT


def widest(first: str | None, second: str) -> str:
    return second if first in (None, second) else NUMBER if {first, second} == {INTEGER, NUMBER} else TEXT


@dataclass
class _Column:
    name: str
    stored_as: str
    position: int
    # None until a file that has the column is admitted.
    sql_type: str | None = None


class KeptColumns:
    def __init__(self, db: Connection | None) -> None:
        stored = [_Column(**row) for row in records(db, "select * from kept_columns")] if db else []
        self._columns = {column.name.casefold(): column for column in stored}
        self._in_table: set[str] = set()
        self._is_changed = False

    def _column(self, source_name: str) -> _Column:
        is_taken = source_name.casefold() in views.built_in_columns("rearrangements")
        name = f"original_{source_name}" if is_taken else source_name
        position = max((column.position for column in self._columns.values()), default=0) + 1
        return self._columns.setdefault(name.casefold(), _Column(name, f"{_PREFIX}{position}", position))

    def stored_as(self, source_name: str) -> str:
        return self._column(source_name).stored_as

    def are_missing(self, stored_names: Iterable[str]) -> bool:
        return any(name.startswith(_PREFIX) and name not in self._in_table for name in stored_names)

    def add_to_table(self, db: Connection, stored_names: Iterable[str]) -> None:
        for name in stored_names:
            if self.are_missing([name]):
                db.execute(f"alter table detailed_rows add column if not exists {name} varchar")
                db.execute(f"comment on column detailed_rows.{name} is 'The text of a column in kept_columns.'")
                self._in_table.add(name)

    def check(self, types: Mapping[str, str]) -> None:
        for name, kind in types.items():
            if self._column(name).sql_type in (INTEGER, NUMBER) and kind not in (INTEGER, NUMBER):
                raise InputError(
                    f'its column "{name}" holds text, and the files kept so far hold numbers there; as text, 9 would '
                    "sort above 70. Correct the column, or leave it out of --keep."
                )

    def admit(self, types: Mapping[str, str]) -> None:
        for name, kind in types.items():
            column = self._column(name)
            self._is_changed |= column.sql_type != widest(column.sql_type, kind)
            column.sql_type = widest(column.sql_type, kind)

    def prepare(self, db: Connection) -> None:
        self.add_to_table(db, [column.stored_as for column in self._columns.values() if column.sql_type])

    def publish(self, db: Connection) -> None:
        if self._is_changed:
            db.execute("delete from kept_columns")
            insert(db, "kept_columns", [vars(column) for column in self._columns.values() if column.sql_type])
            views.regenerate(db, "stored_rows")
            views.regenerate(db, "rearrangements")
        # The next visit to the write path may start from a file without the columns of refused files.
        self._is_changed, self._in_table = False, set()
