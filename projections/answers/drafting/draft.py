"""The rule of a draft.

1. Only runs by keys that the ledger has granted count, and their signers are trusted as `self`.
2. Each task and scorer of the build is required. One that never reached its end is too.
3. Its largest finished run, the newest among equals, gives the size and the questions. Runs of
   tests that share none with it are the task's other parts, which are required too. So is
   an eval that also asked other questions under other settings, such as another language.
4. Tests and a profile's checks must all pass. An eval must reach the wished rate.
5. The tests that this run skipped may be skipped again, each by name.
6. A build with no such run, but with a claim or recordings, must have verified runtime evidence.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ....ledger.format.canonical import utf16
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.format.times import SECOND, millis
from ....ledger.log.views import View
from ....ledger.records.policy import MAX_PATTERNS, MAX_REQUIREMENTS
from ...campaigns.task_results import TaskResults
from ...evidence.builds import build_name
from ...evidence.policy import Policy
from ...evidence.policy_file.meaning import DEFAULT_AGE, meaning_of, task_terms
from ...evidence.policy_file.values import as_ssh_key, in_seconds
from ...evidence.policy_requirements import TaskRequirement
from ...evidence.subjects import Subject
from ...verdict.case import Case
from ...verdict.needs import verdict_needs
from ...verdict.question import Question
from ...verdict.runs import TaskRun
from ...verdict.weighing import grade
from .chance import chance_of_a_miss, healthy_rate
from .forms import DraftedSigner, DraftedTask, DraftedThreshold, DraftJson, MissChance
from .observers import observers_of

_LONGEST_PATTERN = 256  # UTF-16 units


@dataclass(frozen=True)
class GivenBar:
    pass_rate: Fraction | None = None
    pass_score: Fraction | None = None


def draft_needs(view: View, subject: Subject, now: str) -> Iterable[str]:
    return verdict_needs(_question(view, subject), now)(view)


def draft(view: View, subject: Subject, bar_given: GivenBar, now: str) -> DraftJson:
    case = Case(view, _question(view, subject), now, live=False)
    build = build_name(case.manifest)
    runs = [run for run in case.runs if _is_sound(run, now)]
    observers = [] if runs else observers_of(case)  # 6
    if not (runs or observers):
        raise RefusedError(
            f"nothing to draft from: no key that this ledger has granted recorded a run of "
            f"{build} in the last {DEFAULT_AGE}; import one, `kya key grant` the key that ran it, "
            "or choose another --agent-version"
        )
    models = _models(runs, now)
    if len(models) > MAX_REQUIREMENTS:
        raise RefusedError(f"{build} has more than {MAX_REQUIREMENTS} tasks and scorers")
    return {
        "agent": case.manifest["agent"]["id"],
        "build": build,
        "signers": _signers(view, runs),
        "tasks": [_task(run, _finished_like(run, runs, models), bar_given, now) for run in models],
        "observers": observers,
    }


def _question(view: View, subject: Subject) -> Question:
    """Ask under a policy that requires no task, and takes the word of every granted key."""
    bare = Policy(meaning_of({"runtime": {"verified": True}}, PublicKey.from_pem))
    return Question(subject, bare.hearing(view.authority.granted))  # 1


def _is_sound(run: TaskRun, now: str) -> bool:
    """A corrected run, or one by a compromised key, is no model for others."""
    return run.is_of_this_version and not run.is_in_doubt and run.ran_at <= now


def _signers(view: View, runs: Iterable[TaskRun]) -> list[DraftedSigner]:
    keys, names = {run.event.signer for run in runs}, view.authority.granted
    return [
        {"id": key.id, "name": names[key.id], "key": as_ssh_key(key)}
        for key in sorted(keys, key=lambda key: (names[key.id], key.id))
    ]


def _models(runs: Sequence[TaskRun], now: str) -> list[TaskRun]:
    """Return, for each task and scorer, the run that later ones should be like."""
    finished = {run.results.task for run in runs if run.reached_its_end}
    usable = [run for run in runs if run.reached_its_end or run.results.task not in finished]  # 2
    usable.sort(key=lambda run: (not _is_too_old(run, now), _size(run.results), run.ran_at))  # 3
    by_task: dict[tuple[str, str], list[TaskRun]] = {}
    for run in reversed(usable):
        models = by_task.setdefault((run.results.task, run.results.scorer or ""), [])
        if all(_is_another_set(run, model, now) for model in models):
            models.append(run)
    return [model for each in sorted(by_task) for model in by_task[each]]


def _is_another_set(run: TaskRun, model: TaskRun, now: str) -> bool:
    """Other questions under the same settings are one dataset before and after a change."""
    ours, theirs = run.results, model.results
    are_apart = len({ours.questions, theirs.questions} - {None}) == 2
    return are_apart and ours.settings != theirs.settings and not _is_too_old(run, now)


def _task(run: TaskRun, alike: Sequence[TaskRun], bar_given: GivenBar, now: str) -> DraftedTask:
    results, ended, is_tests = run.results, run.reached_its_end, run.results.are_tests
    parts = _parts(run, alike, now) if is_tests else [results]  # 3
    items = [item for part in parts for item in part.items]
    required = {item.id for item in items}
    others = {item.id for each in alike for item in each.results.items} - required
    is_eval = not (is_tests or results.are_checks)
    bar = (is_eval and bar_given.pass_rate) or Fraction(1)  # 4
    threshold = _threshold(results, bar_given.pass_score)
    skipped = sorted({item.id for item in items if item.outcome == "skipped" and ended})
    may_skip = skipped if is_tests and len(skipped) <= MAX_PATTERNS else []  # 5
    score = threshold["passScore"] if threshold else None
    requirement = TaskRequirement.of({**task_terms({"task": results.task}, {}), "passScore": score})
    grades = [grade(item, results, requirement) for item in items if ended]
    passed = grades.count("pass")
    counted = 0 if "unknown" in grades else len(grades) - grades.count("skipped") * bool(may_skip)
    return {
        "task": results.task,
        "scorer": results.scorer,
        "isEval": is_eval,
        "passRate": str(bar),
        "minItems": max(min(map(_size, parts)), 1) if ended else None,
        "totalItems": len(required) if len(parts) > 1 else None,
        "questions": results.questions if ended else None,
        "itemsNotRequired": len(others),
        "otherQuestions": len({r.results.questions for r in alike} - {results.questions, None}),
        "threshold": threshold,
        "skipped": len(skipped),
        "maySkip": list(map(_pattern_for, may_skip)),
        "passed": passed if counted else 0,
        "counted": counted,
        "fallsShort": passed < counted * bar,
        "isTooOld": _is_too_old(run, now),
        "miss": _miss(passed, counted, bar) if is_eval and counted else None,
    }


def _finished_like(
    model: TaskRun, runs: Iterable[TaskRun], models: Sequence[TaskRun]
) -> list[TaskRun]:
    """Leave out those that another of the `models` stands for."""

    def is_of_task(run: TaskRun) -> bool:
        return (run.results.task, run.results.scorer) == (model.results.task, model.results.scorer)

    others = {each.results.settings for each in models if each is not model and is_of_task(each)}
    finished = (run for run in runs if run.reached_its_end and is_of_task(run))
    return [run for run in finished if run.results.settings not in others]


def _parts(model: TaskRun, alike: Sequence[TaskRun], now: str) -> list[TaskResults]:
    """Runs that overlap may be one suite before and after a change, so they are not added up."""
    parts, seen = [model.results], {item.id for item in model.results.items}
    for run in sorted(alike, key=lambda run: (_size(run.results), run.ran_at), reverse=True):
        ids = {item.id for item in run.results.items}
        if ids and seen.isdisjoint(ids) and not _is_too_old(run, now):
            parts.append(run.results)
            seen |= ids
    return parts


def _threshold(results: TaskResults, wished: Fraction | None) -> DraftedThreshold | None:
    outcomes = {item.outcome for item in results.items}
    if "scored" not in outcomes and results.threshold is None:
        return None
    scores = {item.score for item in results.items if item.score is not None}
    found: DraftedThreshold = {
        "passScore": None,
        "origin": "unknown",
        "lowest": f"{min(scores):.6g}" if scores else None,
        "highest": f"{max(scores):.6g}" if scores else None,
    }
    if wished is not None:
        return {**found, "passScore": str(wished), "origin": "given"}
    if results.threshold is not None:
        return {**found, "passScore": str(results.threshold), "origin": "assessor"}
    if not (scores and 0 <= min(scores) <= max(scores) <= 1):
        return found
    if scores <= {0, 1} or outcomes & {"pass", "fail"}:
        return {**found, "passScore": "1", "origin": "right-or-wrong"}
    return {**found, "passScore": "1/2", "origin": "middle"}


def _miss(passed: int, counted: int, bar: Fraction) -> MissChance:
    rate = healthy_rate(observed := Fraction(passed, counted), bar)
    return {
        "trueRate": str(rate),
        "isObserved": rate == observed,
        "results": counted,
        "chance": f"{chance_of_a_miss(counted, rate, bar):.6f}",
    }


def _pattern_for(item_id: str) -> str:
    """A star in a test's own name must not match other tests."""
    pattern = item_id.replace("*", "?")
    if len(utf16(pattern)) // 2 <= _LONGEST_PATTERN:
        return pattern
    kept = _LONGEST_PATTERN // 4 - 1
    return f"{pattern[:kept]}*{pattern[-kept:]}"


def _is_too_old(run: TaskRun, now: str) -> bool:
    return millis(now) - millis(run.ran_at) >= in_seconds(DEFAULT_AGE) * SECOND


def _size(results: TaskResults) -> int:
    return len({item.id for item in results.items})
