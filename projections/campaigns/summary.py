"""A campaign's summary: every planned attempt stays in the denominator."""

from collections import Counter
from itertools import chain

from ...ledger.canonical import Json
from ...ledger.events import Event
from ..corrections import Corrections
from .accounts import Account
from .attempts import Attempt
from .items import tally


def summarize(account: Account) -> Json:
    """Records by keys that the plan does not name are counted in `setAside`, and nothing more."""
    campaign, plan = account.campaign, account.plan
    attempts = list(campaign.attempts.values())
    named = {campaign.plan.key_id, *plan["assessors"]}
    broken = [conflict for conflict in account.conflicts if conflict.event.key_id in named]
    conflicts = [*broken, *chain.from_iterable(map(account.contradictions, attempts))]
    states = Counter(attempt.state for attempt in attempts)
    retried = sum(attempt.retry is not None for attempt in attempts)
    unaccounted = states["planned"] + states["started"]
    corrections = Corrections(account.view)
    return {
        "campaign": campaign.id,
        "planSeq": campaign.plan.seq,
        "planner": campaign.plan.key_id,
        **{name: plan[name] for name in plan if name not in ("schema", "attempts")},
        "counts": {
            "planned": len(attempts),
            "completed": states["completed"],
            "errored": states["errored"],
            "abandoned": states["abandoned"],
            "unaccounted": unaccounted,
            "retried": retried,
        },
        "closed": not unaccounted and not conflicts,
        "allCompleted": states["completed"] == len(attempts) - retried and not conflicts,
        "attempts": [_attempt(account, attempt, corrections) for attempt in attempts],
        "executions": _executions(account),
        "conflicts": [{**_cite(entry.event), "problem": entry.problem} for entry in conflicts],
        "setAside": len(account.conflicts) - len(broken),
    }


def _attempt(account: Account, attempt: Attempt, corrections: Corrections) -> Json:
    ending, items = attempt.ending, list(chain.from_iterable(account.items(attempt).values()))
    records = [*filter(None, (attempt.start, ending)), *attempt.receipts, *account.chunks(attempt)]
    corrected = {entry.seq: entry for record in records for entry in corrections.of(record)}
    return {
        "id": attempt.id,
        "subject": attempt.subject,
        "state": attempt.state,
        "retryOf": attempt.retry_of,
        "assessor": attempt.start and attempt.start.key_id,
        "start": attempt.start and _cite(attempt.start),
        "ending": ending and _cite(ending),
        "reason": ending and ending.payload["reason"],
        "afterTheFact": account.campaign.is_after_the_fact(attempt),
        "imported": attempt.imported,
        "runId": attempt.receipts[0].payload["runId"] if attempt.receipts else None,
        "sources": sorted({receipt.payload["source"] for receipt in attempt.receipts}),
        "checks": {
            entry.payload["checkId"]: entry.payload["outcome"] for entry in attempt.receipts
        },
        "items": tally(items) if items else None,
        "editedItems": sum(item.get("edited", False) for item in items),
        "corrections": [
            {**_cite(entry), "reason": entry.payload["reason"]}
            for _, entry in sorted(corrected.items())
        ],
    }


def _executions(account: Account) -> Json:
    """Count what really ran: a retried log copies finished samples, under their execution ids."""
    outcomes: dict[tuple[str, ...], str] = {}
    earlier_errors: Counter[tuple[str, ...]] = Counter()
    for attempt in account.campaign.attempts.values():
        for check, items in account.items(attempt).items():
            for item in items:
                if item["outcome"] != "missing":
                    execution = item.get("execution", attempt.id)
                    key = (attempt.subject, check, item["id"], str(item["epoch"]), execution)
                    outcomes.setdefault(key, item["outcome"])
                    earlier_errors[key] = item.get("earlierErrors", 0)
    found = Counter(outcomes.values())
    return {
        "total": len(outcomes),
        **{name: found[name] for name in ("pass", "fail", "abstain", "error")},
        "afterEarlierErrors": len(+earlier_errors),
    }


def _cite(event: Event) -> Json:
    event.verify()
    return {"seq": event.seq, "at": event.at, "record": event.record_digest, "key": event.key_id}
