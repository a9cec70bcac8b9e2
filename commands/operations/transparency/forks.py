"""Compare two heads of one ledger, and make the proof if they conflict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....ledger.exchange.bundles import is_bundle
from ....ledger.format.canonical import MAX_BYTES
from ....ledger.format.errors import RefusedError, RollbackError, VerificationError
from ....ledger.ledger import Ledger
from ....ledger.log.checkpoint_trees import HeadTree
from ....ledger.log.forks import ForkProof, SignedHead
from ....ledger.log.pins import Pin
from ....ledger.log.views import View
from ....ledger.machine.addresses import Address
from ....ledger.machine.files import read_json, read_text, write_json
from ....ledger.proofs.checkpoints import log_key
from ....ledger.proofs.notes import NoteKey
from ....ledger.proofs.receipts import Receipt
from ....ledger.proofs.streams import LEDGER_STREAM
from ....projections.evidence.results import Result, place
from ....projections.witnesses.cosigned import ledger_origin
from .checkpoints import read_signed

_MAX_PIN = 32 << 20


@dataclass(frozen=True)
class ForkFinding(Result):
    proof: ForkProof | None


def compare_heads(ledger: Ledger, other: Address, out: Path) -> ForkFinding:
    """Compare with a pin, a checkpoint, a receipt or another copy, and write any proof to `out`."""
    view, path = ledger.view(), Path(other.full)
    if other.kind == "path" and path.is_file() and not is_bundle(path):
        proof = fork_against_file(ledger, view, path)
    else:
        with Ledger(other.full, home=ledger.path) as copy:
            proof = fork_between(ledger, view, copy)
    if proof:
        write_json(out, proof.to_json())
    found = {"forked": bool(proof), "out": str(out) if proof else None}
    return ForkFinding({**place(view), **found}, proof)


def verify_fork(file: Path, ledger_id: str | None, log_keys: Sequence[NoteKey]) -> ForkFinding:
    document = read_json(file, 8 * MAX_BYTES)
    try:
        proof = ForkProof.from_json(document, str(file))
        proof.verify(ledger_id=ledger_id, keys=log_keys)
    except VerificationError as error:  # a false proof is no fault of any ledger
        return ForkFinding({"forked": False, "reason": str(error)}, None)
    whose = {"ledger": proof.ledger_id, "origin": proof.origin}
    seqs = [proof.earlier.last, proof.later.last]
    return ForkFinding({"forked": True, **whose, "seqs": seqs}, proof)


def fork_against_file(ledger: Ledger, view: View, path: Path) -> ForkProof | None:
    """Compare with a pin, a checkpoint or a receipt. None means that the ledger extends it."""
    if read_text(path, _MAX_PIN).lstrip().startswith("{"):
        return _compare(ledger, view, SignedHead.of_seal(Pin.load(path).seal))
    signed = read_signed(path)
    checkpoint = signed.checkpoint if isinstance(signed, Receipt) else signed
    signers = {event.signer for event in (*view.events(LEDGER_STREAM), view.seal)}
    keys = [log_key(ledger_origin(view), signer) for signer in signers]
    try:
        other = SignedHead.of_checkpoint(checkpoint, keys)
    except VerificationError as error:
        raise RefusedError(f"{path} is not signed for this ledger: {error}") from None
    return _compare(ledger, view, other)


def fork_between(one: Ledger, one_view: View, other: Ledger) -> ForkProof | None:
    """Compare two copies. None means that one extends the other."""
    (_, early), (longer, late) = sorted(
        [(one, one_view), (other, other.view())], key=lambda pair: pair[1].seal.seq
    )
    return _compare(longer, late, SignedHead.of_seal(early.seal), early)


def _compare(
    ledger: Ledger, view: View, other: SignedHead, other_view: View | None = None
) -> ForkProof | None:
    own = SignedHead.of_seal(view.seal)
    proof = _tied_to_ledger(ForkProof(other, own), [view, *filter(None, [other_view])])
    if other.last > own.last:
        raise RollbackError(
            f"the ledger ends at event {own.last}, before the other head, event {other.last}: "
            "this copy was rolled back or is out of date. Only the longer history can show "
            "whether they also forked; name that one with --ledger"
        )
    if other.last < own.last or type(other.stated) is not type(own.stated):
        tree = HeadTree(ledger.source, view.seal)
        leaf, path = tree.inclusion(other.last)
        proof = replace(proof, leaf=leaf, path=path, edge=tree.inclusion(own.last)[1])
    return proof if proof.conflicts() else None


def _tied_to_ledger(proof: ForkProof, views: list[View]) -> ForkProof:
    """A handover may lie on either branch, and that branch's key records name both signers."""
    for view in views:
        tied = replace(proof, key_records=view.events(LEDGER_STREAM))
        try:
            tied.check_one_ledger()
        except VerificationError:
            continue
        return tied
    raise RefusedError("the other head is of another ledger, or by a key that this one never had")
