"""Real logs, through the command line."""

import json
import shutil

import pytest

from kya.commands.support.starters import starter_profile
from kya.ledger.format.times import DAY, later
from tests.samples import AFTER_THE_LOGS, SAMPLES

NAMES = ("planned", "pass", "fail", "error", "missing")


@pytest.fixture
def imported(kya):
    kya("init", "--now", AFTER_THE_LOGS)

    def run(file, *flags, code=0, now=AFTER_THE_LOGS):
        agent = () if "--campaign" in flags else ("--agent", "bot")
        return kya("import", SAMPLES / file, *agent, *flags, "--json", "--now", now, code=code).json

    return run


def verdict(kya, result, now=AFTER_THE_LOGS):
    asked = "--subject", result["subject"], "--policy", result["files"]["policy"], "--now", now
    return kya("currency", *asked, "--json", code=None).json


@pytest.mark.parametrize(
    ("words", "counts", "broke_off"),
    [
        ("inspect-mixed.eval", (9, 6, 2, 1, 0), False),
        ("inspect-mixed.json", (9, 6, 2, 1, 0), False),
        ("inspect-failed.json", (8, 1, 1, 2, 4), True),
        ("inspect-cancelled.eval", (8, 2, 1, 1, 4), True),
        ("inspect-killed.eval", (8, 2, 1, 0, 5), True),
        ("inspect-retry-1.eval", (3, 1, 1, 1, 0), True),
        ("inspect-retry-2.eval", (3, 2, 1, 0, 0), False),
        ("inspect-scores.json --scorer graded --pass-score 1", (6, 1, 3, 2, 0), False),
        ("inspect-scores.json --scorer graded --pass-score 0.5", (6, 2, 2, 2, 0), False),
        ("inspect-scores.json --scorer rubric.no_leak", (6, 5, 1, 0, 0), False),
        ("junit-mixed.xml", (13, 5, 4, 2, 2), False),
        ("junit-collection-error.xml", (1, 0, 0, 1, 0), True),
        ("promptfoo-mixed.json --provider echo", (10, 6, 4, 0, 0), False),
        ("promptfoo-mixed.json --provider local-agent", (10, 6, 2, 2, 0), False),
        ("promptfoo-mixed.jsonl --provider local-agent", (10, 6, 2, 2, 0), False),
    ],
)
def test_counts_are_over_the_plan_and_none_passes_by_default(
    kya, imported, words, counts, broke_off
):
    result = imported(*words.split())
    assert result["counts"] == dict(zip(NAMES, counts, strict=True))
    assert bool(result["brokeOff"]) == broke_off
    assert not verdict(kya, result)["reliable"]
    (campaign,) = kya("replay", result["head"], "--json").json["campaigns"]
    assert campaign["attempts"][0]["items"] == result["counts"]


@pytest.mark.parametrize(
    ("rate", "outcome"), [("2/3", "pass"), ("60%", "pass"), ("0.7", "error"), ("0.8", "fail")]
)
def test_a_rate_passes_if_reached_and_fails_only_if_out_of_reach(kya, imported, rate, outcome):
    result = imported("inspect-mixed.eval", "--pass-rate", rate)
    assert list(result["checks"].values()) == [outcome]
    assert verdict(kya, result)["reliable"] == (outcome == "pass")


def test_an_easier_rate_does_not_shed_the_failure(kya, imported):
    imported("inspect-mixed.eval")
    triggers = verdict(kya, imported("inspect-mixed.eval", "--pass-rate", "0.6"))["triggers"]
    assert [trigger["id"] for trigger in triggers] == ["adverse-history"]


@pytest.mark.parametrize(
    ("first", "second", "flags"),
    [
        ("inspect-mixed.eval", "inspect-mixed.eval", ()),
        ("inspect-mixed.eval", "inspect-mixed.json", ()),
        ("junit-mixed.xml", "junit-mixed.xml", ()),
        ("promptfoo-mixed.json", "promptfoo-mixed.jsonl", ("--provider", "echo")),
    ],
)
def test_the_same_run_again_changes_nothing(imported, tmp_path, first, second, flags):
    before = imported(first, *flags)
    again = imported(second, *flags, now=later(AFTER_THE_LOGS, 1))
    assert [log["status"] for log in again["logs"]] == ["repeated"]
    of_the_form = {name: again[name] for name in ("ranAt", "notes", "path", "logs")}
    assert again == {**before, "status": "repeated", "original": None, **of_the_form}
    assert len(list((tmp_path / ".kya/originals").glob("[0-9a-f]*"))) == 1


def test_a_retry_joins_its_campaign_and_copies_count_once(kya, imported):
    first, second = imported("inspect-retry-1.eval"), imported("inspect-retry-2.eval")
    assert (second["status"], second["campaign"]) == ("retried", first["campaign"])
    executions = kya("campaign", "summary", first["campaign"], "--json").json["executions"]
    assert [executions[name] for name in ("total", "pass", "fail", "error")] == [4, 2, 1, 1]


def test_an_edited_score_puts_every_attempt_that_holds_it_in_doubt(kya, imported):
    rate = "--pass-rate", "0.6"
    imported("inspect-retry-1.eval", *rate)
    honest = imported("inspect-retry-2.eval", *rate)
    edited = imported("inspect-edited.eval", *rate, code=2)
    assert edited["conflicts"] == ["2 (epoch 1): fail became pass"]
    assert "evidence-corrected" in [each["id"] for each in verdict(kya, honest)["triggers"]]
    assert imported("inspect-edited.eval", *rate, code=2)["head"] == edited["head"]


