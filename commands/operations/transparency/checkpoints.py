"""Sign a ledger's checkpoint, give out receipts, and check either one offline."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ....ledger.format.canonical import MAX_BYTES, Json, parse_stored
from ....ledger.format.errors import ForkError, RefusedError, VerificationError
from ....ledger.format.times import CLOCK_SKEW, millis
from ....ledger.ledger import Ledger
from ....ledger.log.checkpoint_trees import HeadTree
from ....ledger.log.events import Event, open_event, stored_from_json
from ....ledger.log.views import View
from ....ledger.machine.files import read_text
from ....ledger.proofs.checkpoints import Checkpoint, log_key
from ....ledger.proofs.notes import NoteKey, encode64
from ....ledger.proofs.receipts import RECEIPT_FORMAT, Receipt
from ....ledger.records.structure import EMBEDDED_EVENT
from ....projections.evidence.policy import Policy
from ....projections.witnesses.cosigned import best_witnessed, ledger_origin, witness_needs
from ....projections.witnesses.quorum import Demand
from ...support.arguments import as_policy
from ...support.lookup import find_event

_MAX_FILE = 3 * MAX_BYTES


def verifier_key(view: View) -> NoteKey:
    """Return the key of this head's checkpoints. A handover changes it."""
    return log_key(ledger_origin(view), view.seal.signer)


def signed_checkpoint(ledger: Ledger, view: View) -> tuple[Checkpoint, HeadTree]:
    """A head has one checkpoint, and Ed25519 gives it the same bytes every time."""
    tree = HeadTree(ledger.source, view.seal)
    key = ledger.sealing_key(view.authority.ledger_key)
    return Checkpoint.signed(ledger_origin(view), tree.size, tree.root, key), tree


def demand_of(policy: Policy) -> Demand:
    if not policy.witnesses:
        raise RefusedError("the policy names no witnesses; add them with `kya policy witness`")
    return Demand.of(policy.witnesses)


def witnessed_checkpoint(
    ledger: Ledger, policy: Policy, head: str | None = None
) -> tuple[Checkpoint, HeadTree]:
    """Return the furthest recorded checkpoint that meets the policy. It takes no private key."""
    demand = demand_of(policy)
    newest = ledger.view(witness_needs, head=head)
    witnessed = best_witnessed(newest, demand, millis(ledger.clock()) + CLOCK_SKEW)
    if not witnessed or not witnessed.tally.at:
        raise RefusedError("no recent head has the policy's witnesses; run `kya witness gather`")
    view = ledger.view(head=witnessed.seal.digest)
    tree, key = HeadTree(ledger.source, view.seal), verifier_key(view)
    notes = [record.checkpoint for record in witnessed.records]
    signed = next((note for note in notes if _is_signed(note, key)), None)
    if not signed or signed.root != tree.root:
        raise ForkError(f"the checkpoint of event {view.seal.seq} is not this ledger's")
    lines = signed.note.claimed_by(key)[:1]
    for witness in demand.witnesses:
        found = [(seen, note) for note in notes if (seen := note.cosigned_by(witness))]
        if found:
            _, best = max(found, key=lambda pair: (bool(pair[0].audited), pair[0].seen))
            lines += best.lines_of(witness)
    return signed.with_only(lines), tree


def receipt_for(event: Event, checkpoint: Checkpoint, tree: HeadTree) -> Receipt:
    """The extra line carries the event, so that the one file can be checked by itself."""
    if event.seq >= tree.size:
        raise RefusedError(
            f"event {event.seq} came after event {tree.seal.seq}, the last that witnesses "
            "cosigned; run `kya witness gather`"
        )
    extra = b'{"header":%b,"record":%b}' % event.stored
    receipt = Receipt(event.seq, tree.inclusion(event.seq)[1], checkpoint, extra)
    receipt.check_entry(event.stored.header)
    return receipt


def read_signed(path: Path) -> Checkpoint | Receipt:
    """Read either kind of file. An editor's line ends and trailing spaces are not tampering."""
    text = read_text(path, _MAX_FILE).strip() + "\n"
    parse = Receipt.parse if text.startswith(RECEIPT_FORMAT[:-1]) else Checkpoint.parse
    with suppress(RefusedError):  # first as it is: a signed line may end in a space
        return parse(text)
    try:
        return parse("\n".join(line.rstrip(" \t") for line in text.split("\n")))
    except RefusedError as error:
        raise RefusedError(f"{path}: {error}") from None


def verify_signed(
    signed: Checkpoint | Receipt,
    keys: Sequence[NoteKey],
    policy: Policy | None,
    now: str,
    entry: bytes | None = None,
) -> Json:
    """Raise unless a log's key signed it and, of a receipt, the entry is in the tree."""
    checkpoint = signed.checkpoint if isinstance(signed, Receipt) else signed
    result: Json = {
        "key": str(checkpoint.signer_among(keys)),
        "origin": checkpoint.origin,
        "size": checkpoint.size,
        "root": encode64(checkpoint.root),
    }
    if policy:
        demand = demand_of(policy)
        tally = demand.tally(demand.cosignatures_on(checkpoint), millis(now) + CLOCK_SKEW)
        result["witnesses"] = tally.to_json()
    if isinstance(signed, Checkpoint):
        if entry is not None:
            raise RefusedError("this is a checkpoint; only a receipt proves an entry")
        return result
    result["index"] = signed.index
    if entry is not None:
        signed.check_entry(entry)
        return result
    event = _carried_event(signed)
    signed.check_entry(event.stored.header)
    return {**result, "event": {"digest": event.digest, **event.to_json()}}


def _carried_event(receipt: Receipt) -> Event:
    try:
        carried = parse_stored(receipt.extra or b"")
        EMBEDDED_EVENT.check(carried)
        stored = stored_from_json(carried)
    except RefusedError:
        raise RefusedError("the receipt carries no event; give its entry with --entry") from None
    return open_event(stored, receipt.index)


def _is_signed(checkpoint: Checkpoint, key: NoteKey) -> bool:
    try:
        return bool(checkpoint.signer_among([key]))
    except VerificationError:
        return False


def chosen_checkpoint(
    ledger: Ledger, head: str | None, policy: Path | None
) -> tuple[Checkpoint, HeadTree]:
    """With a policy, take the last one that its witnesses cosigned. Otherwise sign the head's."""
    if policy:
        return witnessed_checkpoint(ledger, as_policy(policy), head)
    return signed_checkpoint(ledger, ledger.view(head=head))


def event_receipt(
    ledger: Ledger, event: str, head: str | None, policy: Path | None
) -> tuple[Receipt, HeadTree]:
    found = find_event(ledger, ledger.view(head=head), event)
    signed, tree = chosen_checkpoint(ledger, head, policy)
    return receipt_for(found, signed, tree), tree
