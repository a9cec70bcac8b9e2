"""An auditor's job: verify a ledger up to a head, and recompute its campaigns."""

from ...ledger.errors import NotInSliceError
from ...ledger.events import Event
from ...ledger.ledger import Ledger
from ...ledger.records.campaign import PLAN, subjects_of
from ...ledger.records.policy import LEDGER_POLICY
from ...ledger.streams import campaign_stream
from ...ledger.times import to_time
from ...ledger.views import View
from ...projections.campaigns.accounts import Account, campaign_needs, require_plan
from ...projections.campaigns.replay import Replayed, replay_campaign, replay_needs, replayed
from ...projections.campaigns.summary import summarize
from ...projections.documents import find_document
from ...projections.policy import Policy
from ...projections.results import Result, stamp
from ...projections.verdict.question import Question, Subject
from ...projections.witnesses import witness_needs
from ..arguments import File, Time, as_digest
from .verdicts import with_witnessed_proofs


def replay(
    ledger: Ledger, head: str, *, campaign: str | None = None, now: Time | None = None
) -> Replayed:
    """Audit the ledger, then judge every campaign at `head` under its own plan, as of that head.

    A folder and its export give the same bytes. So does a campaign's slice, given `campaign`.
    """
    audited = ledger.audit(head=as_digest(head, "head"))
    view = audited.view
    at = to_time(now) if now else view.at
    if campaign:
        chosen = [as_digest(campaign, "campaign")]
    else:
        chosen = [plan.record_digest for plan in plans(ledger, view)]
    campaigns = [replay_campaign(_read(ledger, entry, view, at), entry, at) for entry in chosen]
    return replayed(view, campaigns, at, every_campaign=audited.whole and not campaign)


def _read(ledger: Ledger, campaign: str, at_head: View, now: str) -> View:
    """Read a campaign, and if its plan's policy demands witnesses, what they cosigned."""
    needs = replay_needs(campaign)
    view = ledger.view(needs, head=at_head.head)
    plan = require_plan(view, campaign).payload
    document = find_document(view, plan["policyDigest"], LEDGER_POLICY)
    if not document or not (policy := Policy(document)).witnesses:
        return view
    view = ledger.view(lambda read: [*needs(read), *witness_needs(read)], head=view.head)
    for subject in subjects_of(plan):
        view = with_witnessed_proofs(ledger, view, Question(Subject(subject), policy), now)
    return view


def campaign_summary(
    ledger: Ledger, campaign: str, *, head: str | None = None, pin: File | None = None
) -> Result:
    campaign = as_digest(campaign, "campaign")
    view = ledger.view(campaign_needs(campaign), head=head, pin=pin)
    summary = summarize(Account.of(view, campaign))
    return Result({**stamp("kya-ledger.campaign-summary/v1", view), **summary})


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
