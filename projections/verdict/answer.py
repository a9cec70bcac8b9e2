"""A verdict as its reader gets it: the answer, why, and every input."""

from collections.abc import Sequence

from ...ledger.format.canonical import Json
from ...ledger.format.errors import RefusedError
from ...ledger.records.filing import untyped
from ..campaigns.evaluators import PassRateEvaluator
from ..evidence.builds import build_name
from ..evidence.results import stamp
from .assessment import Assessed
from .case import Case
from .changes import changed_fields
from .doubts import unplanned
from .forms import VerdictJson
from .profile import ProfileCheck
from .remarks import remarks
from .requirements import RequirementResult
from .triggers import Raised

CURRENCY_RESULT = "kya-ledger.currency-result/v1"
_AFTER_THE_RUN = ("plannedInAdvance", "openAttempts")


class Verdict(Assessed):
    """Whether a build is reliable. `report` is KYA's, if the policy requires a KYA profile."""

    @property
    def reliable(self) -> bool:
        return self.members["reliable"]

    @property
    def triggers(self) -> list[str]:
        """The ids of the triggers that fired. `json["triggers"]` has their reasons."""
        return [entry["id"] for entry in self.members["triggers"]]

    @property
    def report(self) -> Json:
        if "assessment" not in self.members:
            raise RefusedError("the policy requires no KYA profile, so there is no assessment")
        return untyped(self.members["assessment"])

    @property
    def qualified(self) -> bool:
        """Whether the evidence is good enough, whatever the triggers say."""
        return meets_requirements(self.members)


def meets_requirements(verdict: VerdictJson) -> bool:
    tasks = (each for each in verdict.get("requirements", ()) if each["pool"])
    is_qualified = "assessment" not in verdict or verdict["assessment"]["decision"] == "qualified"
    return is_qualified and all(each["status"] == "met" for each in tasks)


def verdict_of(
    case: Case,
    reliable: bool,
    requirements: Sequence[RequirementResult],
    raised: Raised,
    *,
    with_remarks: bool,
) -> Verdict:
    policy, build = case.policy, build_name(case.manifest)
    result: Json = {
        **stamp(CURRENCY_RESULT, case.view, case.rules),
        "at": case.now,
        "subject": case.subject,
        "policyDigest": policy.digest,
        "trustedKeys": policy.trusted_keys(),
        "reliable": reliable,
        "action": "reassess" if raised.fired else "none",
        "triggers": [trigger.to_json(case.rules, build) for trigger in raised.fired],
        "waived": [
            {
                "trigger": kind.id,
                **alarm.to_json(),
                "waiver": policy.waivers[alarm.event.record_digest],
            }
            for kind, alarm in raised.waived
        ],
        "tolerated": [{"trigger": kind.id, **alarm.to_json()} for kind, alarm in raised.tolerated],
        "plannedInAdvance": _were_planned(case),
        "openAttempts": sum(n for history in case.histories for _, n in history.open_attempts()),
    }
    if case.profile:
        result = _with_profile(result, case, case.profile)
    if case.rules.judges_builds:
        ends = [each.met_until for each in requirements if each.met_until]
        result |= {
            "live": case.live,
            "build": build,
            "buildSubjects": case.build,
            "requirements": [each.to_json() for each in requirements],
            "validUntil": min(ends) if ends and len(ends) == len(requirements) else None,
            **(remarks(case) if with_remarks else {}),
        }
    if case.vouching:
        result["witnesses"] = case.vouching.to_json()
    return Verdict(result)


def _with_profile(result: Json, case: Case, profile: ProfileCheck) -> Json:
    """Add KYA's side. The order of the members is that of rules 1."""
    latest = profile.latest
    rated = PassRateEvaluator.find(case.view, latest.context.evaluator) if latest.selected else None
    members = {
        **stamp(CURRENCY_RESULT, case.view, case.rules),
        **latest.inputs(case.question),
        **{name: result[name] for name in result if name not in _AFTER_THE_RUN},
        "changedFields": list(changed_fields(latest.context.manifest, case.manifest)),
        "plannedInAdvance": result["plannedInAdvance"],
        "passRate": rated.document["passRate"] if rated else None,
        "openAttempts": result["openAttempts"],
        "incidentsSetAside": profile.incidents.set_aside,
    }
    return {**members, "assessment": profile.report, "currency": profile.currency}


def _were_planned(case: Case) -> bool | None:
    """Whether every run that this rests on was planned and started in the ledger before it ran."""
    planned = [each.run.was_planned for pool in case.pools for each in pool.counted]
    if case.profile and (selected := case.profile.latest.selected):
        planned.append(not any(unplanned(selected, case.selected_attempt, case.announcements)))
    return all(planned) if planned else None
