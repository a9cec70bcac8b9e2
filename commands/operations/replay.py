"""An auditor's job: verify a ledger up to a head, and recompute its campaigns."""

from functools import cache, partial

from ...ledger.format.canonical import Json
from ...ledger.format.errors import NotInSliceError
from ...ledger.format.times import to_time
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import campaign_stream, document_stream
from ...ledger.records.campaign import PLAN, subjects_of
from ...ledger.records.policy import LEDGER_POLICY
from ...projections.answers.replay import (
    Replayed,
    judge_in,
    overturned,
    replay_campaign,
    replay_needs,
    replayed,
)
from ...projections.answers.replayed_verdicts import aged_at, as_of_its_run
from ...projections.campaigns.accounts import Account, require_plan
from ...projections.campaigns.announcements import Announcements
from ...projections.campaigns.attempts import Attempt
from ...projections.campaigns.summary import announced_in, summarize, summary_needs
from ...projections.evidence.documents import find_document, find_manifest
from ...projections.evidence.policy import Policy
from ...projections.evidence.results import Result, place, stamp
from ...projections.evidence.rules import NEWEST, Rules
from ...projections.evidence.subjects import Subject
from ...projections.verdict.question import Question
from ...projections.witnesses import witness_needs
from ..support.arguments import File, Time, as_digest
from ..support.numbered_rules import rules_at
from .replay_by_build import AuditedLedger
from .rereading import reread_campaign
from .verdicts import with_witnessed_proofs


def replay(
    ledger: Ledger,
    head: str,
    *,
    campaign: str | None = None,
    now: Time | None = None,
    rules: int | None = None,
    logs: bool = True,
) -> Replayed:
    """Audit the ledger, then judge every campaign at `head` under its own plan, as of that head.

    With `logs`, each imported log that is at hand is read again. A folder and its export give the
    same bytes if they hold the same logs. So does a campaign's slice, given `campaign`.
    """
    under = rules_at(head, rules)
    audited = ledger.audit(head=as_digest(head, "head"))
    view = audited.view
    at = to_time(now) if now else view.at
    if campaign:
        only = _alone(ledger, as_digest(campaign, "campaign"), view, at, under, logs)
        return replayed(view, [only], at, under, every_campaign=False)
    if audited.whole and under.reports_replays:
        campaigns = _by_build(ledger, view, at, under, logs)
    else:
        names = (plan.record_digest for plan in plans(ledger, view))
        campaigns = [_alone(ledger, name, view, at, under, logs) for name in names]
    return replayed(view, campaigns, at, under, every_campaign=audited.whole)


def objections_to(ledger: Ledger, earlier: Replayed, campaign: str | None) -> list[str]:
    """Say where the newest rules refuse what a replay under earlier rules found reliable."""
    if earlier.json["rules"] == NEWEST.number:
        return []
    newest = replay(ledger, earlier.head, campaign=campaign, now=earlier.json["at"], logs=False)
    return list(overturned(earlier, newest))


def _alone(
    ledger: Ledger, campaign: str, at_head: View, now: str, rules: Rules, logs: bool
) -> Json:
    view = _read(ledger, campaign, at_head, now, rules)
    account = Account.of(view, campaign)
    found = reread_campaign(ledger, account, read=logs) if rules.reports_replays else []
    return replay_campaign(account, judge_in(view, now), rules, found, Announcements(view).cover)


def _by_build(ledger: Ledger, at_head: View, now: str, rules: Rules, logs: bool) -> list[Json]:
    """Give what `_alone` would for each campaign, without reading every build for each."""
    whole, campaigns = AuditedLedger(ledger, at_head), {}
    builds_of = cache(partial(whole.builds_of, now=now))
    verdicts: dict[object, Json] = {}

    def judge(account: Account, question: Question) -> Json:
        key = question.subject.digest, question.policy.digest, question.evaluator
        if key in verdicts:
            return verdicts[key]
        if ran_at := aged_at(account.view, question, now):
            view = whole.extend(account.view, lambda _: [document_stream(question.policy.profile)])
            verdicts[key] = as_of_its_run(view, question, ran_at, now)
        else:
            builds = builds_of(question.subject.resolve(account.view)["agent"]["id"])
            verdicts[key] = builds.verdict(question, whole.extend, account.judged)
        return verdicts[key]

    def was_announced(account: Account, attempt: Attempt) -> bool:
        manifest = whole.has_announcements and find_manifest(account.view, attempt.subject)
        return bool(
            manifest and builds_of(manifest["agent"]["id"]).was_announced(attempt, whole.extend)
        )

    for account in whole.accounts():
        name = account.campaign.id
        if _witnessed_policy(account.view, name):  # its view has more than streams
            campaigns[name] = _alone(ledger, name, at_head, now, rules, logs)
        else:
            found = reread_campaign(ledger, account, read=logs)
            campaigns[name] = replay_campaign(
                account, partial(judge, account), rules, found, partial(was_announced, account)
            )
    return [campaigns[plan.record_digest] for plan in whole.plans]


def _read(ledger: Ledger, campaign: str, at_head: View, now: str, rules: Rules) -> View:
    """Read a campaign, and if its plan's policy demands witnesses, what they cosigned."""
    needs = replay_needs(campaign, rules, now)
    view = ledger.view(needs, head=at_head.head)
    if not (policy := _witnessed_policy(view, campaign)):
        return view
    view = ledger.view(lambda read: [*needs(read), *witness_needs(read)], head=view.head)
    plan = require_plan(view, campaign).payload
    for subject in subjects_of(plan):
        question = Question(Subject(subject), policy, rules=rules)
        view = with_witnessed_proofs(ledger, view, question, now)
    return view


def _witnessed_policy(view: View, campaign: str) -> Policy | None:
    plan = require_plan(view, campaign).payload
    document = find_document(view, plan["policyDigest"], LEDGER_POLICY)
    return policy if document and (policy := Policy(document)).witnesses else None


def campaign_summary(
    ledger: Ledger,
    campaign: str,
    *,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> Result:
    campaign = as_digest(campaign, "campaign")
    under = rules_at(head, rules)
    view = ledger.view(summary_needs(campaign), head=head, pin=pin)
    summary = summarize(Account.of(view, campaign), announced_in(view, under))
    return Result({**stamp("kya-ledger.campaign-summary/v1", view, under), **summary})


def list_campaigns(ledger: Ledger, *, head: str | None, pin: File | None) -> Result:
    view = ledger.view(head=head, pin=pin)
    campaigns = [
        {
            "campaign": plan.record_digest,
            "at": plan.at,
            "attempts": len(plan.payload["attempts"]),
            "name": plan.payload["name"],
        }
        for plan in plans(ledger, view)
    ]
    return Result({**place(view), "campaigns": campaigns})


def plans(ledger: Ledger, view: View) -> list[Event]:
    """Return the plans up to a head, oldest first. Of a slice, those that it was cut for."""
    found = [event for event in ledger.history(view) if event.type == PLAN]
    return [plan for plan in reversed(found) if ledger.is_whole or _is_in_slice(ledger, plan)]


def _is_in_slice(ledger: Ledger, plan: Event) -> bool:
    try:
        ledger.view(lambda _view: [campaign_stream(plan.record_digest)])
    except NotInSliceError:
        return False
    return True
