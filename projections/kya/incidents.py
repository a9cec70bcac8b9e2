"""KYA's rules for which incident reports stand, and what closes them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypedDict

from ...ledger.format import kya_strings as kya
from ...ledger.format.keys import KeyId
from ...ledger.records.kya import Incident, KeyRole
from .reports import IncidentSummary
from .screening import KeyAndRole, roles_of
from .verification import Invalid, Signed

SignedIncident = Signed[Incident]

BLOCKING = ("high", "critical")


class TrustAnchors(TypedDict):
    """The part of a policy that says whose incident records count."""

    trustedKeys: list[KeyAndRole]
    revokedKeyIds: list[KeyId]


@dataclass
class Review:
    """`live` holds the reports that stand; `closers` the resolutions honoured, by report id."""

    live: list[SignedIncident] = field(default_factory=list)
    closers: dict[str, list[SignedIncident]] = field(default_factory=dict)
    appealed: set[str] = field(default_factory=set)
    ignored: list[tuple[str | None, str]] = field(default_factory=list)

    @property
    def blocking(self) -> list[SignedIncident]:
        return [report for report in self.live if report.payload["severity"] in BLOCKING]

    @property
    def open(self) -> list[SignedIncident]:
        return [report for report in self.blocking if report.payload["id"] not in self.closers]

    def to_json(self, considered: int) -> IncidentSummary:
        ignored = sorted(self.ignored, key=lambda entry: (entry[0] or "", entry[1]))
        observed = (report for report in self.live if report.payload["severity"] not in BLOCKING)
        return {
            "considered": considered,
            "open": sorted(_ids(self.open)),
            "resolved": sorted(_ids(self.blocking) & self.closers.keys()),
            "appealed": sorted(self.appealed),
            "observed": sorted(_ids(observed)),
            "ignored": [{"id": name, "reason": reason} for name, reason in ignored],
        }


def review(
    records: Iterable[SignedIncident | Invalid], subject: str, policy: TrustAnchors, now: str
) -> Review:
    """Judge incident records about one subject. Their order never matters."""
    result = Review()
    admitted = _admit(result, records, subject, policy)
    reports = [record for record in admitted if record.payload["kind"] == "report"]
    responses = [record for record in admitted if record.payload["kind"] != "report"]
    shared_ids = _take_reports(result, reports, now)
    _take_responses(result, responses, shared_ids, roles_of(policy["trustedKeys"]), now)
    return result


def _admit(
    result: Review, records: Iterable[SignedIncident | Invalid], subject: str, policy: TrustAnchors
) -> list[SignedIncident]:
    distinct: dict[str, SignedIncident] = {}
    for record in records:
        if isinstance(record, Invalid):
            result.ignored.append((None, kya.INVALID_INCIDENT.format(failure=record.text)))
        else:
            distinct[record.digest] = record
    roles, admitted = roles_of(policy["trustedKeys"]), []
    for signed in distinct.values():
        if signed.key_id not in roles:
            result.ignored.append((signed.payload["id"], kya.UNTRUSTED_REPORTER))
        elif signed.key_id in policy["revokedKeyIds"]:
            result.ignored.append((signed.payload["id"], kya.KEY_REVOKED))
        elif signed.payload["subjectDigest"] != subject:
            result.ignored.append((signed.payload["id"], kya.INCIDENT_OTHER_SUBJECT))
        else:
            admitted.append(signed)
    return admitted


def _take_reports(result: Review, reports: list[SignedIncident], now: str) -> set[str]:
    uses = Counter(report.payload["id"] for report in reports)
    shared_ids = {name for name, count in uses.items() if count > 1}
    result.ignored += [(name, kya.SHARED_REPORT_ID) for name in shared_ids]
    for report in reports:
        incident = report.payload
        if incident["reportedAt"] > now:
            if incident["severity"] not in BLOCKING:
                result.ignored.append((incident["id"], kya.INCIDENT_IN_FUTURE))
                continue
            result.ignored.append((incident["id"], kya.BLOCKING_IN_FUTURE))
        result.live.append(report)
    return shared_ids


def _take_responses(
    result: Review,
    responses: list[SignedIncident],
    shared_ids: set[str],
    roles: dict[str, KeyRole],
    now: str,
) -> None:
    uses = Counter((response.key_id, response.payload["id"]) for response in responses)
    live = {report.payload["id"]: report for report in result.live}
    for response in responses:
        name, target = response.payload["id"], response.payload["refId"]
        if uses[response.key_id, name] > 1:
            result.ignored.append((name, kya.SHARED_KEY_AND_ID))
        elif response.payload["reportedAt"] > now:
            result.ignored.append((name, kya.INCIDENT_IN_FUTURE))
        elif target in shared_ids:
            result.ignored.append((name, kya.AMBIGUOUS_REFERENCE))
        elif target is None or target not in live:
            result.ignored.append((name, kya.UNKNOWN_REFERENCE))
        elif response.payload["kind"] == "appeal":
            result.appealed.add(target)
        elif roles[response.key_id] != "independent":
            result.ignored.append((name, kya.RESOLVER_NOT_INDEPENDENT))
        elif reason := why_not_resolved(live[target], response):
            result.ignored.append((name, reason))
        else:
            result.closers.setdefault(target, []).append(response)


def why_not_resolved(report: SignedIncident, resolution: SignedIncident) -> str | None:
    """Return why a resolution fails under every policy, or None."""
    if resolution.key_id == report.key_id:
        return kya.RESOLVER_IS_REPORTER
    if resolution.payload["reportedAt"] <= report.payload["reportedAt"]:
        return kya.RESOLUTION_TOO_EARLY
    return None


def _ids(records: Iterable[SignedIncident]) -> set[str]:
    return {record.payload["id"] for record in records}
