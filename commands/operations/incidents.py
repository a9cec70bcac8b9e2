"""Report an incident, and answer one with a resolution or an appeal."""

import secrets
from collections.abc import Iterable

from ...ledger.format.canonical import Json, digest
from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import SigningKey
from ...ledger.format.kya_strings import RESOLUTION_TOO_EARLY
from ...ledger.format.shapes import checked
from ...ledger.format.times import later
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import INCIDENT, INCIDENT_SHAPE
from ...projections.evidence.builds import manifests_of, manifests_of_build
from ...projections.evidence.results import Result
from ...projections.evidence.subjects import Subject, unknown_manifest
from ...projections.kya.incidents import why_not_resolved
from ...projections.kya.verification import Signed
from ...projections.verdict.incidents import as_signed, is_misdated
from ..support.arguments import Document, as_subject
from ..support.committing import Committed, commit, kept_original
from ..support.narrowing import needs_of_build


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
        return _filed(commit(ledger, needs_of_build(ledger, about), decide))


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
        reports = _nearest_reports(view, about, target)
        if len({report.payload["subjectDigest"] for report in reports}) != 1:
            who = "several subjects have an" if reports else "this agent has no"
            raise RefusedError(f"{who} incident {target}; see `kya log --type incident`")
        report = reports[0].payload
        at, misdated = ledger.clock(), is_misdated(reports[0], ledger.clock())
        at = at if misdated else max(at, later(report["reportedAt"], 1))
        name = f"{kind}-{secrets.token_hex(4)}"
        members = {"id": name, "kind": kind, "severity": report["severity"], "refId": target}
        record = _signed(members, report["subjectDigest"], original, at, key)
        answer = Signed(record["payload"], key.id, digest(record))
        problem = why_not_resolved(as_signed(reports[0]), answer) if kind == "resolution" else None
        if problem and not (misdated and problem == RESOLUTION_TOO_EARLY):
            raise RefusedError(f"{problem}; sign with an independent --key")
        return [record], record

    with kept_original(ledger, details) as original:
        return _filed(commit(ledger, needs_of_build(ledger, about), decide))


def _nearest_reports(view: View, about: Subject, name: str) -> list[Event]:
    """An incident blocks every build of its agent, so it can be answered from any of them."""
    manifest = about.resolve(view)
    exact = about.digest or about.version
    nearer = [[digest(manifest)], manifests_of_build(view, manifest)] if exact else []
    scopes = (*nearer, manifests_of(view, manifest["agent"]["id"]))
    return next(filter(None, (_reports(view, scope, name) for scope in scopes)), [])


def _reports(view: View, subjects: Iterable[str], name: str) -> list[Event]:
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
