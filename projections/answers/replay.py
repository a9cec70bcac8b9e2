"""A campaign replayed: its attempts, and each subject's verdict under the plan's own terms."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...ledger.format.canonical import Json
from ...ledger.format.errors import ForkError, NotInSliceError, RefusedError, UpgradeNeededError
from ...ledger.log.events import Event
from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import campaign_stream, document_stream
from ...ledger.records.campaign import ENDING_V2, PLAN, Plan, subjects_of
from ...ledger.records.kya import KYA_POLICY
from ...ledger.records.policy import LEDGER_POLICY
from ..campaigns.accounts import Account, campaign_needs
from ..campaigns.attempts import Attempt
from ..campaigns.rereading import LOG_FINDINGS, RereadJson, stands_against
from ..campaigns.summary import summarize
from ..evidence.builds import build_name
from ..evidence.documents import documents_named_by, find_document, find_manifest
from ..evidence.policy import Policy
from ..evidence.results import Result, place, stamp
from ..evidence.rules import Rules
from ..evidence.subjects import Subject
from ..runtime.catalog import catalog_needs
from ..verdict.case import Case
from ..verdict.currency import decide
from ..verdict.needs import verdict_needs
from ..verdict.question import Question
from .replayed_verdicts import AgentBuilds, aged_at, as_of_its_run, extended, judged
from .second_opinion import objection, opinion_of

REPLAY_RESULT = "kya-ledger.replay-result/v1"

# Gives the JSON of a verdict.
Judge = Callable[[Question], Json]


class Replayed(Result):
    """The campaigns at one head, each judged again under its own plan."""

    @property
    def campaigns(self) -> list[Json]:
        campaigns: list[Json] = self.json["campaigns"]
        return campaigns

    @property
    def complete(self) -> bool:
        """Whether every attempt ended by the rules, every verdict was made, and no log differs."""
        return bool(self.json["complete"])


def replay_needs(campaign_id: str, rules: Rules, now: str | None = None) -> Needs:
    """Ask for the campaign, and for all that a verdict on any of its subjects could need."""
    stream, of_campaign = campaign_stream(campaign_id), campaign_needs(campaign_id)

    def needs(view: View) -> Iterator[str]:
        yield from of_campaign(view)
        for plan in view.events(stream, PLAN) if stream in view.streams else ():
            for subject in subjects_of(plan.claimed):
                yield from Subject(subject).needs(view)
            yield from documents_named_by(view.all_events())
            yield from catalog_needs(view)
            yield from results_needed(view, plan, rules, now)

    return needs


def results_needed(view: View, plan: Event, rules: Rules, now: str | None) -> Iterator[str]:
    """Yield what the verdicts under a plan's own policy read, once that policy has been read."""
    terms = plan.claimed
    if document_stream(terms["policyDigest"]) in view.streams and (
        policy := plan_policy(view, terms)
    ):
        for subject in subjects_of(terms):
            question = Question(Subject(subject), policy, terms["evaluatorDigest"], rules=rules)
            yield from verdict_needs(question, now)(view)


def plan_policy(view: View, plan: Plan) -> Policy | None:
    document = find_document(view, plan["policyDigest"], KYA_POLICY, LEDGER_POLICY)
    return Policy(document) if document else None


def replay_campaign(
    account: Account,
    judge: Judge,
    rules: Rules,
    logs: list[RereadJson],
    was_announced: Callable[[Attempt], bool],
) -> Json:
    """`logs` is what reading its stored logs again found."""
    policy = plan_policy(account.view, account.plan)
    subjects = [_judged(account, each, policy, judge, rules) for each in subjects_of(account.plan)]
    summary = summarize(account, was_announced) if rules.knows_announcements else summarize(account)
    result = {
        **summary,
        "trustedKeys": policy.trusted_keys() if policy else [],
        "subjects": subjects,
    }
    if not rules.reports_replays:
        return result
    task = account.evaluator.task if account.evaluator else None
    return {**result, "task": task, "logs": logs, "announced": _announced(account)}


def _announced(account: Account) -> dict[str, list[str]]:
    """For each attempt that only announced runs, the endings under which they are recorded."""
    endings = ((name, each.ending) for name, each in account.campaign.attempts.items())
    return {name: end.payload["runs"] for name, end in endings if end and end.type == ENDING_V2}


def judge_in(view: View, now: str) -> Judge:
    """Judge from a view that holds all of `replay_needs`."""

    def judge(question: Question) -> Json:
        if not question.rules.reports_replays:
            return decide(view, question, now).json
        if ran_at := aged_at(view, question, now):
            return as_of_its_run(view, question, ran_at, now)
        if question.policy.witnesses:  # what they vouched for is held to the whole view
            return judged(Case(view, question, now, live=False))
        builds = AgentBuilds.all_in(view, question.subject.resolve(view)["agent"]["id"], now)
        return builds.verdict(question, partial(extended, read=lambda _names: view.streams), {})

    return judge


def replayed(
    view: View, campaigns: Sequence[Json], now: str, rules: Rules, *, every_campaign: bool
) -> Replayed:
    """`every_campaign` tells that `campaigns` is known to be all that the head holds."""
    complete = bool(campaigns) and all(
        campaign["closed"] and not any(subject["problem"] for subject in campaign["subjects"])
        for campaign in campaigns
    )
    logs = [log for campaign in campaigns for log in campaign.get("logs", ())]
    found = Counter(log["finding"] for log in logs)
    return Replayed(
        {
            **stamp(REPLAY_RESULT, view, rules),
            "at": now,
            "everyCampaign": every_campaign,
            "complete": complete and not any(map(stands_against, logs)),
            **({"logs": {n: found[n] for n in LOG_FINDINGS}} if rules.reports_replays else {}),
            "campaigns": list(campaigns),
        }
    )


def overturned(earlier: Replayed, newest: Replayed) -> Iterator[str]:
    """Take two replays of the same campaigns, and yield a sentence for each yes that is a no."""
    for then, today in zip(earlier.campaigns, newest.campaigns, strict=True):
        for before, after in zip(then["subjects"], today["subjects"], strict=True):
            opinion = opinion_of(after, after["problem"])
            for sentence in objection(before.get("reliable", False), opinion):
                yield f"{then['name']}, subject {before['subject'][:12]}: {sentence}"


def _judged(
    account: Account, subject: str, policy: Policy | None, judge: Judge, rules: Rules
) -> Json:
    """One campaign that cannot be judged must not hide the others, so its problem is listed."""
    named: Json = {"subject": subject}
    if rules.reports_replays:
        manifest = find_manifest(account.view, subject)
        named["agent"] = manifest["agent"]["id"] if manifest else "unknown agent"
        named["build"] = build_name(manifest) if manifest else subject
    if not policy:
        return {**named, "problem": "the ledger lacks the plan's policy"}
    question = Question(Subject(subject), policy, account.plan["evaluatorDigest"], rules=rules)
    try:
        verdict = judge(question)
    except (UpgradeNeededError, NotInSliceError):
        raise
    except (RefusedError, ForkError) as error:  # a fork here: its policy names another ledger
        return {**named, "problem": str(error)}
    shared = {"schema", "rules", "at", "trustedKeys", *place(account.view)}
    own = {name: verdict[name] for name in verdict if name not in shared}
    # The verdict's subject may be another manifest of the build than the plan's.
    extra = {**named, "judgedSubject": verdict["subject"]} if rules.reports_replays else {}
    return {**own, **extra, "problem": None}
