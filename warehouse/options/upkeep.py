"""Options of `annotate`, `rename` and `remove`."""

from collections.abc import Sequence
from dataclasses import dataclass

from airrhouse.errors import UsageError
from airrhouse.warehouse.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class AnnotateOptions(Options):
    study: str | None = option(None, "The study of the sheet's samples, if their ids recur in others.", "ID")
    encoding: str = option("utf-8", "The sheet's encoding.", "NAME")


@dataclass(frozen=True, kw_only=True)
class RenameOptions(Options):
    study: str | None = option(None, "The study to rename, or the one that holds --sample.", "ID")
    sample: str | None = option(None, "The sample to rename.", "ID")
    to: str | None = option(None, "The new id.", "ID")
    to_study: str | None = option(None, "Move --sample to this study.", "ID")

    def check(self) -> None:
        if self.study is None and self.sample is None:
            raise UsageError("Say what to rename with --study or --sample.")
        new_ids = [each for each in (self.to, self.to_study) if each is not None]
        if not new_ids or not all(each.strip() for each in new_ids) or (self.sample is None and len(new_ids) > 1):
            raise UsageError("Give one new id with --to.")


@dataclass(frozen=True, kw_only=True)
class RemoveOptions(Options):
    study: str | None = option(None, "Remove this study; with --sample or --where, only those of its samples.", "ID")
    sample: Sequence[str] = option((), "Remove this sample.", "ID")
    where: str | None = option(None, "Remove the samples that pass this filter over the samples view.", "SQL")
    analysis: Sequence[str] = option((), "Remove this analysis.", "NAME")

    def check(self) -> None:
        # An empty filter, as from an unset shell variable, must not widen --study to all of its samples.
        if self.where is not None and not self.where.strip():
            raise UsageError("--where is empty.")
        if self.study is None and not (self.sample or self.where or self.analysis):
            raise UsageError("Say what to remove with --study, --sample, --where or --analysis.")
        if self.analysis and (self.study is not None or self.sample or self.where):
            raise UsageError("Remove either samples or analyses in one command, not both.")
