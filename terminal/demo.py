"""The demo: the real commands, on a simulated cohort."""

import itertools
import shlex
from pathlib import Path

from airrhouse.errors import AirrhouseError
from airrhouse.terminal.commands import app
from airrhouse.terminal.printing import show
from airrhouse.warehouse.simulation.demo import PLANTED_GENES, write_demo_cohort, write_later_arrivals

_DIVERSITY_BY_GROUP = (
    'select study_id, "group", round(avg(diversity)) as simpson_diversity from diversity_profiles '
    "join samples using (study_id, sample_id) where alpha = 2 group by all order by all"
)
_SUGGESTIONS = (
    "select * from clone_counts join samples using (study_id, sample_id)",
    "select * from clones order by frequency desc limit 10",
    "select feature, loading from fingerprint_loadings where component = 1 order by abs(loading) desc limit 10",
)


def run_demo(db: Path | None) -> None:
    if db and (db.exists() or db.is_symlink()):
        raise AirrhouseError(f"{db} exists, and the demo never touches an existing file. Name a new one, or omit --db.")
    names = itertools.chain(["airrhouse-demo"], (f"airrhouse-demo-{number}" for number in itertools.count(2)))
    folder = next(path for name in names if not (path := (db.parent if db else Path()) / name).exists())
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
    for arguments in (
        ["ingest", str(folder / "studies")],
        ["sql", _DIVERSITY_BY_GROUP],
        ["fingerprint", "demo", "--clusters", "6"],
        ["report", "--output", str(folder / "report.html")],
    ):
        show(["", f"$ {_command_line(arguments, db)}"])
        if exit_code := app([*arguments, "--db", str(db)], standalone_mode=False):
            raise SystemExit(exit_code)
    show(["", "Three queries to try:", *(f"  {_command_line(['sql', query], db)}" for query in _SUGGESTIONS)])


def _command_line(arguments: list[str], db: Path) -> str:
    return shlex.join(["airrhouse", *arguments, "--db", str(db)])
