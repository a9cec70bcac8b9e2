"""A campaign replayed: its attempts, and each subject's verdict under the plan's own terms."""

from collections.abc import Iterator, Sequence

from ...ledger.canonical import Json
from ...ledger.errors import ForkError, RefusedError, UpgradeNeededError
from ...ledger.records.campaign import ENDING, ITEMS, PLAN, RETRY, START, subjects_of
from ...ledger.records.kya import KYA_POLICY
from ...ledger.records.policy import LEDGER_POLICY
from ...ledger.streams import campaign_stream
from ...ledger.views import Needs, View
from ..documents import documents_named_by, find_document
from ..policy import Policy
from ..results import Result, place, stamp
from ..runtime.catalog import catalog_needs
from ..verdict.currency import currency
from ..verdict.question import Question, Subject
from .accounts import Account, campaign_needs
from .summary import summarize

REPLAY_RESULT = "kya-ledger.replay-result/v1"
_OF_ATTEMPTS = (PLAN, START, ENDING, RETRY, ITEMS)


class Replayed(Result):
    """The campaigns at one head, each judged again under its own plan."""

    @property
    def campaigns(self) -> list[Json]:
        campaigns: list[Json] = self.json["campaigns"]
        return campaigns

    @property
    def complete(self) -> bool:
        """Whether every attempt ended by the rules and every verdict could be computed."""
        return bool(self.json["complete"])


def replay_needs(campaign_id: str) -> Needs:
    """Ask for the campaign, and for all that a verdict on any of its subjects could need."""
    stream, of_campaign = campaign_stream(campaign_id), campaign_needs(campaign_id)

    def needs(view: View) -> Iterator[str]:
        yield from of_campaign(view)
        for plan in view.events(stream, PLAN) if stream in view.streams else ():
            for subject in subjects_of(plan.claimed):
                yield from Subject(subject).needs(view)
            yield from documents_named_by(view.all_events())
            yield from catalog_needs(view)

    return needs


def replay_campaign(
    view: View, campaign_id: str, now: str, known: dict[object, list[Json]] | None = None
) -> Json:
    """`known` lets campaigns at one head and time share the verdicts that must be the same."""
    account = Account.of(view, campaign_id)
    document = find_document(view, account.plan["policyDigest"], KYA_POLICY, LEDGER_POLICY)
    policy = Policy(document) if document else None
    known = {} if known is None or (policy and policy.witnesses) else known
    if (grounds := _grounds(view, campaign_id, account.plan)) not in known:
        known[grounds] = [_judged(account, each, policy, now) for each in subjects_of(account.plan)]
    return {
        **summarize(account),
        "trustedKeys": policy.trusted_keys() if policy else [],
        "subjects": known[grounds],
    }


def replayed(view: View, campaigns: Sequence[Json], now: str, *, every_campaign: bool) -> Replayed:
    """`every_campaign` tells that `campaigns` is known to be all that the head holds."""
    complete = bool(campaigns) and all(
        campaign["closed"] and not any(subject["problem"] for subject in campaign["subjects"])
        for campaign in campaigns
    )
    return Replayed(
        {
            **stamp(REPLAY_RESULT, view),
            "at": now,
            "everyCampaign": every_campaign,
            "complete": complete,
            "campaigns": list(campaigns),
        }
    )


def _grounds(view: View, campaign_id: str, plan: Json) -> object:
    """A verdict reads attempts from the subject's stream, and only the rest from the campaign's."""
    own = campaign_stream(campaign_id)
    rest = tuple(event.seq for event in view.events(own) if event.type not in _OF_ATTEMPTS)
    terms = plan["policyDigest"], plan["evaluatorDigest"], *subjects_of(plan)
    return terms, rest, frozenset(view.streams.keys() - {own})


def _judged(account: Account, subject: str, policy: Policy | None, now: str) -> Json:
    """One campaign that cannot be judged must not hide the others, so its problem is listed."""
    if not policy:
        return {"subject": subject, "problem": "the ledger lacks the plan's policy"}
    question = Question(Subject(subject), policy, account.plan["evaluatorDigest"])
    try:
        verdict = currency(account.view, question, now).json
    except UpgradeNeededError:
        raise
    except (RefusedError, ForkError) as error:  # a fork here: its policy names another ledger
        return {"subject": subject, "problem": str(error)}
    shared = {"schema", "rules", "at", "trustedKeys", *place(account.view)}
    return {**{name: verdict[name] for name in verdict if name not in shared}, "problem": None}
