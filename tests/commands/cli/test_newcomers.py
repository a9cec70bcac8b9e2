"""What someone with only the README needs to be told."""

from pathlib import Path

import pytest

from tests.samples import recent

ASKED = "currency", "--subject", "bot", "--policy"


@pytest.fixture
def head(kya):
    Path("run.json").write_text(recent("inspect-mixed.json"))
    kya("init")
    return kya("import", "run.json", "--agent", "bot", "--pass-rate", "0.01", "--json").json["head"]


def test_a_verdict_shows_how_low_the_bar_was(kya, head):
    said = kya(*ASKED, ".kya/agents/bot/policy.json").out
    assert "a check needed 1/100 of its items" in said
    assert "not in advance" in said


def test_a_head_with_its_last_digit_mistyped_blames_no_event(kya, head):
    mistyped = head[:-1] + ("1" if head.endswith("0") else "0")
    error = kya("replay", mistyped, "--json", code=3).json["error"]
    assert (error["seq"], "check the digest" in error["message"]) == (None, True)


def test_a_policy_is_taken_as_show_prints_it(kya, head):
    (event,) = kya("log", "--type", "kya.policy/v1", "--json").json["events"]
    Path("shown.json").write_text(kya("show", event["seq"], "--json").out)
    assert kya(*ASKED, "shown.json", "--json").json["reliable"]
