"""Imports are held to their stored logs: honest ones pass, and each kind of forgery is named."""

import io
import shutil
import tarfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from kya.commands import CampaignWriter, Run
from kya.commands.connectors.logs.readers import FoundLog
from kya.ledger import Ledger
from kya.projections.campaigns.items import rated_outcome, tally
from tests.commands.operations.imports.made_logs import (
    NOW,
    as_read_today,
    first_release_plan,
    imported,
    inspect,
    junit,
)
from tests.commands.operations.privacy.test_masking import TOKEN
from tests.frozen.rules_1 import first_release, frozen
from tests.samples import SAMPLES

__all__ = ["first_release", "imported"]

# The first release's own export of four logs that it misread.
MISREADS = SAMPLES / "first-release-misreads.jsonl"


def rejudged(kya, campaign, *flags, code=0):
    return kya("campaign", "rejudge", campaign, *flags, "--json", code=code).json


def only_log(kya, campaign, *flags, code=0):
    [log] = rejudged(kya, campaign, *flags, code=code)["logs"]
    return log


@pytest.mark.parametrize(
    "words",
    [
        "inspect-mixed.eval --pass-rate 0.6 --task renamed",
        "inspect-mixed.json --pass-score 0.5",
        "junit-mixed.xml",
    ],
)
def test_an_honest_import_is_replayed_from_its_export(kya, imported, words):
    name, *flags = words.split()
    result = imported(SAMPLES / name, *flags)
    kya("export", "--with-originals", "--out", "all.jsonl")
    found = rejudged(kya, result["campaign"], "--ledger", "all.jsonl")
    assert found["allReplayed"] and found["counts"]["replayed"] == len(result["checks"])
    assert found["logs"][0]["items"] == result["counts"]["planned"]


@pytest.mark.parametrize(
    "name",
    [
        "deepeval/latest-pytest.json",
        "deepeval/test_run_20261229_161957.json",
        "harbor/killed",
        "harbor/mixed",
        "lm-eval",
        "pydantic-evals/mixed.json",
        "pydantic-evals/unnamed.json",
    ],
)
def test_every_tools_log_is_read_again_without_its_name(kya, name):
    kya("init")
    for log in kya("import", SAMPLES / name, "--agent", "bot", "--json").json["logs"]:
        assert only_log(kya, log["campaign"], code=None)["differences"] == []
        assert rejudged(kya, log["campaign"])["allReplayed"]


@pytest.mark.parametrize(
    ("header", "flags"), [("id,score", ""), ("case,grade", "--column id=case --column score=grade")]
)
def test_a_table_is_read_again_by_its_columns(kya, imported, header, flags):
    Path("results.csv").write_text(f"{header}\na,0.5\nb,1\n")
    result = imported("results.csv", "--task", "t", *flags.split())
    assert only_log(kya, result["campaign"])["items"] == 2


def test_a_folder_with_masked_ids_and_a_given_time_is_replayed(kya, imported):
    for shard, name in enumerate([TOKEN, "/home/ada/x", "/home/bob/x"]):
        path = Path(junit(f"reports/{shard}/TEST.xml", {name: "pass", f"t{shard}": "fail"}))
        path.write_text(path.read_text().replace(":00Z", ":00"))
    result = imported("reports", "--ran-at", "2026-12-25T12:00:00Z")
    assert only_log(kya, result["campaign"])["items"] == 6


def test_each_provider_of_one_file_is_replayed(kya, imported):
    log = SAMPLES / "promptfoo" / "one-id-two-configs.json"
    flags = "--agent", "bot", "--json"
    choices = kya("import", log, *flags, code=1).out.split("--provider: ")[1].split(" (")[0]
    for number, provider in enumerate(choices.split(", ")):
        result = kya("import", log, *flags, "--agent-version", number, "--provider", provider).json
        assert only_log(kya, result["campaign"])["finding"] == "replayed"
    assert number == 1


def test_a_run_that_broke_off_and_its_retry_are_both_replayed(kya, imported):
    inspect("cut", series="s", until=1)
    inspect("whole", series="s", hour=17)
    campaign = imported("cut.json", "whole.json")["logs"][0]["campaign"]
    assert [log["finding"] for log in rejudged(kya, campaign)["logs"]] == ["replayed"] * 2


