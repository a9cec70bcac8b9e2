"""Compute both status lists at one head, and sign them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.events import open_event
from ...ledger.files import locked, os_errors, writing
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.kya import MANIFEST, PROFILE_SHAPE
from ...ledger.views import View, check_extension
from ...projections.credentials import status
from ...projections.credentials.claims import place_of, selected_run
from ...projections.credentials.documents import StatusList, list_file, list_location
from ...projections.credentials.problems import RejectedError
from ...projections.policy import Policy
from ...projections.results import Result, stamp
from ..answers import verdicts
from ..arguments import Document, File, Time, as_document, as_policy
from ..questions import now_or_clock
from .dids import did_of
from .issuing import as_status_url, end_of, require_unretired, subject_view
from .lists import pack, read_list
from .tokens import sign_token

PUBLISHED = "kya-ledger.status-lists/v1"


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
    now: Time | None = None,
) -> Result:
    """Write or renew both lists in the folder `out`. What it already revokes stays revoked."""
    terms, url, folder = as_policy(policy), as_status_url(status_url), Path(out)
    supplied = None if profile is None else as_document(profile, PROFILE_SHAPE, "profile")
    with os_errors(f"create {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):  # or a slower run could replace newer lists with older ones
        view = ledger.view(head=head, pin=pin)
        terms.check_readable(view, ())
        require_unretired(view, key)
        at = now_or_clock(ledger, view, now)
        until = end_of(at, valid_for)
        earlier = _earlier_revocations(ledger, view, folder, url, key)
        survey = _Survey(ledger, view, terms, supplied, now, at, earlier)
        revoked, runs = survey.take()
        reliable = [run["index"] for run in runs if run["status"] == "valid"]
        # Suspension first: whatever is revoked is suspended too, should the second write fail.
        bits = {
            "suspension": status.suspension_bits(view.seal.seq, reliable),
            "revocation": status.revocation_bits(view.seal.seq, revoked, earlier),
        }
        result, written = stamp(PUBLISHED, view), []
        place, issuer = place_of(result, terms), did_of(key.public)
        for purpose, content in bits.items():
            document = StatusList(issuer, url, purpose, place, at, until, pack(content))
            path = folder / list_file(purpose)
            with writing(path, replace=True) as file:
                file.write(sign_token(document.to_json(), key).encode())
            written.append({"id": document.location, "file": str(path)})
    members = {"issuer": issuer, "at": at, "validUntil": until, "lists": written, "runs": runs}
    return Result({**result, **place, **members})


@dataclass(frozen=True)
class _Survey:
    """The standing of every subject at the head of `view`. `now` is None for the present."""

    ledger: Ledger
    view: View
    policy: Policy
    profile: Json | None
    now: Time | None
    at: str
    earlier: bytes

    def take(self) -> tuple[list[int], list[Json]]:
        """Return the revoked bits, and the newest run of each current subject and evaluator."""
        revoked: list[int] = []
        runs: list[Json] = []
        for subject, manifest in self._manifests().items():
            view = subject_view(self.ledger, subject, self.view.head)
            why_revoked = status.revocations(view, subject, self.policy)
            revoked += why_revoked
            if self.at < manifest["expiresAt"]:
                about = {"agentId": manifest["agent"]["id"], "subject": subject}
                runs += ({**about, **run} for run in self._runs(view, subject, why_revoked))
        return revoked, runs

    def _manifests(self) -> dict[str, Json]:
        """Follow the whole chain, since no stream lists the subjects."""
        marker = f'"type":"{MANIFEST}"'.encode()
        found = [each for each in self.ledger.stored_events(self.view) if marker in each.header]
        return {
            digest(event.claimed): event.claimed
            for event in map(open_event, found)
            if event.type == MANIFEST and event.claimed["scope"]["id"] == self.policy.kya["scopeId"]
        }

    def _runs(self, view: View, subject: str, why_revoked: dict[int, str]) -> Iterator[Json]:
        receipts = status.scoring_receipts(view, subject, self.policy)
        newest = {receipt.claimed["evaluatorDigest"]: receipt.seq for receipt in receipts}
        for evaluator, last in newest.items():
            if self.policy.evaluator not in (None, evaluator):
                continue
            selected, reasons = self._judge(view, subject, evaluator)
            index = last if selected is None else selected
            state = "suspended" if reasons else "valid"
            if index in why_revoked:
                state, reasons = "revoked", [why_revoked[index]]
            elif index < len(self.earlier) * 8 and status.is_set(self.earlier, index):
                state, reasons = "revoked", ["an earlier list revoked it"]
            yield {
                "evaluatorDigest": evaluator,
                "index": index,
                "status": state,
                "reasons": reasons,
            }

    def _judge(self, view: View, subject: str, evaluator: str) -> tuple[int | None, list[str]]:
        """Return the selected run's bit, and the reasons not to rely on it."""
        try:
            verdict = verdicts.currency(
                self.ledger,
                subject,
                self.policy.document,
                evaluator=evaluator,
                profile=self.profile,
                head=view.head,
                now=self.now,
            )
        except RefusedError as error:  # one subject must not keep the others' news from going out
            return None, [str(error)]
        run = selected_run(view, verdict) if verdict.report["subjectDigest"] == subject else []
        reasons = [] if verdict.reliable else verdict.triggers or ["not qualified"]
        return (status.index_of(run), reasons) if run else (None, reasons or ["no usable receipt"])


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
    place = earlier.of.place
    ours = list_location(url, "revocation"), view.authority.ledger_id
    if (earlier.of.location, place["ledger"]) != ours:
        raise RefusedError(f"{path} is for another URL or ledger; {advice}")
    seal = ledger.view(head=place["head"]).seal
    if seal.seq > view.seal.seq:
        raise RefusedError(f"{path} is from a later head; write to another folder")
    check_extension(ledger.source, seal, view.seal)
    return earlier.bits
