"""Disclose an assessor's ties, declare another's, withdraw either, and ask for standing."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import cast

from ...ledger.format.canonical import Json, digest
from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import SigningKey
from ...ledger.format.shapes import HASH, Text, checked
from ...ledger.format.times import later, system_clock, to_time
from ...ledger.ledger import Ledger
from ...ledger.machine.files import read_json
from ...ledger.records.disclosure import (
    DECLARATION,
    DISCLOSURE,
    DISCLOSURE_SHAPE,
    LONGEST_VALIDITY,
    OWN,
    WITHDRAWAL,
    Disclosure,
)
from ...projections.answers.disclosures.admission import StandingPolicy, why_not_withdrawn
from ...projections.answers.disclosures.forms import FileStandingsJson
from ...projections.answers.disclosures.recorded import Standings, standing_at, streams_of
from ...projections.answers.disclosures.standing import standing_of_files
from ...projections.evidence.policy import Policy
from ...projections.evidence.results import Result
from ...projections.kya.verification import Signed
from ...projections.verdict.incidents import as_signed
from ..support.arguments import Document, File, Time, as_digest
from ..support.committing import kept_original
from ..support.lookup import find_event
from ..support.numbered_rules import rules_at
from ..support.questions import now_or_clock

USUAL_VALIDITY = timedelta(days=365)


def operator_digest(operator: str) -> str:
    """Take a digest as it is. A name, such as a manifest's principal, is hashed as spelled."""
    name = operator.strip()
    if HASH.matches(name.lower()):
        return name.lower()
    return digest({"operator": checked(Text(512), name, "operator")})


def disclose(
    ledger: Ledger,
    operator: str,
    relationships: Sequence[str],
    details: str | bytes,
    *,
    about: str | None = None,
    engagement_ended: Time | None = None,
    valid_for: timedelta = USUAL_VALIDITY,
    key: SigningKey | None = None,
) -> Result:
    """State the signer's own ties to an operator, or with `about`, those of another key."""
    key, now = key or ledger.keys.load(), ledger.clock()
    assessor = key.id if about is None else as_digest(about, "the assessor's key id")
    if about is not None and assessor == key.id:
        raise RefusedError("that is the signer's own key; use `kya disclosure file`")
    members = {
        "kind": OWN if about is None else DECLARATION,
        "assessorKeyId": assessor,
        "operatorDigest": operator_digest(operator),
        "relationships": sorted(set(relationships)),
        "priorEngagementEndedAt": to_time(engagement_ended) if engagement_ended else None,
        "refId": None,
        "refDigest": None,
        "issuedAt": now,
        "expiresAt": later(now, valid_for // timedelta(milliseconds=1)),
    }
    return _file(ledger, members, details, key)


def withdraw_disclosure(
    ledger: Ledger, event: str, details: str | bytes, *, key: SigningKey | None = None
) -> Result:
    """Take back a disclosure or a declaration, by its event's number or its record's digest."""
    key, target = key or ledger.keys.load(), find_event(ledger, ledger.view(), event)
    if target.type != DISCLOSURE or target.payload["kind"] == WITHDRAWAL:
        raise RefusedError(
            f"event {target.seq} is no disclosure and no declaration"
            "; see `kya log --type disclosure`"
        )
    now = max(ledger.clock(), target.payload["issuedAt"])
    members = {
        **{name: target.payload[name] for name in ("assessorKeyId", "operatorDigest")},
        "kind": WITHDRAWAL,
        "relationships": [],
        "priorEngagementEndedAt": None,
        "refId": target.payload["id"],
        "refDigest": target.record_digest,
        "issuedAt": now,
        "expiresAt": later(now, LONGEST_VALIDITY),
    }
    if problem := why_not_withdrawn(
        as_signed(target), Signed(cast(Disclosure, members), key.id, ""), now
    ):
        raise RefusedError(f"{problem}: only the key {target.key_id} can withdraw that")
    return _file(ledger, members, details, key)


def standing(
    ledger: Ledger,
    policy: Document,
    *,
    operator: str | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
    now: Time | None = None,
) -> Standings:
    """Take a standing policy, or an operator and a relying party's policy. A pin is advanced."""
    asked, under = as_standing_policy(policy, operator), rules_at(head, rules)
    view = ledger.view(lambda _view: streams_of(asked), head=head, pin=pin)
    return standing_at(view, asked, now_or_clock(ledger, view, now), under)


def standing_from_files(
    records: Path, policy: Path, operator: str | None, now: str | None
) -> FileStandingsJson:
    asked = as_standing_policy(policy, operator)
    return standing_of_files(read_json(records), asked, now or system_clock())


def as_standing_policy(given: Document, operator: str | None) -> StandingPolicy:
    document = given if isinstance(given, dict) else read_json(Path(given))
    label = "policy" if isinstance(given, dict) else str(given)
    if not (isinstance(document, dict) and "schema" in document):
        asked = StandingPolicy(document, label)
        if operator is not None and operator_digest(operator) != asked.operator:
            raise RefusedError(f"{label} is about another operator, {asked.operator}")
        return asked
    policy = Policy(document, label)
    if operator is None:
        raise RefusedError(f"{label} names no operator; give --operator")
    if "independent" not in policy.roles.values():
        raise RefusedError(f"{label} trusts no key as independent, so there is nobody to ask about")
    return StandingPolicy(StandingPolicy.implied_by(policy, operator_digest(operator)))


def _file(ledger: Ledger, members: Json, details: str | bytes, key: SigningKey) -> Result:
    with kept_original(ledger, details) as original:
        name = f"{members['kind']}-{secrets.token_hex(4)}"
        payload = {"schema": DISCLOSURE, "id": name, **members, "detailsDigest": original}
        record = sign(checked(DISCLOSURE_SHAPE, payload, members["kind"]), key)
        appended = ledger.append([record])
    place = {"head": appended.head, "seq": appended.seqs[0], "record": digest(record)}
    return Result({**place, "key": key.id, "payload": payload})
