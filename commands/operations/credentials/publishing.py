"""Compute both status lists at one head, and sign them."""

from datetime import timedelta
from pathlib import Path
from typing import cast

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.ledger import Ledger
from ....ledger.log.views import View, check_extension
from ....ledger.machine.files import locked, os_errors, writing
from ....ledger.records.kya import PROFILE_SHAPE
from ....projections.answers.credentials import status
from ....projections.answers.credentials.claims import place_of
from ....projections.answers.credentials.documents import StatusList, list_file, list_location
from ....projections.answers.credentials.forms import PublishedJson
from ....projections.answers.credentials.problems import RejectedError
from ....projections.evidence.results import Result, stamp
from ...connectors.credentials.dids import did_of
from ...connectors.credentials.lists import pack, read_list
from ...connectors.credentials.tokens import sign_token
from ...support.arguments import Document, File, Time, as_document, as_policy
from ...support.numbered_rules import rules_at
from ...support.questions import now_or_clock
from .issuing import as_status_url, end_of, require_unretired
from .survey import Survey

PUBLISHED = "kya-ledger.status-lists/v1"


class PublishedLists(Result):
    @property
    def members(self) -> PublishedJson:
        return cast(PublishedJson, self.json)


def write_status_lists(
    ledger: Ledger,
    policy: Document,
    status_url: str,
    out: File,
    *,
    key: SigningKey,
    valid_for: timedelta = timedelta(days=1),
    profile: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
    now: Time | None = None,
) -> PublishedLists:
    """Write or renew both lists in the folder `out`. What it already revokes stays revoked."""
    relied_on, url, folder = as_policy(policy), as_status_url(status_url), Path(out)
    under = rules_at(head, rules)
    supplied = None if profile is None else as_document(profile, PROFILE_SHAPE, "profile")
    with os_errors(f"create {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):  # or a slower run could replace newer lists with older ones
        view = ledger.view(head=head, pin=pin)
        relied_on.check_readable(view, ())
        require_unretired(view, key)
        at = now_or_clock(ledger, view, now)
        until = end_of(at, valid_for)
        earlier = _earlier_revocations(ledger, view, folder, url, key)
        survey = Survey(ledger, view, relied_on, supplied, now, at, earlier, under)
        revoked, runs = survey.take()
        reliable = [run["index"] for run in runs if run["status"] == "valid"]
        # Suspension first: whatever is revoked is suspended too, should the second write fail.
        bits = {
            "suspension": status.suspension_bits(view.seal.seq, reliable),
            "revocation": status.revocation_bits(view.seal.seq, revoked, earlier),
        }
        result, written = stamp(PUBLISHED, view, under), []
        place, issuer = place_of(view, relied_on, under.number), did_of(key.public)
        for purpose, content in bits.items():
            document = StatusList(issuer, url, purpose, place, at, until, pack(content))
            path = folder / list_file(purpose)
            with writing(path, replace=True) as file:
                file.write(sign_token(document.to_json(), key).encode())
            written.append({"id": document.location, "file": str(path)})
    members = {"issuer": issuer, "at": at, "validUntil": until, "lists": written, "runs": runs}
    return PublishedLists({**result, **place, **members})


def _earlier_revocations(
    ledger: Ledger, view: View, folder: Path, url: str, key: SigningKey
) -> bytes:
    """Return the bits of the revocation list in the folder, whose head this one must extend."""
    path = folder / list_file("revocation")
    if not path.exists():
        return b""
    advice = "restore it, or write to another folder"
    try:
        earlier = read_list(path, [key.public])
    except RejectedError as error:
        raise RefusedError(f"{error}; {advice}") from None
    if not isinstance(earlier.of, StatusList):
        raise RefusedError(f"{path} names no head; {advice}")
    place = earlier.of.place
    ours = list_location(url, "revocation"), view.authority.ledger_id
    if (earlier.of.location, place["ledger"]) != ours:
        raise RefusedError(f"{path} is for another URL or ledger; {advice}")
    seal = ledger.view(head=place["head"]).seal
    if seal.seq > view.seal.seq:
        raise RefusedError(f"{path} is from a later head; write to another folder")
    check_extension(ledger.source, seal, view.seal)
    return earlier.bits
