"""Whether an assessment still holds: KYA's currency, and the triggers that need a ledger."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.campaign import PASS_RATE_EVALUATOR
from ...ledger.streams import subject_stream
from ...ledger.times import CLOCK_SKEW, HOUR, later, millis
from ...ledger.views import View
from ..documents import find_document, find_manifest
from ..kya import currency as kya
from ..policy import Policy
from ..results import stamp
from .alarms import Alarm, Alarms, trigger
from .assessment import Assessed, Assessment, unknown_manifest
from .changes import changed_fields, why_outdated
from .doubts import Doubts, unplanned
from .drift import raise_drift
from .history import History, Planned
from .incidents import Incidents
from .question import Question, Subject, is_measured, manifests_of

CURRENCY_RESULT = "kya-ledger.currency-result/v1"


class Verdict(Assessed):
    """`report` is the assessment that was asked about, or the latest that the records give."""

    @property
    def reliable(self) -> bool:
        return bool(self.json["reliable"])

    @property
    def triggers(self) -> list[str]:
        """The ids of the triggers that fired. `json["triggers"]` has their reasons."""
        return [entry["id"] for entry in self.json["triggers"]]


def present(view: View, clock: str) -> str:
    """Return the clock's time, or the head's where drift alone has put that ahead."""
    return view.at if clock < view.at <= later(clock, CLOCK_SKEW) else clock


def currency(view: View, question: Question, now: str, *, live: bool = False) -> Verdict:
    """With `live`, `now` is the present, so a head from the future is stale too."""
    demand = question.policy.witnesses
    if not demand:
        return _weigh(view, question, now, _head_stale(view, question.policy, now, live))
    from ..witnesses.vouching import Vouching  # few policies ask, and start-up counts

    vouching = Vouching.of(view, demand, question.needs, now, live=live)
    stale = _head_stale(view, question.policy, now, live, vouching.tally.at)
    verdict = _weigh(view, question, now, stale)
    result = {**verdict.json, "witnesses": vouching.to_json()}
    if why := vouching.shortfall or _why_too_new(view, vouching.earlier, question, verdict):
        triggers = [*result["triggers"], trigger("unwitnessed", why)]
        result |= {"reliable": False, "action": "reassess", "triggers": triggers}
    return Verdict(result)


def _why_too_new(
    view: View, earlier: View | None, question: Question, verdict: Verdict
) -> str | None:
    """What came after the witnessed head may spoil a verdict, but never make one."""
    from ..witnesses.earlier import streams_at_stake

    if not earlier or not verdict.reliable:
        return None
    if earlier.lengths() == view.lengths(*earlier.streams):
        return None
    why = f"This rests on records after event {earlier.seal.seq}, the last that witnesses cosigned"
    manifest = question.subject.resolve(view, question.policy)
    exact = replace(question, subject=Subject.of_manifest(manifest))
    if not earlier.streams.keys() >= set(streams_at_stake(earlier, exact.needs)):
        return why
    try:
        then = _weigh(earlier, exact, verdict.json["at"], ())
    except RefusedError:  # the subject or its profile was still unknown
        return why
    return None if then.reliable and then.report == verdict.report else why


def _weigh(view: View, question: Question, now: str, stale: Iterable[Json]) -> Verdict:
    policy = question.policy
    manifest = question.subject.resolve(view, policy)
    policy.check_readable(view, view.all_events())
    assessed = _assessed_manifest(view, question, manifest)
    today = Assessment.of(view, question, assessed, now)
    latest = _last_that_held(view, question, today)
    report = question.in_hand or latest.report
    incidents = Incidents.of(view, report["subjectDigest"], policy, now)
    envelopes = [event.envelope for event in incidents.considered]
    checked = kya.currency(report, manifest, policy.kya, envelopes, now)

    alarms = Alarms(policy)
    alarms.triggers += [_explained(entry, incidents) for entry in checked["triggers"]]
    alarms.consider("incident-open", "waived", map(_incident_alarm, incidents.waived))
    if outdated := why_outdated(report, today.report):
        alarms.triggers.append(trigger("newer-evidence", outdated))
    open_attempts, planned = _search_history(view, policy, latest, incidents, alarms, now)
    raise_drift(view, policy, manifest, alarms, now)
    alarms.triggers += stale

    qualified = checked["reliable"] and today.report["decision"] == "qualified"
    return Verdict(
        {
            **stamp(CURRENCY_RESULT, view),
            **latest.inputs(question),
            "at": now,
            "subject": digest(manifest),
            "reliable": qualified and not alarms.triggers,
            "action": "reassess" if alarms.triggers else "none",
            "triggers": alarms.triggers,
            "waived": alarms.waived,
            "tolerated": alarms.tolerated,
            "changedFields": list(changed_fields(assessed, manifest)),
            **_run_terms(view, latest, planned),
            "openAttempts": open_attempts,
            "incidentsSetAside": incidents.set_aside,
            "assessment": report,
            "currency": checked,
        }
    )


def gate(view: View, question: Question, now: str) -> Verdict:
    """The strict form: a history that nothing pins could have been cut to look clean."""
    verdict = currency(view, question, now, live=True)
    return Verdict({**verdict.json, "reliable": verdict.reliable and view.pinned})


def _assessed_manifest(view: View, question: Question, manifest: Json) -> Json:
    """Return the manifest whose assessment is at stake: for a changed one, its forerunner."""
    if question.in_hand:
        return find_manifest(view, question.in_hand["subjectDigest"]) or manifest
    subject, policy = digest(manifest), question.policy
    if is_measured(view, subject, policy):
        return manifest
    for other, event in reversed(manifests_of(view, manifest["agent"]["id"]).items()):
        if (
            is_measured(view, other, policy)
            and event.payload["scope"]["id"] == policy.kya["scopeId"]
        ):
            return event.payload
    if not view.events(subject_stream(subject)):
        raise unknown_manifest(manifest)
    return manifest


def _last_that_held(view: View, question: Question, today: Assessment) -> Assessment:
    """Once evidence or manifest has lapsed, assess just before that, so that expiry is named."""
    terms = today.terms
    ends = [terms.manifest["expiresAt"]]
    for receipt in (event.payload for event in today.selected):
        ends += [receipt["expiresAt"], later(receipt["observedAt"], terms.max_age)]
    if terms.now < min(ends):
        return today
    earlier = Assessment.of(view, question, terms.manifest, later(min(ends), -1))
    if terms.subject_expired:
        return _last_that_held(view, question, earlier)
    return earlier if earlier.report["validUntil"] <= terms.now else today


def _search_history(
    view: View, policy: Policy, assessment: Assessment, own: Incidents, alarms: Alarms, now: str
) -> tuple[int, Planned | None]:
    """Raise the ledger's own alarms. Return how many attempts are open, and the selected one."""
    subject, manifest = assessment.terms.subject, assessment.terms.manifest
    others = {
        other: event.claimed["system"]
        for other, event in manifests_of(view, manifest["agent"]["id"]).items()
        if other != subject
    }
    same_system = [subject, *(other for other in others if others[other] == manifest["system"])]
    histories = [History(view, entry, policy, now, assessment.selected) for entry in same_system]
    related = [Incidents.of(view, other, policy, now) for other in others]
    planned = histories[0].planned_as(assessment.selected)
    doubts = Doubts(view, policy)

    alarms.consider(
        "adverse-history",
        "run(s) of this system failed, errored or were abandoned within the evidence age",
        chain.from_iterable(history.adverse(assessment) for history in histories),
        allowed=policy.max_adverse_runs,
    )
    alarms.consider(
        "attempts-unaccounted",
        "plan(s) are past their deadline with attempts that never ended",
        chain.from_iterable(history.unaccounted() for history in histories),
    )
    alarms.consider(
        "unplanned-run",
        "selected run was not planned and started in the ledger before it ran",
        unplanned(assessment.selected, planned) if policy.requires_planned_runs else (),
    )
    closers = chain.from_iterable(entry.closers for entry in (own, *related))
    alarms.consider(
        "evidence-corrected",
        "correction(s) or key compromise(s) touch the records that this rests on",
        chain(doubts.about_run(assessment, planned), doubts.about_resolutions(closers)),
    )
    alarms.consider(
        "related-incident",
        "open incident(s) concern another manifest of this agent",
        (_incident_alarm(event) for entry in related for event in entry.open + entry.waived),
    )
    alarms.consider(
        "record-conflict",
        "trusted record(s) break the rules of their campaign",
        chain.from_iterable(history.conflicts() for history in histories),
    )
    return sum(count for history in histories for _, count in history.open_attempts()), planned