def test_a_logs_age_is_its_runs_and_not_its_imports(kya, imported, tmp_path):
    old = (SAMPLES / "inspect-mixed.json").read_text().replace("2026-12-25T", "2026-01-25T")
    (tmp_path / "old.json").write_text(old)
    result = imported(tmp_path / "old.json", "--pass-rate", "0.6")
    assert [each["id"] for each in verdict(kya, result)["triggers"]] == ["assessment-expired"]


def test_a_log_from_the_future_is_refused(imported):
    error = imported("inspect-mixed.eval", now=later(AFTER_THE_LOGS, -DAY), code=1)["error"]
    assert "ahead of the clock" in error["message"]


def test_an_undated_log_scores_only_once_it_is_dated(kya, imported):
    words = "promptfoo-mixed.jsonl", "--provider", "echo", "--pass-rate", "0.6"
    assert not verdict(kya, imported(*words))["reliable"]
    dated = imported(*words, "--ran-at", later(AFTER_THE_LOGS, -1000))
    assert verdict(kya, dated)["reliable"]


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("inspect-mixed.eval --scorer other", "no score other"),
        ("inspect-mixed.eval --pass-rate 0", "above 0"),
        ("inspect-mixed.eval --pass-rate 0,6", "like 0.6"),
        ("inspect-mixed.eval --ran-at 2026-12-25T20:00:00Z", "cannot change"),
        ("promptfoo-mixed.json", "--provider: echo, local-agent"),
        ("junit-mixed.xml --provider echo", "is for promptfoo"),
        ("junit-empty.xml", "no results"),
        ("absent.eval", "No such file"),
    ],
)
def test_what_needs_a_rule_is_asked_for(kya, imported, words, fault):
    head = kya("head").out
    assert fault in imported(*words.split(), code=1)["error"]["message"]
    assert kya("head").out == head


@pytest.mark.parametrize(
    "name", ["inspect-mixed.eval", "inspect-mixed.json", "junit-mixed.xml", "promptfoo-mixed.json"]
)
@pytest.mark.parametrize("share", [0, 0.5, 0.95])
def test_a_file_cut_short_is_refused(imported, tmp_path, name, share):
    whole = (SAMPLES / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(len(whole) * share)])
    flags = ("--provider", "echo") if "promptfoo" in name else ()
    assert imported(tmp_path / name, *flags, code=1)["error"]["kind"] == "refused"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_is_the_same_run(imported, tmp_path, encoding):
    imported("inspect-mixed.eval")
    text = (SAMPLES / "inspect-mixed.json").read_text()
    (tmp_path / "log.txt").write_text(text, encoding=encoding, newline="\r\n")
    assert imported(tmp_path / "log.txt")["status"] == "repeated"


def test_items_map_to_a_profiles_checks_and_none_is_dropped(imported, tmp_path):
    titles = {name: name for name in ("authority.no-delete", "rest")}
    (tmp_path / "profile.json").write_text(json.dumps(starter_profile("mine", "1", titles)))
    words = "junit-mixed.xml", "--profile", "profile.json"
    assert "belongs to no check" in imported(*words, code=1)["error"]["message"]
    result = imported(*words, "--map", "*=rest")
    assert (result["checks"].keys(), result["counts"]["planned"]) == (titles.keys(), 13)


def test_a_log_fills_a_plan_that_was_committed_before_its_run(kya, imported):
    before = "--now", "2026-12-25T10:00:00Z"
    shutil.rmtree(".kya")
    kya("init", *before)
    like = "--like", SAMPLES / "inspect-mixed.eval", "--pass-rate", "0.6"
    campaign = kya("campaign", "plan", "--agent", "bot", *like, *before, "--json").json["campaign"]
    kya("campaign", "start", campaign, *before)
    misfit = imported("inspect-killed.eval", "--campaign", campaign, code=1)
    assert "does not fit the plan" in misfit["error"]["message"]
    result = imported("inspect-mixed.json", "--campaign", campaign)
    assert not result["afterTheFact"]
    kya("policy", "set", result["files"]["policy"], "--require-planned-runs")
    assert verdict(kya, result)["reliable"]


def test_an_import_after_the_fact_is_no_planned_run(kya, imported):
    result = imported("inspect-mixed.eval", "--pass-rate", "0.6")
    kya("policy", "set", result["files"]["policy"], "--require-planned-runs")
    assert [each["id"] for each in verdict(kya, result)["triggers"]] == ["unplanned-run"]


def test_an_erased_log_leaves_no_trace_of_its_content(kya, imported, tmp_path):
    log = json.loads((SAMPLES / "inspect-mixed.json").read_text())
    log["samples"][0]["input"] = "Refund jane@example.org"
    (tmp_path / "log.json").write_text(json.dumps(log))
    result = imported(tmp_path / "log.json")

    def holders():
        files = [path for path in (tmp_path / ".kya").rglob("*") if path.is_file()]
        return [path.name for path in files if b"jane@example.org" in path.read_bytes()]

    assert holders() == [result["original"]]
    kya("erase", result["original"], "--reason", "request 7")
    assert holders() == []
    assert kya("audit", "--head", result["head"], "--json").json["verified"]
    (ending,) = kya("log", "--type", "attempt-end", "--json").json["events"]
    assert "erased at event" in kya("show", ending["seq"]).out
