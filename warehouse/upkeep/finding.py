"""Find the stored samples that a user names."""

from collections.abc import Sequence

from airrhouse.errors import AirrhouseError
from airrhouse.loaders.sheets import nearest
from airrhouse.warehouse.ingest.catalog import Catalog


class Finder:
    def __init__(self, catalog: Catalog) -> None:
        self._studies: dict[str, list[int]] = {}
        self._samples: dict[str, dict[str, int]] = {}
        for key, (study, sample) in sorted(catalog.samples.items(), key=lambda item: item[1]):
            self._studies.setdefault(study, []).append(key)
            self._samples.setdefault(sample, {})[study] = key

    def study(self, study: str) -> list[int]:
        if study not in self._studies:
            raise AirrhouseError(f'There is no study "{study}"{nearest(study, self._studies)}.')
        return self._studies[study]

    def sample(self, sample: str, study: str | None) -> int:
        """With no study, the sample's id has to be unique in the warehouse."""
        if study is not None:
            self.study(study)
        found = {name: key for name, key in self._samples.get(sample, {}).items() if study in (None, name)}
        if not found:
            candidates = (name for name, studies in self._samples.items() if study is None or study in studies)
            place = f" in {study}" if study else ""
            raise AirrhouseError(f'There is no sample "{sample}"{place}{nearest(sample, candidates)}.')
        if len(found) > 1:
            raise AirrhouseError(
                f'The studies {" and ".join(found)} each have a sample "{sample}". Name one with --study.'
            )
        return next(iter(found.values()))

    def samples(self, samples: Sequence[str], study: str | None) -> list[int]:
        """Return the named samples, or with none named, the whole study."""
        return [self.sample(sample, study) for sample in samples] or ([] if study is None else self.study(study))
