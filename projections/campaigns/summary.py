"""A campaign's summary: every planned attempt stays in the denominator."""

from collections import Counter
from collections.abc import Callable
from itertools import chain

from ...ledger.format.canonical import Json
from ...ledger.log.events import Event
from ...ledger.log.views import Needs, View
from ..evidence.corrections import Corrections
from ..evidence.rules import Rules
from .accounts import Account, campaign_needs
from .announcements import Announcements, announcement_needs
from .attempts import Attempt
from .items import tally_outcomes
from .summary_forms import AttemptSummary, CampaignProgress, CitedEvent
from .tables import slots_in

WasAnnounced = Callable[[Attempt], bool]


def summary_needs(campaign_id: str) -> Needs:
    of_campaign = campaign_needs(campaign_id)
    return lambda view: [*of_campaign(view), *announcement_needs(view, campaign_id)]


def announced_in(view: View, rules: Rules) -> WasAnnounced:
    """The view holds `summary_needs`."""
    return Announcements(view).cover if rules.knows_announcements else _never


def is_late(account: Account, attempt: Attempt, was_announced: WasAnnounced) -> bool:
    """Whether the run began before the ledger had any word of it."""
    return account.campaign.is_after_the_fact(attempt) and not was_announced(attempt)


def _never(_attempt: Attempt) -> bool:
    return False


def summarize(account: Account, was_announced: WasAnnounced = _never) -> Json:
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
    progress: CampaignProgress = {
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
        "attempts": [_attempt(account, each, corrections, was_announced) for each in attempts],
        "executions": _executions(account),
        "conflicts": [{**_cite(entry.event), "problem": entry.problem} for entry in conflicts],
        "setAside": len(account.conflicts) - len(broken),
    }
    return {
        "campaign": campaign.id,
        "planSeq": campaign.plan.seq,
        "planner": campaign.plan.key_id,
        **{name: value for name, value in plan.items() if name not in ("schema", "attempts")},
        **progress,
    }


def _attempt(
    account: Account, attempt: Attempt, corrections: Corrections, was_announced: WasAnnounced
) -> AttemptSummary:
    ending, counts = attempt.ending, account.item_counts(attempt)
    listed = chain.from_iterable(account.listed_items(attempt).values())
    edits = (table.get("edited", "") for table in account.tables(attempt) if table["checkId"])
    records = [*filter(None, (attempt.start, ending)), *attempt.receipts, *account.chunks(attempt)]
    corrected = {entry.seq: entry for record in records for entry in corrections.of(record)}
    return {
        "id": attempt.id,
        "subject": attempt.subject,
        "state": attempt.state,
        "retryOf": attempt.retry_of,
        "assessor": attempt.start.key_id if attempt.start else None,
        "start": _cite(attempt.start) if attempt.start else None,
        "ending": _cite(ending) if ending else None,
        "reason": ending.payload["reason"] if ending else None,
        "afterTheFact": is_late(account, attempt, was_announced),
        "imported": attempt.imported,
        "runId": attempt.receipts[0].payload["runId"] if attempt.receipts else None,
        "sources": sorted({receipt.payload["source"] for receipt in attempt.receipts}),
        "checks": {
            entry.payload["checkId"]: entry.payload["outcome"] for entry in attempt.receipts
        },
        "items": tally_outcomes(counts) if counts else None,
        "editedItems": sum(item.get("edited", False) for item in listed)
        + "".join(edits).count("1"),
        "corrections": [
            {**_cite(entry), "reason": entry.payload["reason"]}
            for _, entry in sorted(corrected.items())
        ],
    }


def _executions(account: Account) -> dict[str, int]:
    """Count what really ran: a retried log copies finished samples, under their execution ids."""
    ended = [attempt for attempt in account.campaign.attempts.values() if attempt.ending]
    if len(ended) == 1 and _is_plain(account, ended[0]):
        found = account.item_counts(ended[0])
        return _execution_counts(found.total() - found["missing"], found, 0)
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
    return _execution_counts(len(outcomes), Counter(outcomes.values()), len(+earlier_errors))


def _is_plain(account: Account, attempt: Attempt) -> bool:
    """Whether each of its items is in one row of a table, and ran once."""
    tables = [table for table in account.tables(attempt) if table["checkId"]]
    if account.item_lists(attempt) or any("earlierErrors" in table for table in tables):
        return False
    slots: dict[str | None, set[object]] = {}
    for table in tables:
        slots.setdefault(table["checkId"], set()).update(slots_in(table))
    return sum(map(len, slots.values())) == sum(len(table["ids"]) for table in tables)


def _execution_counts(total: int, found: Counter[str], after_errors: int) -> dict[str, int]:
    return {
        "total": total,
        **{name: found[name] for name in ("pass", "fail", "abstain", "error")},
        "afterEarlierErrors": after_errors,
    }


def _cite(event: Event) -> CitedEvent:
    event.verify()
    return {"seq": event.seq, "at": event.at, "record": event.record_digest, "key": event.key_id}