def with_items(change):
    def forge(run):
        results = [replace(each, items=change(list(each.items))) for each in run.results]
        return replace(run, results=results)

    return forge


def first(**members):
    return with_items(lambda items: [items[0]._replace(**members), *items[1:]])


FORGERIES = {
    "a made-up pass": (
        with_items(lambda items: [each._replace(outcome="pass") for each in items]),
        "signed as pass, and the log has fail",
    ),
    "a failure left out": (
        with_items(lambda items: [each for each in items if each.outcome != "fail"]),
        "not signed, and the log has fail",
    ),
    "a pass twice": (with_items(lambda items: [items[0], *items]), "has it only once"),
    "a made-up item": (first(id="new"), "the log has no such item"),
    "a score": (first(score=Decimal("0.97")), "score signed as 0.97"),
    "an edit": (first(edited=True), "edited signed as True"),
    "a later date": (lambda run: replace(run, ended_at="2026-12-25T18:30:00.000Z"), "its end"),
    "other questions": (lambda run: replace(run, questions="0" * 64), "the questions"),
    "another model": (lambda run: replace(run, model="better"), "the model"),
    "another run": (lambda run: replace(run, run="again"), "the run: signed as again"),
}


@pytest.mark.parametrize(("forge", "said"), FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_is_named(kya, imported, monkeypatch, forge, said):
    read = FoundLog.read
    with monkeypatch.context() as patch:
        patch.setattr(FoundLog, "read", lambda *a, **k: forge(read(*a, **k)))
        campaign = imported(SAMPLES / "inspect-mixed.json")["campaign"]
    text = kya("campaign", "rejudge", campaign, code=2).out
    assert "contradicted" in text and said in text


def dossier_of(kya, result, *flags, code=0):
    asked = "--subject", result["subject"], "--policy", result["files"]["policy"]
    return kya("dossier", *asked, "--out", "made", *NOW, *flags, code=code).out


def test_a_dossier_calls_it_replayed_and_a_copy_without_the_log_says_so(kya, imported):
    result = imported(junit("run.xml", {"a": "pass"}))
    assert "1 of 1 imported run(s) replayed" in dossier_of(kya, result)
    assert "Held to the logs" in Path("made/dossier.md").read_text()
    assert kya("dossier-verify", "--dossier", "made/dossier.json", "--json").json["replayMatched"]
    kya("export", "--out", "bare.jsonl")
    partly = kya(
        "dossier-verify",
        "--dossier",
        "made/dossier.json",
        "--ledger",
        "bare.jsonl",
        "--json",
        code=None,
    ).json
    assert "logs" in partly["notChecked"]
    shutil.rmtree("made")
    dossier_of(kya, result, "--without-logs")
    kya("dossier-verify", "--dossier", "made/dossier.json", "--ledger", "bare.jsonl")


def test_a_dossier_made_without_the_log_verifies_where_it_is_held(kya, imported):
    result = imported(junit("run.xml", {"a": "pass"}))
    kya("export", "--out", "bare.jsonl")
    assert "0 of 1 imported" in dossier_of(kya, result, "--ledger", "bare.jsonl")
    found = kya("dossier-verify", "--dossier", "made/dossier.json", "--json", code=None).json
    assert found["replayMatched"] and found["madeWithout"] == [result["original"]]


def test_a_made_up_pass_turns_the_dossier_red(kya, imported, monkeypatch):
    read, (forge, said) = FoundLog.read, FORGERIES["a made-up pass"]
    with monkeypatch.context() as patch:
        patch.setattr(FoundLog, "read", lambda *a, **k: forge(read(*a, **k)))
        result = imported(junit("run.xml", {"a": "fail"}))
    assert "contradicted" in dossier_of(kya, result, code=None)
    assert said in Path("made/dossier.md").read_text()


def test_a_break_cannot_be_hidden(kya, imported, monkeypatch):
    read = FoundLog.read
    with monkeypatch.context() as patch:
        patch.setattr(FoundLog, "read", lambda *a, **k: replace(read(*a, **k), broke_off=None))
        campaign = imported(inspect("cut", until=1))["campaign"]
    assert "says that it broke off" in kya("campaign", "rejudge", campaign, code=2).out


def archive_of(name):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        tar.addfile(tarfile.TarInfo(name))
    return content.getvalue()


@pytest.mark.parametrize(
    "content", [b"", b"no log", archive_of("../report.xml")], ids=["empty", "text", "archive"]
)
def test_an_original_that_is_no_log_contradicts(kya, imported, monkeypatch, content):
    monkeypatch.setattr(FoundLog, "original", lambda *_: io.BytesIO(content))
    campaign = imported(junit("run.xml", {"a": "pass"}))["campaign"]
    log = only_log(kya, campaign, code=2)
    assert log["finding"] == "contradicted"
    assert log == only_log(kya, campaign, code=2)  # it names no temporary file


def test_a_log_that_is_absent_or_erased_confirms_nothing(kya, imported):
    result = imported(junit("run.xml", {"a": "pass"}))
    kya("export", "--out", "bare.jsonl")
    absent = only_log(kya, result["campaign"], "--ledger", "bare.jsonl", code=2)
    assert (absent["finding"], absent["detail"]) == ("no-original", "its log is not here")
    kya("erase", result["original"], "--reason", "asked")
    assert "was erased at event" in only_log(kya, result["campaign"], code=2)["detail"]


def test_an_altered_log_is_tampering(kya, imported):
    result = imported(junit("run.xml", {"a": "fail"}))
    stored = Path(".kya/originals", result["original"])
    stored.write_bytes(stored.read_bytes().replace(b"<failure/>", b""))
    assert "was altered" in kya("campaign", "rejudge", result["campaign"], code=3).err


def test_a_plan_without_a_run_confirms_nothing(kya, imported):
    planned = kya("campaign", "plan", "--agent", "bot", "--like", inspect("like"), *NOW, "--json")
    assert rejudged(kya, planned.json["campaign"], code=2)["logs"] == []


def test_what_the_first_release_read_rightly_is_replayed(kya, first_release):
    campaigns = {each["campaign"] for each in frozen("imports")} - {None}
    assert len(campaigns) > 4
    for campaign in campaigns:
        assert rejudged(kya, campaign, "--ledger", "imports")["allReplayed"]


def test_what_it_misread_is_a_difference_between_readers(kya):
    campaigns = kya("campaign", "list", "--ledger", MISREADS, "--json").json["campaigns"]
    logs = [only_log(kya, each["campaign"], "--ledger", MISREADS, code=2) for each in campaigns]
    assert [log["finding"] for log in logs] == ["misread"] * 4
    assert logs[2]["differences"] == ["forgets: signed as pass, and the log has missing"]


@pytest.mark.parametrize(
    ("signed", "finding"),
    [
        ({"a": "fail", "b": "pass"}, "misread"),
        ({"a": "pass", "b": "pass"}, "contradicted"),
        ({"b": "pass"}, "contradicted"),
        ({"renamed": "fail", "b": "pass"}, "contradicted"),
    ],
)
def test_its_form_excuses_only_what_it_would_have_read(kya, imported, signed, finding):
    log = Path(junit("run.xml", {"a": "fail", "b": "pass"}))
    log.write_text(log.read_text().replace('name="b"', 'name="b" status="skipped"'))
    like, origin, _ = as_read_today(kya, log)
    items = [{"id": name, "epoch": 1, "outcome": signed[name]} for name in signed]
    campaign = first_release_plan(like, items)
    with Ledger(".kya", clock=lambda: origin["startedAt"]) as ledger:
        originals = [ledger.originals.put(log.read_bytes())]
        outcomes = {"tests": rated_outcome(tally(items), 1)}
        run = Run(outcomes, items={"tests": items}, imported=origin, originals=originals)
        writer = CampaignWriter(ledger, campaign)
        writer.finish(writer.start().attempt, run)
    assert only_log(kya, campaign, code=2)["finding"] == finding
    kya("replay", kya("head").out.strip(), code=2)
    [attempt] = kya("campaign", "summary", campaign, "--json", code=None).json["attempts"]
    kya("correct", attempt["ending"]["record"], "--reason", "misread", *NOW)
    kya("replay", kya("head").out.strip(), code=0 if finding == "misread" else 2)
