"""Sample metadata: what sheets say, what was annotated since, and the types of the columns of ``samples``."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from airrhouse.errors import InputError
from airrhouse.loaders.metadata_values import NUMBER, TEXT, is_blank_among_numbers, is_id, type_of
from airrhouse.loaders.sheets import SheetRow, field_key
from airrhouse.warehouse.ingest.kept import widest
from airrhouse.warehouse.storage import views
from airrhouse.warehouse.storage.statements import Connection, among, insert

_TYPE_NAMES = {"BIGINT": "numbers", NUMBER: "numbers", "BOOLEAN": "true or false", "DATE": "dates"}


@dataclass(frozen=True)
class Cell:
    value: str | None
    sheet: str | None = None
    sheet_value: str | None = None


def _near_twins(values: Iterable[str]) -> tuple[str, str] | None:
    """Find two labels that were probably meant as one: they differ in letter case, spacing or a last full stop."""
    seen: dict[str, str] = {}
    for value in values:
        if (first := seen.setdefault("".join(value.casefold().rstrip(".").split()), value)) != value:
            return first, value
    return None


class Metadata:
    def __init__(self, db: Connection | None) -> None:
        self._cells: dict[int, dict[str, Cell]] = defaultdict(dict)
        self._types: dict[str, str] = {}
        if db:
            self._types = dict(db.execute("select field, sql_type from metadata_fields order by position").fetchall())
            stored = db.execute("select sample_key, field, value, sheet, sheet_value from sample_metadata").fetchall()
            for key, name, *cell in stored:
                self._cells[key][name] = Cell(*cell)
        self._names = {field_key(name): name for name in self._types}
        # The types that the sheets checked so far would give the columns that have values.
        filled = {name for cells in self._cells.values() for name, cell in cells.items() if cell.value is not None}
        self._expected = {name: kind for name, kind in self._types.items() if name in filled}
        self.changed: set[int] = set()

    def _field(self, name: str) -> str:
        """Return a column's name as it was first written."""
        return self._names.setdefault(field_key(name), name)

    def check(self, rows: Iterable[SheetRow]) -> list[str]:
        """Refuse rows that would turn a typed column into text. Return warnings about columns that look mistyped."""
        columns: dict[str, dict[str, int]] = defaultdict(dict)
        for row in rows:
            for name, value in row.metadata.items():
                field = self._field(name)
                if value is not None:
                    columns[field].setdefault(value, row.line)
        warnings, expected = [], {}
        for name, lines in columns.items():
            stored = self._expected.get(name)
            values = [value for value in lines if stored in (None, TEXT) or not is_blank_among_numbers(value)]
            expected[name] = widest(stored, type_of(name, values)) if values else stored or TEXT
            if expected[name] == TEXT and (twins := _near_twins(lines)):
                first, second = (f'"{value}" on line {lines[value]}' for value in twins)
                warnings.append(f"{name} has {first} and {second}, which count as different values.")
            if expected[name] != TEXT or is_id(name):
                continue
            odd = [value for value in values if widest(stored or NUMBER, type_of(name, [value])) == TEXT]
            place = odd and f'{f"line {lines[odd[0]]}" if lines[odd[0]] else "its path"} has {name} "{odd[0]}"'
            if stored not in (None, TEXT):
                raise InputError(
                    f"{place}, but that column holds {_TYPE_NAMES[str(stored)]} and would become text. "
                    "Correct the cell or leave it empty, or give the column another name."
                )
            if stored is None and 0 < 2 * len(odd) <= len(values) and not odd[0].isdigit():
                warnings.append(f"{place}, so the column is text, in which 9 sorts above 70.")
        self._expected |= expected
        return warnings

    def _set(self, key: int, name: str, cell: Cell | None) -> None:
        if self._cells[key].get(name) != cell:
            self.changed.add(key)
            if cell:
                self._cells[key][name] = cell
            else:
                del self._cells[key][name]

    def _cleaned(self, name: str, value: str | None) -> str | None:
        is_typed = self._expected.get(name, TEXT) != TEXT
        return None if value and is_typed and is_blank_among_numbers(value) else value

    def apply(self, key: int, values: Mapping[str, tuple[str | None, str]], sheets: Collection[str]) -> None:
        """Take each field's (value, sheet). What these sheets gave before and no longer do is withdrawn."""
        given = {self._field(name): pair for name, pair in values.items()}
        for name, (text, sheet) in given.items():
            value, old = self._cleaned(name, text), self._cells[key].get(name)
            # An annotation stands until the sheet says something new.
            is_annotated = old is not None and old.sheet_value == value
            self._set(key, name, Cell(old.value if old and is_annotated else value, sheet, value))
        for name, old in list(self._cells[key].items()):
            if name not in given and old.sheet in sheets:
                self._set(key, name, None if old.value == old.sheet_value else Cell(old.value))

    def annotate(self, key: int, values: Mapping[str, str | None]) -> None:
        for given, value in values.items():
            name = self._field(given)
            old = self._cells[key].get(name, Cell(None))
            self._set(key, name, Cell(self._cleaned(name, value), old.sheet, old.sheet_value))

    def inherit(self, key: int, from_key: int) -> None:
        for name, cell in self._cells[from_key].items():
            if name not in self._cells[key]:
                self._set(key, name, cell)

    def forget(self, key: int) -> None:
        if self._cells.pop(key, None):
            self.changed.add(key)

    def publish(self, db: Connection) -> None:
        if not self.changed:
            return
        db.execute(f"delete from sample_metadata where {among('sample_key', self.changed)}")
        cells = [(key, name, cell) for key in sorted(self.changed) for name, cell in self._cells[key].items()]
        insert(db, "sample_metadata", [{"sample_key": key, "field": name, **vars(cell)} for key, name, cell in cells])
        self.changed = set()
        values: dict[str, set[str | None]] = defaultdict(set)
        for sample in self._cells.values():
            for name, cell in sample.items():
                values[name].add(cell.value)
        # Columns follow the sheets, and not the order in which readers happened to finish.
        names = [name for name in self._names.values() if name in values]
        types = {name: type_of(name, list(filter(None, values[name]))) for name in names}
        if types != self._types:
            self._types = types
            db.execute("delete from metadata_fields")
            fields = [{"field": name, "sql_type": types[name], "position": at} for at, name in enumerate(names)]
            insert(db, "metadata_fields", fields)
            views.regenerate(db, "samples")
