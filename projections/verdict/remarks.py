"""What a verdict's reader should know, though it decides nothing."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from ...ledger.format.times import millis
from ...ledger.log.events import Event
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import INCIDENT, RECEIPT
from ...ledger.records.runtime import TRACES
from ..campaigns.task_results import TaskResults
from ..evidence.builds import build_name, date_of, signs_of_runs
from .case import Case
from .forms import EditedPassesJson, LesserIncidentJson, OtherTaskJson, RemarksJson, RetiredKeyJson
from .grounds import outside_pools
from .history import History
from .pool import Pool

_MAX_LISTED = 20


def remarks(case: Case) -> RemarksJson:
    runtime = case.runtime
    return {
        "otherTasks": list(_other_tasks(case)),
        "runtime": {"status": runtime.status, "reasons": list(runtime.reasons[:_MAX_LISTED])}
        if runtime and runtime.status
        else None,
        "lesserIncidents": list(map(_incident, _lesser_incidents(case))),
        "editedPasses": _edited_passes(case),
        "setAside": _set_aside(case),
        "retiredKeys": list(_retired_keys(case)),
        "otherBuildsFellShort": len(other_builds_falling_short(case)),
        "newerBuild": _newer_build(case),
    }


def _other_tasks(case: Case) -> Iterator[OtherTaskJson]:
    """Yield the build's tasks and scorers that no requirement names, by the assessor's outcomes."""
    named = {each.task for each in case.policy.tasks if not each.scorer}
    scored = {(each.task, each.scorer) for each in case.policy.tasks}
    planned = case.selected_attempt
    named.update(
        run.results.task for run in case.runs if planned and run.event is planned.attempt.ending
    )
    named.update([case.profile.profile["id"]] if case.profile else ())
    others: dict[tuple[str, str], dict[str, TaskResults]] = {}
    for run in case.runs:
        results = run.results
        if results.task not in named and (results.task, results.scorer) not in scored:
            others.setdefault((results.task, results.scorer or ""), {})[run.identity] = results
    for (task, scorer), runs in sorted(others.items()):
        outcomes = Counter(item.outcome for each in runs.values() for item in each.items)
        yield {
            "task": task,
            "scorer": scorer or None,
            "passed": outcomes["pass"],
            "counted": outcomes.total(),
            "runs": len(runs),
            "unrated": outcomes["scored"],
        }


def _lesser_incidents(case: Case) -> list[Event]:
    found = (each.lesser for each in (*case.own_incidents, *case.related_incidents))
    return sorted(set(chain.from_iterable(found)), key=lambda report: report.seq)


def _incident(report: Event) -> LesserIncidentJson:
    incident = report.payload
    return {
        "seq": report.seq,
        "record": report.record_digest,
        "id": incident["id"],
        "severity": incident["severity"],
    }


def _edited_passes(case: Case) -> EditedPassesJson:
    items = (item for run in case.runs for item in run.results.items if item.edited)
    names = sorted({item.id for item in items if item.outcome in ("pass", "scored")})
    return {"count": len(names), "items": names[:_MAX_LISTED]}


def _set_aside(case: Case) -> dict[str, int]:
    """Count what keys that the policy does not trust say of the build, and of its agent."""

    def untrusted(subjects: list[str], *kinds: str) -> Iterator[Event]:
        events = chain.from_iterable(case.view.events(subject_stream(s), *kinds) for s in subjects)
        return (event for event in events if not case.policy.trusts(event))

    incidents = untrusted(list(case.agent), INCIDENT)
    return {
        "runs": len({(e.key_id, e.claimed["runId"]) for e in untrusted(case.build, RECEIPT)}),
        "incidents": sum(event.claimed["kind"] == "report" for event in incidents),
        "recordings": len({(e.key_id, e.claimed["run"]) for e in untrusted(case.build, *TRACES)}),
    }


def _retired_keys(case: Case) -> Iterator[RetiredKeyJson]:
    """A policy that trusts a retired key has probably not heard of its successor."""
    authority, policy = case.view.authority, case.policy
    for key_id, retirement in authority.retired.items():
        if key_id in policy.roles and key_id not in policy.revoked_keys:
            yield {"id": key_id, "name": authority.granted.get(key_id), "seq": retirement.seq}


def other_builds_falling_short(case: Case) -> list[list[str]]:
    """Return the subjects of each."""
    if case.falling_short is None:
        builds = map(list, case.other_builds)
        case.falling_short = [subjects for subjects in builds if _fell_short(case, subjects)]
    return case.falling_short


def _fell_short(case: Case, subjects: list[str]) -> bool:
    view, policy, now = case.view, case.policy, case.now
    newest = max(event.at for each in subjects for event in view.events(subject_stream(each)))
    if millis(now) - millis(newest) >= policy.longest_age:
        return False
    runs = case.runs_of(subjects, policy.trusts_to_score) if policy.tasks else []
    pools = [Pool(requirement, runs, policy, now) for requirement in policy.tasks]
    histories = (History(view, subject, policy, now, ()) for subject in subjects)
    alarms = outside_pools(case, histories, pools)
    return any(pool.fell_short for pool in pools) or any(
        alarm.event.record_digest not in policy.waivers for alarm in alarms
    )


def _newer_build(case: Case) -> str | None:
    """Return the build that appeared last, if that is not this one."""
    others = case.other_builds
    appeared = [(_appeared(case, list(build)), next(iter(build.values()))) for build in others]
    since, manifest = max(appeared, key=lambda each: each[0], default=(_NEVER, case.manifest))
    own = _appeared(case, case.build)
    return build_name(manifest) if _NEVER < own < since else None


_NEVER = ("", 0)


def _appeared(case: Case, subjects: list[str]) -> tuple[str, int]:
    """A build appears with its first run, or, until it runs, with the first record about it."""
    view, now = case.view, case.now

    def heard(event: Event) -> bool:
        return case.question.hears(view, event)

    runs = ((date_of(event), event.seq) for event in signs_of_runs(view, subjects, heard, now))
    events = chain.from_iterable(view.events(subject_stream(subject)) for subject in subjects)
    records = ((event.at, event.seq) for event in events if heard(event) and event.at <= now)
    return min(runs, default=None) or min(records, default=_NEVER)
