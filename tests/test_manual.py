"""The README and the manual: every example runs, and nothing is left undocumented."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import run
from typer.main import get_command

from airrhouse.cli import app
from airrhouse.warehouse import Warehouse

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
COMMANDS = get_command(app).commands
_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# One command, which may run over several lines inside quotes or after a backslash.
_COMMAND = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\#[^\n]*|[^\n])+""", re.DOTALL)
_INERT = re.compile(r"""'[^']*'|"(?:\\"|[^"\\$`])*"|\\\n|(?:^|\s)\#.*""")


def examples(text):
    blocks = [(language, re.sub(f"(?m)^{indent}", "", code)) for indent, language, code in _BLOCK.findall(text)]
    return [(language, code) for language, code in blocks if language in ("sh", "sql", "python")]


@pytest.fixture
def demo(demo_warehouse, tmp_path, monkeypatch):
    """Work in a copy of the demo's folder, as if the demo had been run there."""
    original = demo_warehouse
    source, folder = original.parent / "airrhouse-demo", tmp_path / "airrhouse-demo"
    shutil.copytree(source, folder)
    path = shutil.copy(original, folder / "demo.duckdb")
    with duckdb.connect(path) as db:
        for table, column in (("loads", "path"), ("seen_files", "path"), ("sample_metadata", "sheet")):
            db.execute(f"update {table} set {column} = replace({column}, ?, ?)", [str(source), str(folder)])
    monkeypatch.chdir(folder)
    monkeypatch.setenv("AIRRHOUSE_DB", str(path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return Warehouse(path)


def run_shell(code):
    commands = [each for each in _COMMAND.findall(code) if _INERT.sub("", each).strip()]
    if not all(re.fullmatch(r"airrhouse [\w\s./=,:+%@-]*", _INERT.sub("", each)) for each in commands):
        done = subprocess.run(["bash", "-eu", "-c", code], capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        return
    # Plain commands need no shell, and starting a process for each would take most of the time.
    for command in commands:
        result = run(*shlex.split(command.replace("\\\n", ""), comments=True)[1:])
        assert result.exit_code == 0, f"{command}\n{result.stderr}"


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if examples(text)])
def test_every_example_of_a_page_runs(page, demo):
    names = {}
    for language, code in examples(PAGES[page]):
        if language == "sh":
            run_shell(code)
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            for statement in duckdb.extract_statements(code):
                rows = demo.sql(statement.query, arrow=True)
                assert len(rows) or page != "docs/cookbook.md", f"no rows from {statement.query}"


@pytest.mark.parametrize("code", ["airrhouse status --db nowhere.duckdb # plain", "true\nfalse\ntrue"])
def test_a_failing_example_is_noticed(code):
    with pytest.raises(AssertionError):
        run_shell(code)


def test_no_example_escapes_under_another_name():
    blocks = [block for text in PAGES.values() for block in _BLOCK.findall(text)]
    # A script with its own first line is a file to save, such as a batch job, and not an example.
    languages = {language for _, language, code in blocks if not code.startswith("#!")}
    assert not languages & {"bash", "shell", "py", "duckdb"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_an_example_that_parses(name):
    example = run(name, "--help").stdout.partition("Example:")[2]
    program, command, *arguments = shlex.split(example)
    assert (program, command) == ("airrhouse", name)
    COMMANDS[name].make_context(name, arguments)
    assert all(parameter.help for parameter in COMMANDS[name].params)


def test_every_command_is_a_method():
    assert [name for name in COMMANDS if not hasattr(Warehouse, name.replace("-", "_"))] == ["demo"]


def test_the_manuals_data_dictionary_is_the_databases(warehouse):
    is_current = run("tables", "--markdown").stdout == PAGES["docs/data-dictionary.md"]
    assert is_current, "Run `make dictionary`."


def test_every_command_is_in_the_manual():
    manual = "\n".join(text for page, text in PAGES.items() if page != "docs/data-dictionary.md")
    assert [name for name in COMMANDS if not re.search(rf"(airrhouse |`){name}(?![\w-])", manual)] == []


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _BLOCK.sub("", text)):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {name}#{anchor}")
    assert broken == []
