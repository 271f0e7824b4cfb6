"""What is decided once for a whole file: its abundance, its species, and which column names its samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from airrhouse.errors import InputError
from airrhouse.loaders.format import COUNT_FIELDS, SAMPLE_FIELDS
from airrhouse.loaders.formats.vj_counts import labels_among
from airrhouse.loaders.layout import CHOSEN_COUNT, POOLED, Layout, missing_column
from airrhouse.loaders.limits import MAX_SAMPLES_IN_FILE
from airrhouse.loaders.options import ReadOptions
from airrhouse.loaders.rows import ID_COUNT, Rows
from airrhouse.loaders.species import Species, infer_species, refuse_species_dependent_names, species_name

ONE_PER_ROW = "(one per row)"


@dataclass(frozen=True)
class Facts:
    # The field that abundance comes from; None is one a row.
    count_field: str | None
    species: str | None
    sample_field: str | None
    # Each (sample, data_processing_id) that annotates the same reads a second time.
    secondary: frozenset[tuple[str | None, str | None]]
    species_basis: str = field(compare=False)

    def count_column(self, layout: Layout) -> str:
        special = {None: ONE_PER_ROW, ID_COUNT: "(sequence ids)"}
        return special.get(self.count_field) or layout.column_name(self.count_field or "")

    def count_unit(self, layout: Layout, options: ReadOptions) -> str:
        if layout.format.is_count_table:
            return "clones"
        if options.count_unit or self.count_field is None:
            return options.count_unit or "rows"
        return "cells" if self.count_field == "cell_id" else layout.unit_of(self.count_field)


class Evidence:
    """Gathers, batch by batch, what the facts rest on."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        self._layout, self._options = layout, options
        self._filled: set[str] = set()
        self._positive: set[str] = set()
        self._every_id_has_count = True
        self._has_rows = False
        self._calls: set[str] = set()
        self._species: set[str] = set()
        self._pooled: set[str] = set()
        # A count table's columns that are not read, and how often each sample has each pair of calls.
        may_pool = any(name in options.map for name in SAMPLE_FIELDS)
        self._labels = labels_among(layout.columns_left) if layout.format.is_count_table and not may_pool else []
        self._pairs: Counter[tuple[object, ...]] = Counter()
        self._samples: dict[str, set[str]] = defaultdict(set)
        self._processings: dict[str | None, set[tuple[str | None, str | None]]] = defaultdict(set)

    def see(self, rows: Rows) -> None:
        if not len(rows):
            return
        self._has_rows = True
        self._filled |= {*rows.text, *rows.coded}
        self._positive |= {name for name in COUNT_FIELDS if any(rows.get(name).values)}
        self._every_id_has_count &= None not in rows.get(ID_COUNT).values
        for name in ("v_call", "j_call"):
            self._calls.update(filter(None, rows.get(name).values))
        self._species.update(filter(None, rows.get("species").values))
        for name in rows.coded.keys() & SAMPLE_FIELDS:
            self._samples[name].update(filter(None, rows.coded[name].values))
        self._pooled = set(sorted(self._pooled.union(filter(None, rows.get(POOLED).values)))[:3])
        if self._labels:
            keys = [rows.get(name) for name in ("v_call", "j_call", *SAMPLE_FIELDS)]
            self._pairs.update(zip(*([key.values[code] for code in key.codes] for key in keys), strict=True))
        if "data_processing_id" in self._layout.chains[0]:
            for owner in (None, *SAMPLE_FIELDS):
                self._processings[owner].update(
                    rows.get(owner or "").paired_with(rows.get("data_processing_id")).values
                )

    def conclude(self) -> Facts:
        options = self._options
        stated = options.species and Species(species_name(options.species), "stated")
        species, basis = stated or infer_species(self._calls, self._species)
        sample_field = next((name for name in SAMPLE_FIELDS if name in self._samples), None)
        if sample_field and len(self._samples[sample_field]) > MAX_SAMPLES_IN_FILE:
            raise InputError(
                f"its {self._layout.column_name(sample_field)} column names over {MAX_SAMPLES_IN_FILE:,} samples, "
                f"which is the limit. If it does not name samples, pass --map {sample_field}= to ignore it."
            )
        secondary = self._secondary(sample_field)
        if sample_field and options.sample and not options.barcodes and len(self._samples[sample_field]) == 1:
            sample_field, secondary = None, frozenset((None, processing) for _, processing in secondary)
        return Facts(self._count_field(), species, sample_field, secondary, basis)

    def _count_field(self) -> str | None:
        if self._layout.counts_cells_by_choice:
            return "cell_id"
        if self._options.count_column:
            return CHOSEN_COUNT
        if self._options.count_unit == "rows":
            return None
        if "cell_id" in self._filled:
            return "cell_id"
        for candidates in (self._positive, self._filled):
            if name := next((name for name in COUNT_FIELDS if name in candidates), None):
                return name
        return ID_COUNT if self._every_id_has_count and ID_COUNT in self._filled else None

    def _by_sample(self, sample_field: str | None) -> dict[str | None, set[str | None]]:
        processings = defaultdict(set)
        for sample, processing in self._processings[sample_field]:
            processings[sample].add(processing)
        return {sample: found for sample, found in processings.items() if len(found) > 1}

    def _primary(self, sample: str | None, found: set[str | None]) -> set[str | None]:
        chosen = self._options.data_processing
        # An empty data_processing_id means the primary annotation.
        return {each for each in found if each in chosen or f"{sample}/{each}" in chosen} or found & {None}

    def _secondary(self, sample_field: str | None) -> frozenset[tuple[str | None, str | None]]:
        repeated = self._by_sample(sample_field).items()
        return frozenset((sample, each) for sample, found in repeated for each in found - self._primary(sample, found))

    def warnings(self, facts: Facts) -> Iterator[str]:
        if len(self._pooled) > 1 and not facts.sample_field:
            column = self._layout.column_name(POOLED)
            yield (
                f"it is one sample, though its {column} column holds several values, such as "
                f'{", ".join(sorted(self._pooled))}. To split it, pass --map "sample_id={column}".'
            )
        if ID_COUNT in self._filled and facts.count_field is None and self._options.count_unit != "rows":
            yield "only some of its sequence ids hold a count, so each row counts once. Were long ids cut short?"

    def check(self, facts: Facts) -> None:
        """Refuse a file that, now that all of it has been seen, has no single reading."""
        for name, key in self._layout.annotated.items():
            if self._has_rows and name not in self._filled:
                raise missing_column(key, self._layout.header)
        if pair := next((key for key, rows in self._pairs.items() if rows > 1 and all(key[:2])), None):
            raise InputError(
                f"it counts {pair[0]} with {pair[1]} more than once, and also has {', '.join(self._labels[:5])}. "
                f'If a column names samples, say so, as in --map "sample_id={self._labels[0]}"; to add the rows up, '
                "pass --map sample_id=."
            )
        if facts.species is None:
            refuse_species_dependent_names(self._calls)
        if self._options.count_unit == "rows" and facts.count_field:
            raise InputError('the count unit "rows" means one a row, so it cannot go with a count column.')
        own_field = next((name for name in SAMPLE_FIELDS if name in self._samples), None)
        for sample, found in self._by_sample(own_field).items():
            if len(self._primary(sample, found)) != 1:
                raise InputError(
                    f"it annotates {f'repertoire {sample}' if sample else 'its reads'} more than once "
                    f"(data_processing_id {', '.join(sorted(map(str, found)))}), and those must not be mixed. "
                    "Choose one with --data-processing."
                )
        names = self._samples[facts.sample_field] if facts.sample_field else set()
        if names and not self._options.barcodes and self._options.sample and self._options.sample not in names:
            raise InputError(
                f'it is named as the one sample "{self._options.sample}", but its {facts.sample_field} column holds '
                f"{len(names)} ({', '.join(sorted(names)[:5])}). Give each a row of the sheet under its own id, "
                f"or pass --map {facts.sample_field}= to pool them."
            )
