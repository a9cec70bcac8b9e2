"""How a build stands against each requirement of a policy: a KYA profile, or a task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..campaigns.evaluators import PassRateEvaluator
from ..campaigns.pass_rate import pass_rate
from .case import Case
from .counting import PooledRun
from .forms import IntervalJson, OtherQuestionsJson, PoolJson, RequirementJson, RunJson, Status
from .other_checks import OtherChecks
from .pool import Pool
from .pooling import evidence_for
from .profile import ProfileCheck

_MAX_LISTED = 20


@dataclass(frozen=True, kw_only=True)
class RequirementResult:
    """`counted` and `shown` pair an item's id with its outcome.

    `shown` is what counted or, where results are lacking, what lacks them: it may be why.
    """

    task: str
    scorer: str | None = None
    status: Status
    counted: Sequence[tuple[str, str]]
    shown: Sequence[tuple[str, str]]
    runs: int
    pass_rate: str | None
    min_score: int | None = None
    size_is_own_word: bool
    met_until: str | None
    other_checks: OtherChecks | None = None
    pool: Pool | None = None

    def to_json(self) -> RequirementJson:
        passed = sum(outcome in ("pass", "unknown") for _, outcome in self.counted)
        missed = Counter(each for each in self.shown if each[1] not in ("pass", "unknown"))
        listed = sorted(missed, key=lambda each: (-missed[each], each))[:_MAX_LISTED]
        return {
            "task": self.task,
            "scorer": self.scorer,
            "status": self.status,
            "passed": passed,
            "counted": len(self.counted),
            "runs": self.runs,
            "interval": self._interval(passed),
            "passRate": self.pass_rate,
            "minScore": self.min_score,
            "notPassed": [{"id": name, "outcome": outcome} for name, outcome in listed],
            "itemsNotPassed": len(missed),
            "sizeIsOwnWord": self.size_is_own_word,
            "otherChecks": self.other_checks.to_json() if self.other_checks else None,
            "pool": _pool_json(self.pool) if self.pool else None,
        }

    def _interval(self, passed: int) -> IntervalJson | None:
        if not (per_item := list(Counter(name for name, _ in self.counted).values())):
            return None
        interval: IntervalJson = pass_rate(passed, per_item)["ci95"]
        return interval


def weigh_requirements(case: Case) -> list[RequirementResult]:
    of_profile = [_of_profile(case, case.profile)] if case.profile else []
    return [*map(_of_task, case.pools), *of_profile]


def _of_task(pool: Pool) -> RequirementResult:
    requirement, (status, cause) = pool.requirement, pool.outcome
    counted = [(one.item.id, one.grade) for each in pool.counted for one in each.graded]
    newest = [(one.item.id, one.grade) for each in pool.runs[-1:] for one in each.weighed.graded]
    shown = newest if cause == "no-whole-run" else counted
    only_scorer = pool.scorers[0] if len(pool.scorers) == 1 else None
    return RequirementResult(
        task=requirement.task,
        scorer=requirement.scorer or only_scorer or None,
        status=status,
        counted=counted,
        shown=pool.parts.unfinished if cause == "unfinished" else shown,
        runs=len(pool.counted),
        pass_rate=str(requirement.pass_rate),
        size_is_own_word=any(each.run.results.size_is_own_word for each in pool.counted),
        met_until=pool.met_until() if status == "met" else None,
        pool=pool,
    )


def _of_profile(case: Case, profile: ProfileCheck) -> RequirementResult:
    """The newest run meets a profile if it qualifies."""
    latest, planned = profile.latest, case.selected_attempt
    ran = bool(latest.selected) and latest.context.subject in case.build
    status: Status = "unmet" if ran and latest is profile.today else "absent"
    is_met = ran and profile.is_qualified
    ending = planned.attempt.ending if planned else None
    results = [run.results for run in case.runs if run.event is ending]
    outcomes = [(item.id, str(item.outcome)) for each in results for item in each.items]
    if ran and not outcomes:
        outcomes = [(check["id"], _of_check(check["status"])) for check in latest.report["checks"]]
    rated = PassRateEvaluator.find(case.view, latest.context.evaluator) if ran else None
    return RequirementResult(
        task=profile.profile["id"],
        status="met" if is_met else status,
        counted=outcomes,
        shown=outcomes,
        runs=int(ran),
        pass_rate=str(rated.pass_rate) if rated else None,
        min_score=case.policy.kya["minScore"],
        size_is_own_word=any(each.size_is_own_word for each in results),
        met_until=profile.report["validUntil"] if is_met else None,
        other_checks=OtherChecks.of(case, profile),
    )


def _of_check(status: str) -> str:
    return "missing" if status == "unknown" else status


def _pool_json(pool: Pool) -> PoolJson:
    requirement, (status, cause) = pool.requirement, pool.outcome
    score, confidence = requirement.pass_score, requirement.confidence
    fall = pool.collapse if cause == "collapse" else None
    is_weighed = confidence and pool.counted
    whole = [each.run for each in pool.counted if each.weighed.is_whole]
    found: PoolJson = {
        "cause": cause,
        "passScore": None if score is None else str(score),
        "confidence": None if confidence is None else str(confidence),
        "minItems": requirement.min_items,
        "total": {"items": pool.parts.items_done, "required": requirement.total_items}
        if requirement.total_items > 1
        else None,
        "by": requirement.by,
        "maxAgeSeconds": requirement.max_age // 1000,
        "scorers": pool.scorers,
        "sources": sorted({receipt.payload["source"] for run in whole for receipt in run.receipts}),
        "mustPassFailed": pool.must_pass_failures[:_MAX_LISTED],
        "collapse": {"passed": fall.passed, "counted": fall.counted, "runs": fall.runs}
        if fall
        else None,
        "evidence": f"{evidence_for(pool.least_convincing, requirement.pass_rate):.4g}"
        if is_weighed
        else None,
        "tookRerun": status == "met" and pool.took_a_rerun(),
        "plannedRuns": sum(each.run.was_planned for each in pool.counted),
        "runsLeftOut": len(pool.runs) - len(pool.counted),
        "runList": list(map(_run_json, pool.runs[-_MAX_LISTED:])),
        "otherQuestions": _other_questions(pool),
    }
    if pool.other_sets and requirement.questions:
        found["questionSet"] = requirement.questions
    return found


def _run_json(each: PooledRun) -> RunJson:
    return {
        "seq": each.run.event.seq,
        "record": each.run.event.record_digest,
        "ranAt": each.run.ran_at,
        "passed": each.tally.passed,
        "counted": each.tally.counted,
        "items": _size(each),
        "flaws": list(each.weighed.flaws),
        "leftOut": each.left_out,
    }


def _other_questions(pool: Pool) -> OtherQuestionsJson | None:
    """Describe the newest finished run that could count, if it asked other questions."""
    if pool.other_sets and any(each.weighed.is_whole for each in pool.counted):
        return None  # what changed is another of the task's sets
    taken = (each for each in reversed(pool.runs) if each.left_out in (None, "harmless"))
    newest = next((each for each in taken if each.run.reached_its_end), None)
    if not newest or "questions" not in newest.weighed.flaws or not newest.run.results.questions:
        return None
    return {
        "seq": newest.run.event.seq,
        "questions": newest.run.results.questions,
        "items": _size(newest),
    }


def _size(each: PooledRun) -> int:
    return len({item.id for item in each.run.results.items})
