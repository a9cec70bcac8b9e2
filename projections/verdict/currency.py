"""Whether a build can be relied on, by one policy, at one head and time.

1. The question means one build. A bare name means the one that ran last (`Question.manifest`).
2. The ledger and the agent are the policy's, and all that trusted keys said can be read.
3. Every requirement of the policy is met: a task by the pooled rule (`pool.py`), and a KYA
   profile by the assessment of its newest run.
4. No trigger fires, apart from what the policy waives or tolerates (`triggers.TRIGGERS`).
5. If the policy demands witnesses, a yes also held at the head that they cosigned.
6. For a gate, the history is pinned.

Unknown is never a pass: a step that cannot be decided raises, or answers no.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...ledger.format.errors import RefusedError
from ...ledger.format.times import CLOCK_SKEW, later
from ...ledger.log.views import View
from ..evidence.subjects import Subject
from .answer import Verdict, verdict_of
from .case import Case
from .needs import verdict_needs
from .question import Question
from .requirements import RequirementResult, weigh_requirements
from .triggers import OF_THE_HEAD, TRIGGERS, UNWITNESSED, Trigger, raise_triggers


def decide(view: View, question: Question, now: str, *, live: bool = False) -> Verdict:
    """With `live`, `now` is the present, so a head from the future is stale too."""
    return decide_case(Case(view, question, now, live=live))  # 1


def decide_case(case: Case, *, with_remarks: bool = True) -> Verdict:
    case.require_policy_fits()  # 2
    requirements = weigh_requirements(case)  # 3
    raised = raise_triggers(case)  # 4
    if is_reliable(requirements, raised.fired) and (why := _why_too_new(case)):  # 5
        raised.fired.append(Trigger(UNWITNESSED, why))
    reliable = is_reliable(requirements, raised.fired)
    return verdict_of(case, reliable, requirements, raised, with_remarks=with_remarks)


def case_for_gate(view: View, question: Question, now: str) -> Case:
    question.subject.require_one_build(view, question.policy)  # 1
    return Case(view, question, now, live=True)


def decide_for_gate(case: Case) -> Verdict:
    """The strict form: a history that nothing pins could have been cut to look clean."""
    verdict = decide_case(case)
    return Verdict({**verdict.json, "reliable": verdict.reliable and case.view.pinned})  # 6


def is_reliable(requirements: Sequence[RequirementResult], triggers: Sequence[Trigger]) -> bool:
    return not triggers and all(each.status == "met" for each in requirements)


def present(view: View, clock: str) -> str:
    """Return the clock's time, or the head's where drift alone has put that ahead."""
    return view.at if clock < view.at <= later(clock, CLOCK_SKEW) else clock


def _why_too_new(case: Case) -> str | None:
    """What came after the witnessed head may spoil a verdict, but never make one."""
    earlier = case.vouching and case.vouching.witnessed_view
    if not earlier or earlier.lengths() == case.view.lengths(*earlier.streams):
        return None
    from ..witnesses.witnessed_view import streams_at_stake

    why = f"This rests on records after event {earlier.seal.seq}, the last that witnesses cosigned"
    exact = replace(case.question, subject=Subject.of_manifest(case.manifest))
    if not earlier.streams.keys() >= set(streams_at_stake(earlier, verdict_needs(exact, case.now))):
        return why
    try:
        then = Case(earlier, exact, case.now, live=False)
        then.require_policy_fits()
        kinds = [kind for kind in TRIGGERS if kind.id not in OF_THE_HEAD]
        held = is_reliable(weigh_requirements(then), raise_triggers(then, kinds).fired)
    except RefusedError:  # the subject or its profile was still unknown
        return why
    reports = [each.profile and each.profile.report for each in (then, case)]
    return None if held and reports[0] == reports[1] else why
