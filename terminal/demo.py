"""The demo: the real commands, on a simulated cohort."""

import io
import itertools
import os
import shlex
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

from airrhouse.errors import AirrhouseError
from airrhouse.terminal.commands import app
from airrhouse.terminal.printing import show
from airrhouse.warehouse.simulation.demo import PLANTED_GENES, write_demo_cohort, write_later_arrivals

_FIRST_COMPONENT = (
    "select samples.group, study_id, round(avg(raw_pc1), 2) as pc1_before, round(avg(pc1), 2) as pc1_after "
    "from fingerprints join samples using (study_id, sample_id) where analysis = 'corrected' group by all order by all"
)
_SUGGESTIONS = (
    "select * from clone_counts join samples using (study_id, sample_id)",
    "select * from clones order by frequency desc limit 10",
    "select study, estimate, ci_low, ci_high, case_mean, control_mean from meta_study_effects "
    f"where feature = '{PLANTED_GENES[0]}'",
)


class Step(NamedTuple):
    purpose: str
    arguments: list[str]
    # The parts of its output that are shown. The others have a line for every sample.
    paragraphs: slice = slice(None)


def _story(folder: Path) -> list[Step]:
    first, last = slice(1), slice(-1, None)
    return [
        Step("Load every study, with its sample sheet.", ["ingest", str(folder / "studies")], last),
        Step("Place each sample by its V-J usage.", shlex.split("fingerprint demo --clusters 6"), first),
        Step("Is that biology, or the lab?", shlex.split("batch labs --by study_id --group group"), last),
        Step(
            "Remove the studies' effect, and keep the groups'.",
            shlex.split("fingerprint corrected --correct study_id --protect group"),
            first,
        ),
        Step("The first component follows the study before, and the group after.", ["sql", _FIRST_COMPONENT]),
        Step(
            "Compare cases with controls inside each study, and pool the effects. The planted genes lead v_usage.",
            shlex.split("meta disease --label group --case case --control control"),
        ),
        Step("Put it all on one page.", ["report", "--output", str(folder / "report.html")]),
    ]


def run_demo(db: Path | None) -> None:
    if db and os.path.lexists(db):
        raise AirrhouseError(f"{db} exists, and the demo never touches an existing file. Name a new one, or omit --db.")
    names = itertools.chain(["airrhouse-demo"], (f"airrhouse-demo-{number}" for number in itertools.count(2)))
    paths = ((db.parent if db else Path()) / name for name in names)
    folder = next(path for path in paths if path != db and not os.path.lexists(path))
    db = db or folder / "demo.duckdb"
    try:
        folder.mkdir()
    except OSError as error:
        raise AirrhouseError(
            f"Cannot make {folder}: {error.strerror}. Run the demo in a folder you can write to."
        ) from None
    write_demo_cohort(folder / "studies")
    write_later_arrivals(folder / "later")
    show(
        [
            f"Simulated six studies in {folder}/studies: five as AIRR files and one as IMGT archives.",
            f"Each has its own primer bias. Cases have larger clones, and use {', '.join(PLANTED_GENES)} more.",
        ]
    )
    for step in _story(folder):
        show(["", f"# {step.purpose}", f"$ {_command_line(step.arguments, db)}"])
        with redirect_stdout(io.StringIO()) as output:
            exit_code = app([*step.arguments, "--db", str(db)], standalone_mode=False)
        show(output.getvalue().strip("\n").split("\n\n")[step.paragraphs])
        if exit_code:
            raise SystemExit(exit_code)
    show(["", "Three queries to try:", *(f"  {_command_line(['sql', query], db)}" for query in _SUGGESTIONS)])


def _command_line(arguments: list[str], db: Path) -> str:
    return " ".join(map(_quoted, ["airrhouse", *arguments, "--db", str(db)]))


def _quoted(word: str) -> str:
    """Quote for a shell, keeping SQL's own quotes readable."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
