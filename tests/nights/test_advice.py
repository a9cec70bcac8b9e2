"""What the gate tells a team whose healthy build it cannot pass tonight."""

from pathlib import Path

import pytest

from tests.logs import hours_ago, inspect_log

ASKED = "check", "--subject", "bot@2", "--policy", "kya.toml", "--pin", "gate.pin"


@pytest.fixture
def imported(kya):
    def take(log, *flags, version="2"):
        kya("import", log, "--agent", "bot", "--agent-version", version, *flags)

    kya("init")
    take(inspect_log("1.json", hours_ago(9)), version="1")
    kya("policy", "draft", "--agent", "bot", "--out", "kya.toml")
    kya("pin", "--out", "gate.pin")
    return take


def test_after_a_run_of_nothing_but_errors_it_asks_for_another_and_takes_it(kya, imported):
    imported(inspect_log("2.json", hours_ago(3), [None] * 3))
    assert "have it run again" in kya(*ASKED, code=2).out
    imported(inspect_log("3.json", hours_ago(2)))
    assert "outage" in kya(*ASKED).out
    [row] = [line for line in kya("history", "bot").out.splitlines() if "bot@2" in line]
    assert "100.0%" in row


def test_a_log_that_hides_its_questions_is_not_told_to_run_to_its_end(kya, imported):
    Path("2.csv").write_text("id,passed\na,true\nb,true\nc,true\n")
    Path("kya.toml").write_text(Path("kya.toml").read_text().replace('scorer = "match"', ""))
    imported("2.csv", "--task", "refunds", "--ran-at", hours_ago(2))
    assert "so that its log shows its questions" in kya(*ASKED, code=2).out