def _run_terms(view: View, assessment: Assessment, planned: Planned | None) -> Json:
    """Say how the selected run came about, which a score does not show."""
    if not assessment.selected:
        return {"plannedInAdvance": None, "passRate": None}
    rated = find_document(view, assessment.terms.evaluator, PASS_RATE_EVALUATOR)
    return {
        "plannedInAdvance": not any(unplanned(assessment.selected, planned)),
        "passRate": rated and rated["passRate"],
    }


def _explained(entry: Json, incidents: Incidents) -> Json:
    reports = incidents.open if entry["id"] == "incident-open" else []
    return trigger(entry["id"], entry["detail"], list(map(_incident_alarm, reports)))


def _incident_alarm(report: Event) -> Alarm:
    incident = report.payload
    reason = "{severity} incident {id}, reported {reportedAt}".format_map(incident)
    return Alarm(report, reason)


def _head_stale(
    view: View, policy: Policy, now: str, live: bool, witnessed_at: str | None = None
) -> Iterator[Json]:
    age = millis(now) - millis(witnessed_at or view.at)
    if age > policy.max_head_age:
        allowed = policy.max_head_age / HOUR
        head = "By its witnesses' clocks, the head" if witnessed_at else "The head"
        detail = f"{head} is {age / HOUR:.1f} hours old, and the policy allows {allowed:.4g}"
        yield trigger("head-stale", detail)
    elif live and millis(view.at) - millis(now) > CLOCK_SKEW:
        yield trigger("head-stale", f"The head is dated {view.at}, which is in the future")
