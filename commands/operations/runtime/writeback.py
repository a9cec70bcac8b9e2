"""Write a verdict back to DataHub: prepare it, have another key approve it, then apply it."""

from ....ledger.format.canonical import Json, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import checked
from ....ledger.ledger import Ledger
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.filing import untyped
from ....ledger.records.writeback import (
    APPROVAL,
    FLOW_URN,
    REQUEST,
    REQUEST_V2,
    REQUESTS,
    STEP,
    WritebackOperations,
)
from ....ledger.write.intake import Offered
from ....projections.render.text.writebacks import flow_for, operations_for
from ....projections.runtime.standing import RuntimeTrust
from ....projections.runtime.status import VERIFIED
from ....projections.runtime.writeback import Writeback
from ...connectors.catalogs.datahub import CatalogError, DataHub, as_server
from ...support.arguments import Document, as_policy
from ...support.lookup import find_event
from ...support.masking import mask
from ...support.numbered_rules import rules_at
from .detection import detect


def prepare(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    server: str,
    target: str,
    evaluator: str | None,
    key: SigningKey,
    create_flow: bool = False,
) -> Json:
    """Put the exact operations on record. The catalog is not contacted."""
    rules = as_policy(policy)
    _require_trusted(policy, key)
    if target not in rules.writeback_targets:
        raise RefusedError(
            f"the policy does not allow writing to {target}; "
            "see `kya policy set --writeback-target`"
        )
    if create_flow:
        checked(FLOW_URN, target, "the target to create")
    found = detect(ledger, subject, policy, evaluator=evaluator)
    if found.status == VERIFIED:
        raise RefusedError("it is VERIFIED, so there is nothing to review")
    operations = operations_for(found.members, as_server(server), target)
    operations["document"]["text"] = mask(operations["document"]["text"])
    creation = {"flow": flow_for(found.members)} if create_flow else {}
    payload = {
        "schema": REQUEST_V2 if create_flow else REQUEST,
        "subjectDigest": found.json["subject"],
        "head": found.head,
        "policyDigest": rules.digest,
        "operations": {**operations, **creation},
        "requestedAt": ledger.clock(),
    }
    seq = ledger.append([Offered(sign(payload, key), "the request")]).seqs[0]
    return read(ledger, str(seq), policy).to_json()


def read(
    ledger: Ledger,
    request: str,
    policy: Document,
    *,
    head: str | None = None,
    rules: int | None = None,
) -> Writeback:
    under = rules_at(head, rules)
    event = find_event(ledger, ledger.view(head=head), request)
    if event.type not in REQUESTS:
        raise RefusedError(
            f"event {event.seq} is a {event.type}, not a writeback request"
            "; see `kya log --type request`"
        )
    view = ledger.view(lambda _view: [subject_stream(event.payload["subjectDigest"])], head=head)
    relied_on = as_policy(policy)
    relied_on.check_readable(view, view.all_events())
    return Writeback(RuntimeTrust(view, relied_on, under), event, ledger.clock())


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
        step = {
            "operation": operation,
            "state": state,
            "detail": detail and mask(detail),
            "at": ledger.clock(),
        }
        _append(ledger, writeback, {"schema": STEP, **step}, key)

    record("started")
    try:
        hub.connect()
        was_created = _create_missing_target(hub, writeback)
        was_there = _is_there(hub, operation, writeback.operations)
        if not was_there:
            _write(hub, operation, writeback)
            if not _is_there(hub, operation, writeback.operations):
                raise CatalogError("it was written, but does not read back")
    except CatalogError as error:
        record("failed", str(error))
        return False
    detail = "it was there already" if was_there else "written, and read back"
    record("verified", f"the DataFlow was created; {detail}" if was_created else detail)
    return True


def _create_missing_target(hub: DataHub, writeback: Writeback) -> bool:
    """Return whether it had to be created. One that exists keeps its name and description."""
    target = writeback.operations["target"]
    if hub.is_live(target):
        return False
    if not writeback.flow:
        raise CatalogError(
            "the target does not exist, and a write would make it up; "
            "see `kya writeback prepare --create-flow`"
        )
    if hub.has_held(target):
        raise CatalogError("the target was removed from the catalog, and is left so")
    hub.write_flow(target, writeback.flow)
    if hub.flow(target) != writeback.flow:
        raise CatalogError("the DataFlow was written, but does not read back")
    return True


def _is_there(hub: DataHub, operation: str, operations: WritebackOperations) -> bool:
    if operation == "tag":
        return operations["tag"] in hub.tags(operations["target"])
    found = hub.document(operations["document"]["urn"])
    if found not in (None, operations["document"]):
        raise CatalogError("the document there is not the one approved, and is left as it is")
    return found is not None


def _write(hub: DataHub, operation: str, writeback: Writeback) -> None:
    operations, target = writeback.operations, writeback.operations["target"]
    if operation == "document":
        hub.write_document(
            untyped(operations["document"]), target, writeback.request.payload["requestedAt"]
        )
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
