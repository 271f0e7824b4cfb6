"""Any sequence of changes to a run folder and to the warehouse agrees with a small model of the rules."""

import itertools
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from support import query, row, write_table

from airrhouse.errors import RefusedFilesError
from airrhouse.warehouse import Warehouse

pytestmark = pytest.mark.threaded

BROKEN = -1
PICK = st.integers(0, 9)


@dataclass
class Stored:
    """A file as last loaded. Its content is one number, which is also its abundance."""

    content: int
    sample: str | None
    age: int | None = None


class Facility(RuleBasedStateMachine):
    def __init__(self, folder, template):
        super().__init__()
        self.folder = folder / "s"
        self.folder.mkdir(parents=True)
        self.warehouse = Warehouse(shutil.copy(template, folder / "w.duckdb"))
        self.fresh = itertools.count(1)
        self.files, self.stored = {}, {}

    def put(self, name, content):
        self.files[name] = content
        write_table(self.folder / f"{name}.tsv", [row(count=content)])

    def samples(self):
        return [each for each in self.stored.values() if each.sample]

    def some_file(self, pick):
        return sorted(self.files)[pick % len(self.files)]

    @rule()
    def add(self):
        self.put(f"f{next(self.fresh):02}", next(self.fresh))

    @precondition(lambda self: self.files)
    @rule(pick=PICK, action=st.sampled_from(["change", "break", "touch", "move", "copy", "delete"]))
    def alter(self, pick, action):
        name = self.some_file(pick)
        if action in ("change", "break", "touch"):
            self.put(name, {"change": next(self.fresh), "break": BROKEN, "touch": self.files[name]}[action])
        if action in ("move", "copy"):
            self.put(f"f{next(self.fresh):02}", self.files[name])
        if action in ("move", "delete"):
            (self.folder / f"{name}.tsv").unlink()
            del self.files[name]

    @precondition(lambda self: self.samples())
    @rule(pick=PICK, action=st.sampled_from(["remove", "rename", "annotate"]))
    def upkeep(self, pick, action):
        stored, number = self.samples()[pick % len(self.samples())], next(self.fresh)
        if action == "remove":
            self.warehouse.remove(sample=stored.sample)
            stored.sample = None
        elif action == "rename":
            self.warehouse.rename(sample=stored.sample, to=f"r{number}")
            stored.sample = f"r{number}"
        else:
            self.warehouse.annotate(
                write_table(self.folder.parent / "a.tsv", [{"sample_id": stored.sample, "age": number}])
            )
            stored.age = number
        self.compare()

    @rule()
    def ingest(self):
        try:
            files = self.warehouse.ingest(self.folder)
        except RefusedFilesError as error:
            files = error.result
        refused = {each["path"].split("/")[-1][:-4] for each in files.to_dict("records") if each["status"] == "refused"}
        assert refused == self.model_ingest()
        self.compare()

    def model_ingest(self):
        refused = set()
        for name, content in sorted(self.files.items(), key=lambda file: (file[0] not in self.stored, file[0])):
            twins = [other for other, stored in self.stored.items() if stored.content == content]
            gone = [other for other in twins if other not in self.files]
            if name in self.stored and not self.stored[name].sample:
                continue
            if content == BROKEN:
                refused.add(name)
            elif name in self.stored:
                self.stored[name].content = content
            elif gone:
                self.stored[name] = self.stored.pop(gone[0])
            elif any(self.stored[other].sample for other in twins):
                refused.add(name)
            else:
                self.stored[name] = Stored(content, name)
        return refused

    def compare(self):
        found = query(
            self.warehouse,
            """
            select sample_id, clones.abundance, clone_counts.abundance, (to_json(samples) ->> 'age')::int
            from samples full join clones using (study_id, sample_id)
            full join clone_counts using (study_id, sample_id)""",
        )
        assert sorted(found) == sorted((each.sample, each.content, each.content, each.age) for each in self.samples())

    def teardown(self):
        self.ingest()
        assert self.warehouse.check().empty


def test_ingest_agrees_with_the_model(tmp_path, empty_warehouse, pytestconfig):
    folders = (tmp_path / str(number) for number in itertools.count())
    budget = settings(max_examples=pytestconfig.getoption("histories"), stateful_step_count=25)
    run_state_machine_as_test(lambda: Facility(next(folders), empty_warehouse), settings=budget)
