"""Every scorer and score is recorded, so that thresholds are the reader's."""

import json
from decimal import Decimal
from itertools import cycle
from pathlib import Path

import pytest

from kya.ledger import Ledger
from kya.projections.campaigns.accounts import Account, campaign_needs
from kya.projections.campaigns.task_results import task_results
from tests.commands.operations.imports.made_logs import imported, inspect, verdict
from tests.samples import SAMPLES

__all__ = ["imported"]


def scored(name, hour=16, **values):
    path = Path(inspect(name, hour=hour))
    log = json.loads(path.read_text())
    for scorer, given in values.items():
        for sample, value in zip(log["samples"], cycle(given)):
            sample["scores"][scorer] = {"value": value}
    path.write_text(json.dumps(log))
    return path


def recorded(result):
    with Ledger(".kya") as ledger:
        account = Account.of(ledger.view(campaign_needs(result["campaign"])), result["campaign"])
        attempt = account.attempt(result["attempt"])
        assert list(account.contradictions(attempt)) == []
        return {each.scorer: each for each in task_results(account, attempt)}


def distinct(results):
    return {(item.outcome, item.score) for item in results.items}


@pytest.mark.parametrize(
    ("flags", "checks"),
    [
        ("", {"match": "pass", "tone": "abstain"}),
        ("--scorer match", {"match": "pass"}),
        ("--scorer tone --pass-score 0.3", {"tone": "pass"}),
        ("--pass-score 0.5", {"match": "pass", "tone": "fail"}),
    ],
)
def test_the_flags_choose_only_what_the_receipts_judge(imported, flags, checks):
    result = imported(scored("run", tone=[0.1 + 0.2, 0.9]), *flags.split())
    assert {name.partition(":")[2]: got for name, got in result["checks"].items()} == checks
    found = recorded(result)
    assert distinct(found["match"]) == {("pass", 1)}
    scores = Decimal("0.30000000000000004"), Decimal("0.9")
    assert distinct(found["tone"]) == {("scored", score) for score in scores}
    assert found["tone"].threshold is None


def test_a_partial_answer_is_no_pass_and_keeps_its_value(imported):
    found = recorded(imported(scored("run", match=["C", "P"])))
    assert distinct(found["match"]) == {("pass", 1), ("fail", Decimal("0.5"))}


def test_a_score_without_a_threshold_neither_passes_nor_fails(kya, imported):
    result = imported(scored("run", tone=[0, 0.9]))
    assert result["checks"]["refund_guard:tone"] == "abstain"
    assert not verdict(kya, result)["reliable"]


def test_a_forgotten_flag_records_no_failure(kya, imported):
    values = {"tone": [0.6, 0.9, 0.1], "other": ["I"]}
    flags = "--scorer", "tone", "--pass-score", "0.5", "--pass-rate", "0.6"
    first = imported(scored("first", 14, **values), *flags)
    second = imported(scored("second", **values))
    assert second["evaluatorDigest"] == first["evaluatorDigest"]
    assert "--pass-rate 3/5 --scorer tone --pass-score 1/2" in " ".join(second["notes"])
    assert verdict(kya, second)["reliable"]


def test_a_new_scorer_is_judged_unless_others_were_chosen(imported):
    imported(scored("first", 14))
    assert len(imported(scored("second", other=["I"]))["checks"]) == 2


def test_an_edited_number_is_a_conflict_though_no_receipt_judges_it(imported):
    imported(scored("run", tone=[0.2]), "--scorer", "match")
    conflicts = imported(scored("run", tone=[0.8]), "--scorer", "match", code=2)["conflicts"]
    assert conflicts[0].endswith("0.2 became 0.8")


def test_a_skip_is_told_from_a_loss(imported):
    tests = '<testcase name="a"><skipped/></testcase><testcase name="b" status="aborted"/>'
    Path("run.xml").write_text(f"<testsuite>{tests}</testsuite>")
    [results] = recorded(imported("run.xml")).values()
    assert [item.outcome for item in results.items] == ["skipped", "missing"]


@pytest.mark.parametrize("log", ["inspect-mixed.eval", "junit-mixed.xml"])
def test_a_result_takes_at_most_20_bytes_beside_its_id(kya, imported, log):
    imported(SAMPLES / log)
    kya("export", "--out", "all.jsonl")
    lines = map(json.loads, Path("all.jsonl").read_text().splitlines())
    [table] = [
        each["record"]["payload"] for each in lines if "result-table" in str(each.get("header"))
    ]
    frame = ("schema", "campaign", "attemptId", "scorer", "checkId", "sizeIsOwnWord", "ids")
    columns = sum(len(table[name]) + 1 for name in table if name not in frame)
    assert columns / len(table["ids"]) + len('"",') <= 20
