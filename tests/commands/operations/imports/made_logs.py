"""Small logs to import, and a ledger's records as the first release wrote them."""

import json
from pathlib import Path

import pytest

from kya.commands import CampaignWriter, Run, plan_campaign, starter_manifest
from kya.commands.connectors.logs.finding import find_log
from kya.commands.support.starters import starter_profile
from kya.ledger import Ledger, digest
from kya.ledger.records.campaign import PASS_RATE_EVALUATOR
from kya.projections.campaigns.items import population_digest, rated_outcome, tally
from kya.projections.campaigns.tables import items_in
from tests.samples import AFTER_THE_LOGS, SAMPLES

NOW = "--now", AFTER_THE_LOGS
BEFORE = "--now", "2026-12-25T10:00:00Z"
_MARKS = {"pass": "", "fail": "<failure/>", "error": "<error/>"}


def junit(path, tests, suite="unit", hour=12):
    """`tests` holds each outcome by the test's name."""
    cases = "".join(f'<testcase name="{name}">{_MARKS[tests[name]]}</testcase>' for name in tests)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    stamp = f"2026-12-25T{hour}:00:00Z"
    Path(path).write_text(f'<testsuite name="{suite}" timestamp="{stamp}">{cases}</testsuite>')
    return path


def inspect(name, *, asks="hard", series=None, until=None, hour=16):
    """A run in which every sample passes. It breaks off after `until` samples of one question."""
    log = json.loads((SAMPLES / "inspect-mixed.json").read_text().replace("T16:", f"T{hour}:"))
    log["eval"] |= {"eval_id": name, "task_id": series or name}
    for sample in log["samples"]:
        sample.pop("error", None)
        sample["input"] = f"{asks} question {sample['id']}"
        sample["scores"] = {"match": {"value": "C"}}
        sample["uuid"] = digest([series or name, sample["id"], sample["epoch"]])[:22]
    log["reductions"] = None
    if until:
        log["samples"] = [each for each in log["samples"] if each["id"] == "over-limit"][:until]
        log |= {"status": "cancelled", "results": None}
    Path(f"{name}.json").write_text(json.dumps(log))
    return f"{name}.json"


def verdict(kya, result, policy=None):
    asked = "--subject", result["subject"], "--policy", policy or result["files"]["policy"]
    return kya("currency", *asked, *NOW, "--json", code=None).json


def triggers(kya, result, policy=None):
    return [trigger["id"] for trigger in verdict(kya, result, policy)["triggers"]]


def first_release_plan(like, items, model="unspecified"):
    """Plan one attempt under a /v1 evaluator. `like` is today's evaluator for the same log."""
    [check] = like["checks"]
    checks = [{**check, "planned": len(items), "itemsDigest": population_digest(items)}]
    named = {name: like[name] for name in ("format", "task", "taskDigest", "passRate")}
    evaluator = {"schema": PASS_RATE_EVALUATOR, **named, "checks": checks}
    title = f"For all of {len(items)} items, {check['rule']}"
    profile = starter_profile(like["task"], digest(evaluator)[:32], {check["id"]: title})
    manifest = starter_manifest("bot", BEFORE[1], model=model, harness=like["format"])
    with Ledger(".kya", clock=lambda: "2026-12-25T10:00:00.000Z") as ledger:
        return plan_campaign(ledger, [manifest], profile, evaluator).campaign


def as_read_today(kya, log, *flags):
    """Return a log's evaluator, the origin that its ending names, and its items."""
    kya("init", "scratch", *BEFORE)
    kya("import", log, "--agent", "bot", *flags, "--ledger", "scratch", *NOW)
    with Ledger("scratch") as ledger:
        found = {event.type: event.payload for event in ledger.history(ledger.view())}
    [evaluator] = [found[kind] for kind in found if "evaluator" in kind]
    origin = found["kya-ledger.attempt-end/v1"]["imported"]
    items = [item.reported(None) for item in items_in(found["kya-ledger.result-table/v1"])]
    executions = executions_in(log)
    for item in (item for item in items if "execution" in item):
        item["execution"] = executions[item["id"], item["epoch"]]
    return evaluator, origin, items


def executions_in(log):
    """The first release recorded each whole, and a table holds only its mark."""
    [results] = find_log(Path(log)).read().results
    return {(item.id, item.epoch): item.execution for item in results.items}


def first_release_import(like, origin, items, model="unspecified"):
    campaign, check = first_release_plan(like, items, model), like["checks"][0]["id"]
    run = Run({check: rated_outcome(tally(items), 1)}, items={check: items}, imported=origin)
    with Ledger(".kya", clock=lambda: "2026-12-25T19:00:00.000Z") as ledger:
        writer = CampaignWriter(ledger, campaign)
        writer.finish(writer.start().attempt, run)
    return campaign


@pytest.fixture
def imported(kya):
    kya("init", *BEFORE)

    def run(log, *flags, code=0):
        agent = () if "--campaign" in flags else ("--agent", "bot")
        return kya("import", log, *agent, *flags, *NOW, "--json", code=code).json

    return run
