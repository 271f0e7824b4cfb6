"""Commands that change or check what is stored. Each takes its command's options as keywords."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from airrhouse.errors import AirrhouseError
from airrhouse.warehouse.api.base import Base, PathLike
from airrhouse.warehouse.options.upkeep import AnnotateOptions, RemoveOptions, RenameOptions

if TYPE_CHECKING:
    from airrhouse.warehouse.result import Result
    from airrhouse.warehouse.upkeep.remove import Confirm

_IDS = ("study_id", "sample_id")


class Upkeep(Base):
    def annotate(self, sheet: PathLike, **options: Any) -> Result:
        """Change metadata from a sheet, and return the samples that changed."""
        from airrhouse.warehouse.upkeep.annotate import annotate

        changed, warnings = annotate(self.store, Path(sheet).expanduser(), AnnotateOptions.of(options))
        notes = [f"Samples whose metadata changed: {len(changed):,}.", *(f"Warning: {each}" for each in warnings)]
        return self._listing(changed, _IDS, notes)

    def rename(self, **options: Any) -> Result:
        """Change the id of a study or a sample, and return each sample's old and new ids."""
        from airrhouse.warehouse.upkeep.rename import rename

        renamed = rename(self.store, RenameOptions.of(options))
        old, new = next(iter(renamed.items()))
        note = f"Renamed {old} to {new}." if len(renamed) == 1 else f"Renamed {old.study} to {new.study}."
        rows = [(*old, *new) for old, new in renamed.items()]
        return self._listing(rows, ("old_study_id", "old_sample_id", *_IDS), [note])

    def remove(self, *, confirm: Confirm | None = None, **options: Any) -> Result:
        """Delete samples with their rows and results, or analyses, and return the samples."""
        from airrhouse.warehouse.upkeep.remove import remove

        samples, analyses = remove(self.store, RemoveOptions.of(options), confirm)
        notes = [f"Samples removed: {len(samples):,}."] if samples else []
        return self._listing(samples, _IDS, notes + ([f"Analyses removed: {', '.join(analyses)}."] if analyses else []))

    def check(self, repair: bool = False) -> Result:
        """Verify row accounting and summaries against the rows, and return one row per problem."""
        from airrhouse.warehouse.upkeep import check

        if repair:
            check.repair(self.store)
        problems, rows = check.check(self.store)
        note = f"Rows checked: {rows:,}. Problems: {len(problems) or 'none'}."
        return self._listing([(each.subject, each.problem) for each in problems], ("subject", "problem"), [note])

    def migrate(self) -> Result:
        """Upgrade a warehouse that an older airrhouse wrote, and return its schema revision."""
        from airrhouse.migrations import revisions
        from airrhouse.warehouse.upkeep.migrate import migrate

        is_changed = migrate(self.store)
        note = f"{self.path} {'was upgraded to' if is_changed else 'is already at'} schema {revisions()[-1]}."
        return self._listing([(revisions()[-1], is_changed)], ("revision", "was_upgraded"), [note])

    def refresh(self) -> Result:
        """Run the stale analyses again. Return one row for each, with the ``error`` of any that stays stale."""
        from airrhouse.warehouse.analyses.runner import refresh

        results = refresh(self.store)
        rows = [(name, str(each) if isinstance(each, AirrhouseError) else None) for name, each in results.items()]
        done = [line for each in results.values() if not isinstance(each, AirrhouseError) for line in each.notes]
        return self._listing(rows, ("analysis", "error"), done if results else ["No analysis is stale."])

    def _listing(self, rows: list[Any], columns: tuple[str, ...], notes: list[str]) -> Result:
        return self._result({"rows": {name: [row[at] for row in rows] for at, name in enumerate(columns)}}, notes)
