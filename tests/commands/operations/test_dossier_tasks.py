"""Dossiers over tasks and items, as a reader who never runs kya gets them."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.commands.ui.support import requirements_file, saved
from tests.logs import hours_ago, inspect_log, junit_log
from tests.samples import recent

BUILD = "--agent", "bot", "--agent-version", "1"
ASKED = "--subject", "bot@1", "--policy", "kya.toml"
VERIFY = "dossier-verify", "--dossier", "out/dossier.json"
SECRET = "Refunded <b>Ada</b> twice"


@pytest.fixture
def tested(kya):
    kya("init")
    kya("import", inspect_log("a.json", hours_ago(3), [*"CCCCCCCII", None]), *BUILD, code=None)
    kya("import", inspect_log("b.json", hours_ago(2), "CCCCCCCCIC"), *BUILD, code=None)
    kya("import", junit_log("c.xml", hours_ago(1), skipped=["test_gpu"]), *BUILD, code=None)
    return lambda rate: requirements_file(
        f'task = "refunds"\npass_rate = {rate}', 'task = "pytest"\nmay_skip = ["*gpu"]'
    )


def written(kya, *more):
    result = kya("dossier", *ASKED, "--out", "out", "--json", *more).json
    return result, Path("out/dossier.md").read_text()


@pytest.mark.parametrize(("rate", "reliable"), [(0.8, True), (0.85, False)])
def test_it_leads_with_the_requirements_of_currency(kya, tested, rate, reliable):
    tested(rate)
    result, text = written(kya)
    verdict = kya("currency", *ASKED, "--json", code=None).json
    assert result["reliable"] == verdict["reliable"] == reliable
    assert result["requirements"] == verdict["requirements"] and result["dossier"] is None
    assert "| refunds (match) | 16 of 20 | 80% |" in text.partition("\n## ")[0]
    assert "10 items, each tried 2 times: 20 results" in text and "mockllm/model" in text
    for line in (
        "**failed 2 of 2** : `item-08`",
        "**failed 1 of 2** : `item-07`",
        "**errored 1 of 2** : `item-09`",
        "**skipped** : `app::test_gpu`",
    ):
        assert line.replace(" :", ":") in text
    assert "vendor CI" in text and "1000" not in re.sub("[0-9a-f]{12,}", "", text)
    assert set(kya(*VERIFY, "--policy", "kya.toml").json["pages"].values()) == {"same"}


def test_its_own_commands_reproduce_it_from_an_export(kya, tested, monkeypatch):
    tested(0.8)
    result, text = written(kya)
    kya("export", "--with-originals", "--out", "all.jsonl")
    monkeypatch.setenv("KYA_LEDGER", str(Path("all.jsonl").resolve()))
    monkeypatch.chdir("out")
    printed = re.findall(r"```\nkya (.*?)\n```", text, re.DOTALL)
    verify, again = (shlex.split(each.replace("\\\n", "")) for each in printed)
    assert kya(*verify).json["replayMatched"]
    assert kya(*again, "--json").json == {**result, "completeness": "checked", "live": False}


def test_a_change_to_any_member_fails(kya, tested):
    tested(0.85)
    result, _ = written(kya)
    hidden = [{**task, "notPassed": []} for task in result["tasks"]]
    edits = [(name, "edited") for name in result.keys() - {"completeness"}]
    edits += [("tasks", hidden), ("dossier", {}), ("evaluatorDigest", "0" * 64)]
    for name, value in edits:
        saved(Path("out/dossier.json"), {**result, name: value})
        assert kya(*VERIFY, code=1).err, name


def test_a_checks_score_never_stands_for_its_items(kya):
    kya("init")
    Path("log.json").write_text(recent("inspect-mixed.json"))
    kya("import", "log.json", *BUILD, "--pass-rate", "0.6", code=None)
    policy = ".kya/agents/bot/policy.json"
    said = kya("dossier", "--subject", "bot", "--policy", policy, "--out", "out").out
    text = re.sub("[0-9a-f]{12,}", "", Path("out/dossier.md").read_text() + said)
    assert "6 of 9" in said and "3 items, each tried 3 times: 9 results" in text
    assert "1000" not in text and "Every check of the assessed run passed" not in text


def report(kya, severity="low", details=SECRET):
    flags = "--severity", severity, "--details", details
    return kya("incident", "report", "--subject", "bot@1", *flags, "--json").json


def test_an_incidents_text_is_quoted_only_when_asked_and_is_verified(kya, tested):
    tested(0.8)
    report(kya)
    report(kya, "medium", "Slow")
    kya("dossier", *ASKED, "--out", "discreet")
    assert not any("Ada" in path.read_text() for path in Path("discreet").iterdir())
    result, text = written(kya, "--with-incident-text")
    assert "Open: 2 of 2 reported (1 medium, 1 low)" in text and "Ada" in text
    assert "Refunded &lt;b&gt;Ada" in Path("out/dossier.html").read_text()
    assert kya(*VERIFY).json["replayMatched"]
    kya("export", "--out", "bare.jsonl")
    assert kya(*VERIFY, "--ledger", "bare.jsonl", code=2).json["notChecked"] == [
        "incidentTexts",
        "logs",
    ]
    Path("out/dossier.json").write_text(json.dumps(result).replace("twice", "once"))
    assert "incidentTexts" in kya(*VERIFY, code=1).err
