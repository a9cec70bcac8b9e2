"""Report an incident, and answer one with a resolution or an appeal."""

import secrets

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.kya import INCIDENT, INCIDENT_SHAPE
from ...ledger.shapes import checked
from ...ledger.streams import subject_stream
from ...ledger.times import later
from ...ledger.views import View
from ...projections.kya.incidents import why_not_resolved
from ...projections.kya.verification import Signed
from ...projections.results import Result
from ...projections.verdict.assessment import unknown_manifest
from ...projections.verdict.incidents import as_signed
from ...projections.verdict.question import Subject, manifests_of
from ..arguments import Document, as_subject
from ..committing import Committed, commit, kept_original


class Filed(Result):
    """A report, a resolution or an appeal that `head` covers."""

    @property
    def id(self) -> str:
        return str(self.json["id"])


def report_incident(
    ledger: Ledger,
    subject: Document,
    severity: str,
    details: str | bytes,
    *,
    incident_id: str | None = None,
    key: SigningKey | None = None,
) -> Filed:
    """File a report. A high or critical one blocks until an independent key resolves it.

    The details lie beside the ledger as an original, which can be erased.
    """
    about, key = as_subject(subject), key or ledger.keys.load()
    name = incident_id or f"incident-{secrets.token_hex(4)}"

    def decide(view: View) -> tuple[list[Json], Json]:
        manifest = about.resolve(view)
        if not view.events(subject_stream(digest(manifest))):
            raise unknown_manifest(manifest)
        # Two reports under one id could never be resolved.
        if _reports(view, [digest(manifest)], name):
            raise RefusedError(f"this subject already has an incident {name}")
        members = {"id": name, "kind": "report", "severity": severity, "refId": None}
        # A resolution must be strictly later, and --now may hold the clock still for both.
        at = later(ledger.clock(), -1)
        record = _signed(members, digest(manifest), original, at, key)
        return [record], record

    with kept_original(ledger, details) as original:
        return _filed(commit(ledger, about.needs, decide))


def resolve_incident(
    ledger: Ledger, subject: Document, incident_id: str, details: str | bytes, *, key: SigningKey
) -> Filed:
    """File a resolution. It counts for those whose policy trusts its key as independent."""
    return _answer("resolution", ledger, as_subject(subject), incident_id, details, key)


def appeal_incident(
    ledger: Ledger,
    subject: Document,
    incident_id: str,
    details: str | bytes,
    *,
    key: SigningKey | None = None,
) -> Filed:
    """Put an objection on record. It neither closes nor reopens the incident."""
    key = key or ledger.keys.load()
    return _answer("appeal", ledger, as_subject(subject), incident_id, details, key)


def _answer(
    kind: str, ledger: Ledger, about: Subject, target: str, details: str | bytes, key: SigningKey
) -> Filed:
    def decide(view: View) -> tuple[list[Json], Json]:
        manifest = about.resolve(view)
        subjects = list(manifests_of(view, about.agent)) if about.agent else [digest(manifest)]
        reports = _reports(view, subjects, target)
        if len({report.payload["subjectDigest"] for report in reports}) != 1:
            found = "several subjects have an" if reports else "this subject has no"
            raise RefusedError(f"{found} incident {target}; see `kya log --type incident`")
        report = reports[0].payload
        at = max(ledger.clock(), later(report["reportedAt"], 1))
        name = f"{kind}-{secrets.token_hex(4)}"
        members = {"id": name, "kind": kind, "severity": report["severity"], "refId": target}
        record = _signed(members, report["subjectDigest"], original, at, key)
        answer = Signed(record["payload"], key.id, digest(record))
        if kind == "resolution" and (problem := why_not_resolved(as_signed(reports[0]), answer)):
            raise RefusedError(f"{problem}; sign with an independent --key")
        return [record], record

    with kept_original(ledger, details) as original:
        return _filed(commit(ledger, about.needs, decide))


def _reports(view: View, subjects: list[str], name: str) -> list[Event]:
    return [
        event
        for subject in subjects
        for event in view.events(subject_stream(subject), INCIDENT)
        if (event.claimed["kind"], event.claimed["id"]) == ("report", name)
    ]


def _signed(members: Json, subject: str, details: str, at: str, key: SigningKey) -> Json:
    rest = {"subjectDigest": subject, "detailsDigest": details, "reportedAt": at}
    return sign(checked(INCIDENT_SHAPE, {"schema": INCIDENT, **members, **rest}, "incident"), key)


def _filed(committed: Committed[Json]) -> Filed:
    record = committed.outcome
    incident = record["payload"]
    return Filed(
        {
            "head": committed.head,
            **{name: incident[name] for name in ("id", "kind", "severity", "refId")},
            "subject": incident["subjectDigest"],
            "record": digest(record),
            "key": record["proof"]["keyId"],
            "original": incident["detailsDigest"],
        }
    )
