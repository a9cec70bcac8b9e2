"""An auditor's job: verify a ledger up to a head, and recompute its campaigns."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby

from ...ledger.canonical import Json
from ...ledger.errors import NotInSliceError
from ...ledger.events import Event
from ...ledger.ledger import Ledger
from ...ledger.records.campaign import ENDING, PLAN, subjects_of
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

_CHUNKS_AT_ONCE = 256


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
        chosen = as_digest(campaign, "campaign")
        only = replay_campaign(_read(ledger, chosen, view, at), chosen, at)
        return replayed(view, [only], at, every_campaign=False)
    every = plans(ledger, view)
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for plan in every:
        alike[plan.claimed["policyDigest"], *subjects_of(plan.claimed)].append(plan.record_digest)
    known: dict[object, list[Json]] = {}
    judged = {
        name: replay_campaign(own, name, at, known)
        for names in alike.values()
        for name, own in _read_alike(ledger, names, view, at)
    }
    campaigns = [judged[plan.record_digest] for plan in every]
    return replayed(view, campaigns, at, every_campaign=audited.whole)


def _read_alike(
    ledger: Ledger, campaigns: list[str], at_head: View, now: str
) -> Iterator[tuple[str, View]]:
    """Yield what `_read` would for each campaign of the same subjects and policy.

    Their views differ in one stream, so the subjects' history is read once for many.
    """
    first, *rest = campaigns
    view = _read(ledger, first, at_head, now)
    yield first, view
    if _witnessed_policy(view, first):  # such a view has more than streams
        yield from ((name, _read(ledger, name, at_head, now)) for name in rest)
        return
    shared = [name for name in view.streams if name != campaign_stream(first)]
    for batch in _batches(rest, view.all_events(ENDING)):
        view = _read_streams(ledger, [*shared, *map(campaign_stream, batch)], at_head)
        for name in batch:
            own = {stream: view.streams[stream] for stream in (*shared, campaign_stream(name))}
            yield name, replace(view, streams=own)


def _batches(campaigns: list[str], endings: list[Event]) -> Iterator[list[str]]:
    """Item results are what fills memory, so a campaign with many shares a batch with few."""
    chunks: Counter[str] = Counter()
    for ending in endings:
        chunks[ending.claimed["campaign"]] += len(ending.claimed["items"])
    totals = zip(accumulate(1 + chunks[name] for name in campaigns), campaigns, strict=True)
    for _, batch in groupby(totals, lambda entry: entry[0] // _CHUNKS_AT_ONCE):
        yield [name for _, name in batch]


def _read_streams(ledger: Ledger, names: list[str], at_head: View) -> View:
    return ledger.view(lambda _view: names, head=at_head.head)


def _read(ledger: Ledger, campaign: str, at_head: View, now: str) -> View:
    """Read a campaign, and if its plan's policy demands witnesses, what they cosigned."""
    needs = replay_needs(campaign)
    view = ledger.view(needs, head=at_head.head)
    if not (policy := _witnessed_policy(view, campaign)):
        return view
    view = ledger.view(lambda read: [*needs(read), *witness_needs(read)], head=view.head)
    for subject in subjects_of(require_plan(view, campaign).payload):
        view = with_witnessed_proofs(ledger, view, Question(Subject(subject), policy), now)
    return view


def _witnessed_policy(view: View, campaign: str) -> Policy | None:
    plan = require_plan(view, campaign).payload
    document = find_document(view, plan["policyDigest"], LEDGER_POLICY)
    return policy if document and (policy := Policy(document)).witnesses else None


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
