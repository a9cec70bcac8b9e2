"""A slow command shows that it is alive on a terminal, and leaves no trace in its answer."""

import io
import sys
from threading import Event

from kya.commands.cli import progress
from kya.commands.cli.output import warn


class Terminal(io.StringIO):
    def __init__(self, awaited):
        super().__init__()
        self.awaited, self.seen = awaited, Event()

    def isatty(self):
        return True

    def write(self, text):
        written = super().write(text)
        if self.awaited in text:
            self.seen.set()
        return written


def test_work_is_shown_counted_or_not_and_wiped_before_the_answer(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal("Working"))
    with progress.shown():
        assert terminal.seen.wait(60)
        terminal.awaited = "1,500 records"
        terminal.seen.clear()
        for count in (1000, 500):
            progress.counter("records")(count)
        assert terminal.seen.wait(60)
        warn("done")
    *_, last, wiped, answer = terminal.getvalue().split("\r")
    assert (wiped, answer) == (" " * len(last), "done\n")


def test_a_quick_command_draws_nothing(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 600)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal("Working"))
    with progress.shown():
        progress.counter("records")(1)
    assert terminal.getvalue() == ""


def test_nothing_is_drawn_into_a_log(kya, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert kya("demo").err == ""
