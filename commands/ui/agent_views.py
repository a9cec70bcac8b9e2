"""Read no more of an agent's builds than a page shows or depends on."""

from collections.abc import Iterator
from functools import partial

from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import subject_stream
from ...projections.answers.agents.at_stake import subjects_at_runtime, subjects_in_order
from ...projections.answers.agents.choosing import NamedPolicy, policies_by_name
from ...projections.answers.agents.judging import AgentJudgements, Judge
from ...projections.answers.agents.recent_builds import BuildOrder, Stretch
from ...projections.evidence.outline import Outline
from ...projections.evidence.policy import Policy
from ...projections.evidence.subjects import Subject
from ...projections.verdict.case import Case
from ..operations.dossiers import if_held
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


def with_whole_builds(reading: Reading, agent: str, needs: Needs) -> View:
    """Of the agent, read only the builds of the subjects that `needs` names."""

    def choose(outline: Outline, view: View, _agent: str) -> set[str]:
        named = (each for each in outline.subjects if subject_stream(each) in view.streams)
        return outline.with_their_builds(named)

    return reading.narrowed(agent, needs, choose)


def builds_around(
    reading: Reading, agent: str, policy: Policy, subject: str, *, skipped: int, shown: int
) -> tuple[BuildOrder, Stretch | None]:
    """Return the `shown` builds before the `skipped` last ones, unless a slice lacks their results.

    The order holds those, and the builds from the one before `subject` on.
    """

    def choose(outline: Outline, view: View, _agent: str) -> set[str]:
        named = subjects_in_order(outline, view, agent, policy, subject, skipped + shown + 1)
        return outline.with_their_builds(named)

    def places_in(order: BuildOrder) -> range:
        end = max(0, len(order.builds) - skipped)
        return range(max(0, end - shown), end)

    def needs(view: View) -> Iterator[str]:
        yield from (wanted := set(of_agent(view)))
        if wanted <= view.streams.keys():
            yield from (order := BuildOrder(view, agent, policy)).needs(view, places_in(order))

    of_agent = Subject(agent=agent).needs
    if not (view := if_held(partial(reading.narrowed, agent, choose=choose), needs)):
        return BuildOrder(reading.view(of_agent), agent, policy), None
    order = BuildOrder(view, agent, policy)
    return order, order.stretch(view, places_in(order))
