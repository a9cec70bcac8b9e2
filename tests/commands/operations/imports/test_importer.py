"""Folders, task names and masks, whatever the format."""

import json
import os
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from kya.commands import plan_campaign, starter_manifest
from kya.commands.connectors.logs import readers
from kya.commands.support.starters import starter_profile
from kya.ledger import Ledger
from tests.commands.operations.imports.made_logs import (
    BEFORE,
    NOW,
    imported,
    inspect,
    junit,
    verdict,
)
from tests.commands.operations.privacy.test_masking import OTHER_TOKEN, TOKEN
from tests.samples import AFTER_THE_LOGS

__all__ = ["imported"]


def stored():
    return {path: path.read_bytes() for path in Path(".kya").glob("[ao]*/**/*") if path.is_file()}


def test_a_folder_of_reports_is_one_run_and_one_original(kya, imported):
    names = [f"module-{number % 2}/TEST-{number:03}.xml" for number in range(300)]
    for number, name in enumerate(names):
        junit(f"reports/{name}", {f"t{number}": "pass" if number else "fail"}, f"s{number}")
    Path("reports/summary.txt").write_text("Tests run: 300")
    Path("reports/latest").symlink_to("module-1")
    Path("reports/module-0/loop").symlink_to("..")
    result = imported("reports")
    assert (result["counts"]["planned"], result["counts"]["fail"]) == (300, 1)
    with Ledger(".kya") as ledger, ledger.originals.open(result["original"]) as original:
        kept = tarfile.open(fileobj=original, mode="r|")  # noqa: SIM115
        contents = sorted(kept.extractfile(entry).read() for entry in kept)
    assert contents == sorted(Path("reports", name).read_bytes() for name in names)
    shutil.copytree("reports", "copy", symlinks=True)
    assert imported("copy")["status"] == "repeated"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: Path("reports/b.xml").write_text("<testsuite><testcase"), "b.xml"),
        (lambda: Path("reports/killed.eval").touch(), "killed.eval: it is empty"),
        (lambda: Path("reports/cut.json").write_text('{"version": 2, "sta'), "cut.json"),
        (lambda: Path("reports/run.eval").write_bytes(b"PK\3\4"), "run.eval"),
        (lambda: os.remove("reports/a.xml"), "holds none of"),  # noqa: PTH107
    ],
)
def test_a_folder_is_taken_whole_or_not_at_all(kya, imported, spoil, cause):
    junit("reports/a.xml", {"a": "pass"})
    spoil()
    head = kya("head").out
    assert cause in imported("reports", code=1)["error"]["message"]
    assert (kya("head").out, stored()) == (head, {})


@pytest.mark.parametrize(
    "flags",
    [("--agent-version", "2"), ("--agent-version", "1", "--task", " "), ("--attempt", "a-001")],
)
def test_a_refusal_writes_nothing(kya, imported, flags):
    log = junit("run.xml", {"a": "pass"})
    imported(log, "--agent-version", "1")
    before = kya("head").out, stored()
    imported(log, *flags, code=1)
    assert (kya("head").out, stored()) == before


def test_a_task_keeps_its_given_name_however_many_suites_ran(imported):
    junit("one/a.xml", {"a": "pass"}, "first")
    junit("two/a.xml", {"a": "pass"}, "first", hour=13)
    junit("two/b.xml", {"b": "pass"}, "second", hour=13)
    assert [imported(name, "--task", "unit")["task"] for name in ("one", "two")] == ["unit"] * 2
    assert imported(inspect("run"), "--task", "refunds")["checks"] == {"refunds:match": "pass"}


def test_a_plan_takes_a_task_name_and_asks_for_it(kya, imported):
    log = junit("run.xml", {"a": "pass"})
    words = "campaign", "plan", "--agent", "bot", "--like", log, "--task", "mine", *BEFORE, "--json"
    campaign = "--campaign", kya(*words).json["campaign"]
    assert "--task" in imported(log, *campaign, code=1)["error"]["message"]
    assert verdict(kya, imported(log, *campaign, "--task", "mine"))["reliable"]


def test_another_name_or_rate_hides_no_edit(imported):
    imported(junit("run.xml", {"a": "fail"}))
    edited = junit("run.xml", {"a": "pass"})
    assert imported(edited, "--task", "other", "--pass-rate", "0.5", code=2)["conflicts"]


def test_no_secret_or_home_folder_is_recorded(kya, imported):
    tests = {
        f"login[{TOKEN}]": "pass",
        f"login[{OTHER_TOKEN}]": "fail",
        f"{'x' * 90} {TOKEN}": "pass",
        "/home/ada/a.js": "pass",
        "/home/bob/a.js": "pass",
    }
    first = imported(junit("run.xml", tests, "/home/ada/project"))
    log = Path(inspect("run"))
    text = log.read_text().replace("mockllm/model", "https://app:hunter2@llm.example/v1")
    log.write_text(text.replace('"match"', f'"{TOKEN}"').replace("refund_guard", "/home/ada/t"))
    said = kya("import", log, "--agent", "bot", *NOW).out
    assert "masked" in said
    assert (first["counts"]["planned"], first["counts"]["fail"]) == (5, 1)
    kya("export", "--out", "all.jsonl")
    drafted = [path.read_text() for path in Path(".kya/agents").rglob("*.json")]
    public = "".join([Path("all.jsonl").read_text(), said, json.dumps(first), *drafted])
    for private in (TOKEN[:12], OTHER_TOKEN[:12], "hunter2", "home/ada", "home/bob"):
        assert private not in public
    again = imported(junit("next.xml", tests, "/home/eve/project", hour=13))
    assert (again["status"], again["task"]) == ("imported", first["task"])
    same = imported(junit("next.xml", tests, "/home/ada/project", hour=14))
    assert same["evaluatorDigest"] == first["evaluatorDigest"]


def test_a_bug_in_a_reader_is_reported_as_ours(imported, monkeypatch):
    broken = [replace(each, read=lambda *_: len(None)) for each in readers.READERS]
    monkeypatch.setattr(readers, "READERS", broken)
    monkeypatch.delenv("KYA_DEBUG")
    assert imported(junit("run.xml", {"a": "pass"}), code=1)["error"]["kind"] == "internal"


def test_the_api_can_reuse_a_manifest_as_the_command_does(kya):
    planned = kya("init", *BEFORE) and kya("campaign", "plan", "--agent", "bot", *BEFORE, "--json")
    terms = (
        [starter_manifest("bot", AFTER_THE_LOGS)],
        starter_profile("p", "1", {"c": "c"}),
        "0" * 64,
    )
    with Ledger(".kya", clock=lambda: AFTER_THE_LOGS) as ledger:
        reusing, exact = (plan_campaign(ledger, *terms, reuse_manifests=b) for b in (True, False))
    assert reusing.json["attempts"] == planned.json["attempts"] != exact.json["attempts"]


def test_two_runs_imported_at_one_time_are_two_campaigns(kya, imported):
    first, second = (imported(junit("run.xml", {"a": "pass"}, hour=hour)) for hour in (12, 13))
    assert first["campaign"] != second["campaign"]
    assert verdict(kya, second)["reliable"]


def test_a_renamed_task_keeps_its_rate_and_says_how_to_update_a_policy(imported):
    imported(junit("run.xml", {"a": "pass"}), "--task", "old", "--pass-rate", "0.5")
    renamed = junit("run.xml", {"a": "pass"}, hour=13), "--task", "new"
    result = imported(*renamed)
    assert result["passRate"] == "1/2"
    said = result["notes"][-1]
    assert "its task is new, not old" in said
    assert "kya policy accept" in said
