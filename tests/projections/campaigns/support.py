"""Logged runs that need no file, recorded as this release does it or as the first one did."""

from decimal import Decimal
from io import BytesIO
from pathlib import Path

from kya import commands
from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.operations.imports.batches import ReadLog, record_logs
from kya.commands.operations.imports.choices import ImportChoices
from kya.commands.operations.imports.log_documents import manifest_for, profile_for
from kya.ledger.format.times import HOUR, SECOND, later
from kya.ledger.records.campaign import PASS_RATE_EVALUATOR
from kya.projections.campaigns.accounts import Account, campaign_needs
from kya.projections.campaigns.evaluators import PassRateEvaluator
from kya.projections.campaigns.items import ItemResult
from kya.projections.campaigns.logged_runs import LoggedRun, ScorerItems
from tests.ledger.support import NOW, hashed, key

BEGAN = later(NOW, -HOUR)
BROKEN = {"broke_off": "it was cancelled"}
_MARKS = {
    "C": {"outcome": "pass", "score": Decimal(1)},
    "I": {"outcome": "fail", "score": Decimal(0)},
    "c": {"outcome": "pass", "score": Decimal(1), "edited": True},
    "i": {"outcome": "fail", "score": Decimal(0), "edited": True},
    "5": {"outcome": "scored", "score": Decimal("0.5")},
    "P": {"outcome": "pass", "score": Decimal("0.9")},
    "!": {"outcome": "error"},
    "-": {"outcome": "skipped"},
    "_": {"outcome": "missing", "execution": None},
}


def scored(marks="CC", scorer="match", *, ids="i{}", executions="x{}"):
    items = [
        ItemResult(ids.format(n), **{"execution": executions.format(n) or None, **_MARKS[mark]})
        for n, mark in enumerate(marks)
    ]
    return ScorerItems(scorer, scorer, f"{scorer} is C or true", items)


def logged(marks="CC", *, at=BEGAN, ids="i{}", executions="x{}", **members):
    usual = {"format": "inspect", "run": "run", "series": "series", "former_run": None}
    usual |= {"task": "refunds", "logged_task": "refunds", "task_digest": hashed("task")}
    usual |= {"results": [scored(marks, ids=ids, executions=executions)]}
    usual |= {"started_at": at, "ended_at": at and later(at, SECOND), "zone_unknown": False}
    usual |= {"questions": hashed("questions"), "size_is_own_word": False, "broke_off": None}
    usual |= {"model": "model", "harness_version": "1", "config": {}, "labels": {}, "notes": []}
    return LoggedRun(**usual | members)


def record(world, run, by="assessor", *, folder=None, **choices):
    log = ReadLog(run, Path("log"), lambda: BytesIO(run.run.encode()), folder)
    chosen = ImportChoices(**{"agent": "bot", "version": "1", **choices})
    return record_logs(world.ledger, [log], chosen, key(by)).taken[0].recorded


def as_v1(evaluator):
    members = {name: value for name, value in evaluator.document.items() if name != "questions"}
    return PassRateEvaluator({**members, "schema": PASS_RATE_EVALUATOR})


def plan_for(world, run, evaluator=None, **options):
    evaluator = evaluator or PassRateEvaluator.of(run, 1)
    terms = [manifest_for(run, "bot", "1", BEGAN)], profile_for(evaluator), evaluator.document
    return commands.plan_campaign(world.ledger, *terms, key=key("assessor"), **options).campaign


def origin_of(run):
    return {"format": run.format, "run": run.run, "series": run.series, "startedAt": run.started_at}


def record_in_lists(world, run, kind=as_v1, *, is_late=False, claiming=()):
    evaluator = kind(PassRateEvaluator.of(run, 1))
    campaign = plan_for(world, run, evaluator)
    if is_late:
        world.append({**world.latest("plan").payload, "afterTheFact": True})
        campaign = world.latest("plan").record_digest
    writer, outcomes, items = world.writer(campaign), {}, {}
    for name, check in run.checks.items():
        is_whole = not run.broke_off
        outcomes[name] = evaluator.outcome(name, check.population, check.counts, completed=is_whole)
        items[name] = [each.reported(None) for each in check.items]
    signer = records_for(writer.account(), writer.start().attempt, key("assessor"))
    found = Run(outcomes | dict(claiming), items=items, imported=origin_of(run))
    status = "errored" if run.broke_off else "completed"
    world.ledger.append(signer.ending(status, run.broke_off, found, run.ended_at))
    return campaign


def account_of(world, campaign):
    return Account.of(world.ledger.view(campaign_needs(campaign)), campaign)
