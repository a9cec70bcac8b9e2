"""Released commands, flags and routes keep working, and new ones are promised on purpose."""

import pytest

from kya.commands.cli import kya
from tests.surface.snapshot import differences


def assert_as_promised(name):
    gone, new = differences(name)
    assert gone == [], "these were released, and must keep working"
    assert new == [], "to promise these for good, run `python -m tests.surface.snapshot`"


def test_the_command_line_is_as_promised():
    assert_as_promised("commands.txt")


def test_the_routes_are_as_promised():
    pytest.importorskip("fastapi", reason="the routes need the extra `server`")
    assert_as_promised("routes.txt")


def test_a_renamed_flag_is_noticed(monkeypatch):
    monkeypatch.setattr(kya.get_command(None, "head").params[0], "opts", ["--anchor"])
    assert differences("commands.txt") == (["kya head --pin: file"], ["kya head --anchor: file"])
