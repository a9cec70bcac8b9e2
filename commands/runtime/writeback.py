"""Write a verdict back to DataHub: prepare it, have another key approve it, then apply it."""

from ...ledger.canonical import Json, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.intake import Offered
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.writeback import APPROVAL, REQUEST, STEP
from ...ledger.streams import subject_stream
from ...projections.runtime.detection import VERIFIED
from ...projections.runtime.standing import Standing
from ...projections.runtime.writeback import Writeback, operations_for
from ..arguments import Document, as_policy
from ..catalogs.datahub import CatalogError, DataHub, as_server
from ..lookup import find_event
from .detection import detect


def prepare(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    server: str,
    target: str,
    evaluator: str | None,
    key: SigningKey,
) -> Json:
    """Put the exact operations on record. The catalog is not contacted."""
    rules = as_policy(policy)
    _require_trusted(policy, key)
    if target not in rules.writeback_targets:
        raise RefusedError(
            f"the policy does not allow writing to {target}; "
            "see `kya policy set --writeback-target`"
        )
    found = detect(ledger, subject, policy, evaluator=evaluator)
    if found.status == VERIFIED:
        raise RefusedError("it is VERIFIED, so there is nothing to review")
    payload = {
        "schema": REQUEST,
        "subjectDigest": found.json["subject"],
        "head": found.head,
        "policyDigest": rules.digest,
        "operations": operations_for(found.json, as_server(server), target),
        "requestedAt": ledger.clock(),
    }
    seq = ledger.append([Offered(sign(payload, key), "the request")]).seqs[0]
    return read(ledger, str(seq), policy).to_json()


def read(ledger: Ledger, request: str, policy: Document) -> Writeback:
    event = find_event(ledger, ledger.view(), request)
    if event.type != REQUEST:
        raise RefusedError(
            f"event {event.seq} is a {event.type}, not a writeback request"
            "; see `kya log --type request`"
        )
    view = ledger.view(lambda _view: [subject_stream(event.payload["subjectDigest"])])
    rules = as_policy(policy)
    rules.check_readable(view, view.all_events())
    return Writeback(Standing(view, rules), event, ledger.clock())


def decide(ledger: Ledger, request: str, policy: Document, decision: str, key: SigningKey) -> Json:
    writeback = read(ledger, request, policy)
    obstacle = next(writeback.obstacles(), None) if decision == "approved" else None
    if problem := writeback.why_cannot_decide(key.id) or obstacle:
        raise RefusedError(problem)
    said = {"operationsDigest": digest(writeback.operations), "decision": decision}
    _append(ledger, writeback, {"schema": APPROVAL, **said, "decidedAt": ledger.clock()}, key)
    return read(ledger, request, policy).to_json()


def apply(ledger: Ledger, request: str, policy: Document, server: str, key: SigningKey) -> Json:
    """Carry out what is left. Each operation is read before and after, so none is done twice."""
    ledger.require_writable()
    _require_trusted(policy, key)
    while (writeback := read(ledger, request, policy)).remaining():
        if obstacle := next(writeback.obstacles(), None):
            raise RefusedError(obstacle)
        if not writeback.approvals():
            raise RefusedError("no approver has signed it; see `kya writeback approve`")
        # The token goes only where the person who holds it says.
        if as_server(server) != writeback.operations["server"]:
            raise RefusedError(
                f"it was approved for {writeback.operations['server']}, not {server}"
            )
        if not _take_step(ledger, writeback, DataHub(server), key):
            break
    return read(ledger, request, policy).to_json()


def _take_step(ledger: Ledger, writeback: Writeback, hub: DataHub, key: SigningKey) -> bool:
    operation = writeback.remaining()[0]

    def record(state: str, detail: str | None = None) -> None:
        step = {"operation": operation, "state": state, "detail": detail, "at": ledger.clock()}
        _append(ledger, writeback, {"schema": STEP, **step}, key)

    record("started")
    try:
        hub.connect()
        if not hub.is_live(writeback.operations["target"]):
            raise CatalogError("the target does not exist, and a write would make it up")
        was_there = _is_there(hub, operation, writeback.operations)
        if not was_there:
            _write(hub, operation, writeback)
            if not _is_there(hub, operation, writeback.operations):
                raise CatalogError("it was written, but does not read back")
    except CatalogError as error:
        record("failed", str(error))
        return False
    record("verified", "it was there already" if was_there else "written, and read back")
    return True


def _is_there(hub: DataHub, operation: str, operations: Json) -> bool:
    if operation == "tag":
        return operations["tag"] in hub.tags(operations["target"])
    found = hub.document(operations["document"]["urn"])
    if found not in (None, operations["document"]):
        raise CatalogError("the document there is not the one approved, and is left as it is")
    return found is not None


def _write(hub: DataHub, operation: str, writeback: Writeback) -> None:
    operations, target = writeback.operations, writeback.operations["target"]
    if operation == "document":
        hub.write_document(operations["document"], target, writeback.request.payload["requestedAt"])
        return
    before = hub.tags(target)
    hub.add_tag(target, operations["tag"])
    if lost := set(before) - set(hub.tags(target)):
        raise CatalogError(f"the target lost other tags: {sorted(lost)!a:.400}")


def _append(ledger: Ledger, writeback: Writeback, members: Json, key: SigningKey) -> None:
    request = writeback.request
    about = {"subjectDigest": request.payload["subjectDigest"], "request": request.record_digest}
    ledger.append([sign({**members, **about}, key)])


def _require_trusted(policy: Document, key: SigningKey) -> None:
    rules = as_policy(policy)
    if key.id not in rules.roles or key.id in rules.revoked_keys:
        raise RefusedError(f"the policy does not trust the key {key.id}; see `kya policy trust`")
