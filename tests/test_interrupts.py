"""Ctrl-C and SIGTERM stop the work cleanly, wherever they land. Each signal here lands at a known place."""

import os
import signal
import sys
import threading
import time

import pytest

from airrhouse import cli
from airrhouse.terminal import prompt
from airrhouse.terminal.interrupts import exiting_on_ctrl_c
from airrhouse.terminal.watching import repeat_until_stopped

pytestmark = pytest.mark.threaded

ENDLESS = "select sum(hash(range)) from range(1e15::bigint)"


@pytest.fixture(autouse=True)
def _own_handlers(monkeypatch, warehouse):
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    before = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def in_a_query(number):
    with cli.Warehouse().store.read() as db:

        def signal_once_running():
            while db.query_progress() < 0:
                time.sleep(0.01)
            os.kill(os.getpid(), number)

        db.execute("set enable_progress_bar = true; set enable_progress_bar_print = false; set progress_bar_time = 0")
        threading.Thread(target=signal_once_running).start()
        db.execute(ENDLESS).fetchall()


def in_a_finaliser(number):
    class Garbage:
        def __del__(self):
            signal.raise_signal(number)

    Garbage()


PLACES = [in_a_query, in_a_finaliser, signal.raise_signal]


@pytest.mark.parametrize("land", PLACES)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_watcher_stops(land, number, capsys):
    jobs = iter([lambda: land(number)])
    with exiting_on_ctrl_c():
        repeat_until_stopped(lambda: next(jobs)(), 0.01)
    assert capsys.readouterr().err.splitlines()[1:] == ["Stopped."]


@pytest.mark.parametrize("land", PLACES)
def test_a_command_exits_130_and_prints_nothing(land, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["airrhouse", "sql", "select 1"])
    monkeypatch.setattr(cli, "prepare_process", lambda arguments: None)
    monkeypatch.setattr(cli.Warehouse, "asking", lambda *arguments: land(signal.SIGINT))
    with pytest.raises(SystemExit) as ended:
        cli.main()
    assert (ended.value.code, capsys.readouterr().err) == (130, "")


def test_the_prompt_abandons_a_query_and_takes_the_next(warehouse, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(prompt, "_read_statement", iter(["slow;", "next;", ".quit"]).__next__)
    answered = []
    with exiting_on_ctrl_c():
        prompt.run_prompt(
            warehouse, lambda text: in_a_query(signal.SIGINT) if text == "slow;" else answered.append(text), print
        )
    assert answered == ["next;"]
