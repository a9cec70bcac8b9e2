"""Say something about what is already in the ledger: correct a record, or erase an original."""

from contextlib import nullcontext

from ...ledger.format.canonical import Json
from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.proofs.streams import LEDGER_STREAM, subject_stream
from ...ledger.records import RECORD_TYPES, originals_named_by
from ...ledger.records.amendments import CORRECTION, ERASURE
from ...ledger.records.universe import UNIVERSES_STREAM
from ...ledger.write.intake import Offered
from ...projections.campaigns.accounts import RESULT_RECORDS, Account, campaign_needs
from ..support.arguments import as_digest
from ..support.committing import kept_original
from ..support.lookup import find_event


def correction_of(target: Event, reason: str, details: str | None, at: str) -> Json:
    return {
        "schema": CORRECTION,
        "target": target.record_digest,
        "streams": list(target.header.streams),
        "reason": reason,
        "detailsDigest": details,
        "correctedAt": at,
    }


def correct(
    ledger: Ledger, record: str, reason: str, details: bytes | None, key: SigningKey
) -> Json:
    """Put a record in doubt. That can withhold a pass; it never clears a failure or a trigger."""
    ledger.require_writable()
    target = find_event(ledger, ledger.view(), record)
    if not target.header.streams or LEDGER_STREAM in target.header.streams:
        raise RefusedError("a seal or a key record cannot be corrected; see `kya key retire`")
    with kept_original(ledger, details) if details else nullcontext() as original:
        payload = correction_of(target, reason, original, ledger.clock())
        if target.type in RESULT_RECORDS:  # a verdict looks for it in the subject's stream
            payload["streams"].append(subject_stream(_subject_of(ledger, target.payload)))
        appended = ledger.append([Offered(sign(payload, key), "the correction")])
    return {"head": appended.head, "seq": appended.seqs[0], "target": target.record_digest}


def holds_universes(ledger: Ledger) -> bool:
    """Whether a correction may bear on a universe."""
    return bool(ledger.view(lambda _view: [UNIVERSES_STREAM]).events(UNIVERSES_STREAM))


def erase(ledger: Ledger, original: str, reason: str, key: SigningKey) -> Json:
    """Record the erasure, then delete the file. Every head stays valid."""
    ledger.require_writable()
    original, view = as_digest(original, "original"), ledger.view()
    events = [event for event in ledger.mentions(view, original) if event.type in RECORD_TYPES]
    naming = [event for event in events if original in originals_named_by(event.payload)]
    if not naming:
        raise RefusedError(f"no record names the original {original}; `kya show` lists a record's")
    head: str = view.head
    was_held = original in ledger.originals  # and a store that cannot be reached stops it here
    # An erasure that was cut off after its record is only finished.
    if not any(event.type == ERASURE and event.key_id == key.id for event in events):
        streams = sorted({name for event in naming for name in event.header.streams})
        erasure = {"original": original, "streams": streams, "reason": reason}
        payload = {"schema": ERASURE, **erasure, "erasedAt": ledger.clock()}
        head = ledger.append([Offered(sign(payload, key), "the erasure")]).head
    ledger.originals.remove(original)
    named_by = [event.seq for event in naming]
    return {"head": head, "original": original, "namedBy": named_by, "deleted": was_held}


def _subject_of(ledger: Ledger, chunk: Json) -> str:
    view = ledger.view(campaign_needs(chunk["campaign"]))
    return Account.of(view, chunk["campaign"]).attempt(chunk["attemptId"]).subject
