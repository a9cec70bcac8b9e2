"""Read no more of an agent's builds than a page shows or depends on."""

from functools import partial

from ...ledger.log.views import View
from ...projections.answers.agents.at_stake import subjects_at_runtime, subjects_in_order
from ...projections.answers.agents.choosing import NamedPolicy, policies_by_name
from ...projections.answers.agents.judging import AgentJudgements, Judge
from ...projections.answers.agents.recent_builds import BuildOrder
from ...projections.evidence.outline import Outline
from ...projections.evidence.policy import Policy
from ...projections.evidence.subjects import Subject
from ...projections.verdict.case import Case
from ..support.verdict_outlines import VerdictOutline
from .reading import Reading


def judged_in(reading: Reading, judge: Judge) -> tuple[View, AgentJudgements]:
    now, policies = reading.now, policies_by_name(judge.agent, judge.policies) or []
    outlines: dict[NamedPolicy, VerdictOutline] = {}

    def choose(outline: Outline, view: View, agent: str) -> set[str]:
        chosen = set[str]()
        for by in policies:
            if by not in outlines or outlines[by].head != view.head:
                question = judge.question(by)
                outlines[by] = VerdictOutline(reading.ledger, outline, view, agent, question)
            chosen |= outlines[by].subjects_at_stake(view, now)
            chosen |= outline.with_their_builds(subjects_at_runtime(outline, by.policy))
        return chosen

    needs = partial(judge.needs, now=now)
    if policies and not any(each.policy.witnesses for each in policies):
        view = reading.narrowed(judge.agent, needs, choose)
    else:
        view = reading.view(needs)
    judged = judge.judgements(view, now, reading.verdict)
    for each in judged.each if view.unread else ():
        if each.by and each.verdict is not None:
            outlines[each.by].save(Case(view, judge.question(each.by), now, live=reading.is_live))
    return view, judged


def order_in(reading: Reading, agent: str, policy: Policy, subject: str, last: int) -> BuildOrder:
    """Return an order that holds the `last` builds, and those from the one before `subject` on."""

    def choose(outline: Outline, view: View, _agent: str) -> set[str]:
        named = subjects_in_order(outline, view, agent, policy, subject, last)
        return outline.with_their_builds(named)

    return BuildOrder(reading.narrowed(agent, Subject(agent=agent).needs, choose), agent, policy)
