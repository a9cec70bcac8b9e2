"""What gives each trigger its grounds. Rules 1 committed to the reasons that these give."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ...ledger.format.times import CLOCK_SKEW, HOUR, millis
from ..campaigns.accounts import Account
from ..campaigns.attempts import Attempt
from ..evidence.builds import latest, signs_of_runs
from .alarms import Alarm, Grounds, incident_alarm
from .assessment import Assessment
from .case import Case
from .changes import why_outdated
from .counting import PooledRun
from .doubts import unplanned
from .history import History
from .incidents import Incidents
from .pool import Pool


def kyas_own(trigger: str) -> Callable[[Case], Grounds]:
    return lambda case: Grounds(why=case.profile.why(trigger) if case.profile else None)


def revoked(case: Case) -> Grounds:
    """Revoking one manifest revokes its build, or the next import would shed that."""
    if (version := case.manifest["agent"]["version"]) in case.policy.revoked_versions:
        return Grounds(why=f"The policy revokes the version {version}")
    manifests = case.policy.revoked_subjects.intersection(case.build)
    if manifests and case.rules.judges_builds:
        return Grounds(why=f"The policy revokes this build, by its manifest {min(manifests)}")
    return kyas_own("subject-revoked")(case)


def own_incidents(case: Case) -> Grounds:
    why = kyas_own("incident-open")(case).why if case.rules.commits_to_words else None
    return Grounds(_open_reports(case.own_incidents), why=why)


def related_incidents(case: Case) -> Grounds:
    return Grounds(_open_reports(case.related_incidents))


def newer_evidence(case: Case) -> Grounds:
    if not (profile := case.profile):
        return Grounds()
    outdated = why_outdated(profile.report, profile.today.report)
    return Grounds(why=outdated or (_why_overtaken(case) if profile.is_qualified else None))


def adverse_runs(case: Case) -> Grounds:
    waived = (each for pool in case.pools for each in pool.runs if each.left_out == "waived")
    alarms = chain(outside_pools(case, case.histories, case.pools), map(_run_alarm, waived))
    return Grounds(alarms, allowed=case.policy.max_adverse_runs)


def outside_pools(
    case: Case, histories: Iterable[History], pools: Iterable[Pool]
) -> Iterator[Alarm]:
    """Yield the bad runs that no pool weighs. Under a profile, a run of any task is adverse."""
    runs = [each.run for pool in pools for each in pool.runs]
    weighed = {event for run in runs for event in (run.event, *run.receipts)}
    for history in histories:
        found = history.adverse(case.profile.profile) if case.profile else history.abandoned()
        yield from (alarm for alarm in found if alarm.event not in weighed)


def overdue_plans(case: Case) -> Grounds:
    return Grounds(chain.from_iterable(history.unaccounted() for history in case.histories))


def unplanned_runs(case: Case) -> Grounds:
    if not (case.policy.requires_planned_runs and case.profile):
        return Grounds()
    return Grounds(
        unplanned(case.profile.latest.selected, case.selected_attempt, case.announcements)
    )


def corrections(case: Case) -> Grounds:
    doubts, profile = case.doubts, case.profile
    closers = (each.closers for each in (*case.own_incidents, *case.related_incidents))
    return Grounds(
        chain(
            doubts.about_run(profile.latest, case.selected_attempt) if profile else (),
            doubts.about_resolutions(chain.from_iterable(closers)),
        )
    )


def conflicts(case: Case) -> Grounds:
    broken_rules = (history.conflicts() for history in case.histories)
    refuted = (_refuted(account, attempt) for account, attempt in case.results)
    return Grounds(chain(*broken_rules, *refuted))


def drift(case: Case) -> Grounds:
    return Grounds(map(Alarm._make, case.runtime.drift.items()) if case.runtime else ())


def unverified_runtime(case: Case) -> Grounds:
    if not (case.policy.requires_verified_runtime and case.runtime):
        return Grounds()
    short = case.runtime.shortfall
    waived = map(Alarm._make, case.runtime.waived_runs.items())
    return Grounds(waived, why=f"{short[0]}: {short[1][0]}" if short else None)


def unvetted_signers(case: Case) -> Grounds:
    """Find what would stop the gate if the policy trusted the keys that it has no view of."""
    view, policy, now = case.view, case.policy, case.now
    keys = policy.unvetted_keys(view) if case.rules.hears_granted_keys else []
    signers = {event.key_id for event in view.all_events()}.intersection(keys) if keys else ()
    if not signers:
        return Grounds()
    heard = policy.hearing(signers)
    runs = case.runs_of(case.build, lambda event: event.key_id in signers) if policy.tasks else []
    # Nobody knows yet what role these keys will get, so `by` sets none of their runs aside.
    pools = [Pool(each._replace(by=None), runs, heard, now) for each in policy.tasks]
    histories = (History(view, subject, heard, now, ()) for subject in case.build)
    reports = _open_reports(Incidents.of(view, each, heard, now, case.rules) for each in case.agent)
    alarms = chain(
        (alarm for alarm in reports if not policy.has_aged_out(alarm.event.at, now)),
        outside_pools(case, histories, pools),
        (_run_alarm(each) for pool in pools for each in pool.harmful_runs()),
        map(Alarm._make, case.runtime.unvetted_drift.items()) if case.runtime else (),
    )
    names = view.authority.granted
    return Grounds(
        Alarm(event, f"{reason}; signed by {names[event.key_id]}, the key {event.key_id}")
        for event, reason in alarms
        if event.key_id in signers
    )


def stale_head(case: Case) -> Grounds:
    view, limit = case.view, case.policy.max_head_age
    witnessed_at = case.vouching.tally.at if case.vouching else None
    age = millis(case.now) - millis(witnessed_at or view.at)
    if age > limit:
        head = "By its witnesses' clocks, the head" if witnessed_at else "The head"
        hours = f"{age / HOUR:.1f} hours old, and the policy allows {limit / HOUR:.4g}"
        return Grounds(why=f"{head} is {hours}")
    if case.live and millis(view.at) - millis(case.now) > CLOCK_SKEW:
        return Grounds(why=f"The head is dated {view.at}, which is in the future")
    return Grounds()


def too_few_witnesses(case: Case) -> Grounds:
    return Grounds(why=case.vouching.shortfall if case.vouching else None)


def _run_alarm(each: PooledRun) -> Alarm:
    passed, counted, _ = each.tally
    return Alarm(each.run.event, f"a run of {each.run.results.task}: {passed} of {counted} passed")


def _open_reports(found: Iterable[Incidents]) -> Iterator[Alarm]:
    return (incident_alarm(report) for each in found for report in each.open + each.waived)


def _refuted(account: Account, attempt: Attempt) -> Iterator[Alarm]:
    """Yield the records of an attempt that its own item results do not bear out."""
    yield from map(Alarm._make, account.contradictions(attempt))
    chunks = account.item_lists(attempt)
    as_checks = (item for chunk in chunks if chunk["checkId"] is None for item in chunk["items"])
    not_passed = {item["id"] for item in as_checks if item["outcome"] != "pass"}
    for receipt in attempt.receipts:
        check = receipt.payload["checkId"]
        if receipt.payload["outcome"] == "pass" and check in not_passed:
            yield Alarm(receipt, f"its item results do not give this outcome for {check}")


def _why_overtaken(case: Case) -> str | None:
    """No way of naming a build may dodge its newest run of the same checks."""
    view, question = case.view, case.question
    if not case.rules.judges_builds:
        return None
    newest = latest(signs_of_runs(view, case.build, question.could_score, case.now))
    if not newest or (subject := newest.payload["subjectDigest"]) == case.subject:
        return None
    if case.agent[subject]["scope"]["id"] != case.manifest["scope"]["id"]:
        return None
    named = replace(question, evaluator=newest.payload["evaluatorDigest"], in_hand=None)
    decision = Assessment.of(view, named, case.agent[subject], case.now).report["decision"]
    if decision == "qualified":
        return None
    return f"The build's newest run, under its manifest {subject}, is {decision}"
