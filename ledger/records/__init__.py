"""Every record type: its shape, its streams and the time that it claims. Never its meaning."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from .. import kya_strings
from ..canonical import Json, digest
from ..shapes import Pattern, Shape, ShapeError
from ..streams import (
    LEDGER_STREAM,
    agent_stream,
    campaign_stream,
    document_stream,
    subject_stream,
)
from . import amendments, campaign, kya, policy, structure

# The streams of a record, from its payload and its record digest.
Filing = Callable[[Json, str], Iterable[str]]


@dataclass(frozen=True)
class RecordType:
    """`dated_by` names the member that may not lie in the future."""

    shape: Shape
    filing: Filing
    dated_by: str | None = None

    def streams(self, payload: Json, record_digest: str) -> tuple[str, ...]:
        return tuple(sorted(set(self.filing(payload, record_digest))))

    def date(self, payload: Json) -> str:
        """Return the record's own time, or "" (which precedes every time) if it claims none."""
        return payload[self.dated_by] if self.dated_by else ""


def _in_ledger(_payload: Json, _record: str) -> list[str]:
    return [LEDGER_STREAM]


def _as_document(payload: Json, _record: str) -> list[str]:
    return [document_stream(digest(payload))]


def _as_manifest(payload: Json, _record: str) -> list[str]:
    return [subject_stream(digest(payload)), agent_stream(payload["agent"]["id"])]


def _by_subject(payload: Json, _record: str) -> list[str]:
    return [subject_stream(payload["subjectDigest"])]


def _by_campaign(payload: Json, _record: str) -> list[str]:
    return [campaign_stream(payload["campaign"])]


def _as_attempt(payload: Json, record: str) -> list[str]:
    return _by_campaign(payload, record) + _by_subject(payload, record)


def _as_plan(payload: Json, record: str) -> list[str]:
    return [campaign_stream(record), *map(subject_stream, campaign.subjects_of(payload))]


def _as_stated(payload: Json, _record: str) -> list[str]:
    return list(payload["streams"])


RECORD_TYPES = {
    structure.GENESIS: RecordType(structure.GENESIS_SHAPE, _in_ledger),
    structure.SEAL: RecordType(structure.SEAL_SHAPE, lambda _payload, _record: (), "at"),
    structure.GRANT: RecordType(structure.GRANT_SHAPE, _in_ledger),
    structure.RETIREMENT: RecordType(structure.RETIREMENT_SHAPE, _in_ledger),
    structure.HANDOVER: RecordType(structure.HANDOVER_SHAPE, _in_ledger),
    kya.MANIFEST: RecordType(kya.MANIFEST_SHAPE, _as_manifest),
    kya.PROFILE: RecordType(kya.PROFILE_SHAPE, _as_document),
    kya.KYA_POLICY: RecordType(kya.KYA_POLICY_SHAPE, _as_document),
    kya.RECEIPT: RecordType(kya.RECEIPT_SHAPE, _by_subject, "observedAt"),
    kya.INCIDENT: RecordType(kya.INCIDENT_SHAPE, _by_subject, "reportedAt"),
    policy.LEDGER_POLICY: RecordType(policy.LEDGER_POLICY_SHAPE, _as_document),
    campaign.PASS_RATE_EVALUATOR: RecordType(campaign.PASS_RATE_EVALUATOR_SHAPE, _as_document),
    campaign.PLAN: RecordType(campaign.PLAN_SHAPE, _as_plan, "createdAt"),
    campaign.START: RecordType(campaign.START_SHAPE, _as_attempt, "startedAt"),
    campaign.ENDING: RecordType(campaign.ENDING_SHAPE, _as_attempt, "endedAt"),
    campaign.RETRY: RecordType(campaign.RETRY_SHAPE, _as_attempt, "retriedAt"),
    campaign.ITEMS: RecordType(campaign.ITEMS_SHAPE, _by_campaign),
    amendments.CORRECTION: RecordType(amendments.CORRECTION_SHAPE, _as_stated, "correctedAt"),
    amendments.ERASURE: RecordType(amendments.ERASURE_SHAPE, _as_stated, "erasedAt"),
}

_TYPE_NAME = Pattern("[!-~]{1,128}", "missing or invalid", "a record type such as kya.evidence/v1")


class _AnyPayload:
    """The shape of the type that a payload names. Of an unknown type, only the name is checked."""

    def check(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise ShapeError(kya_strings.EXPECTED_OBJECT)
        try:
            _TYPE_NAME.check(value.get("schema"))
        except ShapeError as error:
            raise error.within("schema") from None
        if record_type := RECORD_TYPES.get(value["schema"]):
            record_type.shape.check(value)


ANY_PAYLOAD = _AnyPayload()


def originals_named_by(payload: Json) -> list[str]:
    """Return the digests that a record of a known type may have an original for."""
    named = [payload.get("artifactDigest"), payload.get("detailsDigest")]
    return [*filter(None, named), *payload.get("originals", ())]
