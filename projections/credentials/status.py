"""The status lists as a projection of the ledger. Bit N speaks of the run whose receipt is event N.

So nothing is kept about the credentials that were issued, and two runs never share a bit.
"""

from collections.abc import Iterable, Iterator, Sequence

from ...ledger.events import Event
from ...ledger.records.kya import RECEIPT
from ...ledger.streams import subject_stream
from ...ledger.views import View
from ..corrections import Corrections
from ..policy import Policy

# Bitstring Status List 1.0 sets this minimum. Ours grow by the same step.
MIN_BITS = 131_072
MAX_BITS = 1024 * MIN_BITS


def index_of(run: Sequence[Event]) -> int:
    """A receipt that joins the run later moves its bit, and so suspends what was issued before."""
    return max(receipt.seq for receipt in run)


def scoring_receipts(view: View, subject: str, policy: Policy) -> list[Event]:
    """Return the receipts by the policy's keys, revoked ones too. A stranger's decide nothing."""
    return [
        receipt
        for receipt in view.events(subject_stream(subject), RECEIPT)
        if policy.roles.get(receipt.key_id) in ("self", "independent")
        and receipt.claimed["profileDigest"] == policy.profile
    ]


def revocations(view: View, subject: str, policy: Policy) -> dict[int, str]:
    """Return why, for every receipt of each run that can never be relied on again."""
    runs: dict[tuple[str, str], list[Event]] = {}
    for receipt in scoring_receipts(view, subject, policy):
        key = receipt.claimed["evaluatorDigest"], receipt.claimed["runId"]
        runs.setdefault(key, []).append(receipt)
    corrections = Corrections(view)
    revoked: dict[int, str] = {}
    for run in runs.values():
        if why := next(_reasons(run, policy, corrections), None):
            revoked |= {receipt.seq: why for receipt in run}
    return revoked


def revocation_bits(head_seq: int, revoked: Iterable[int], earlier: bytes = b"") -> bytes:
    """A revocation is final, so the bits of an `earlier` list stay set whatever the policy says."""
    bits = bytearray(earlier.ljust(_size(head_seq), b"\0"))
    for index in revoked:
        bits[index // 8] |= _mask(index)
    return bytes(bits)


def suspension_bits(head_seq: int, reliable: Iterable[int]) -> bytes:
    """Every bit is set but those of runs found reliable, so what the list never saw fails."""
    bits = bytearray(b"\xff" * _size(head_seq))
    for index in reliable:
        bits[index // 8] &= ~_mask(index)
    return bytes(bits)


def is_set(bits: bytes, index: int) -> bool:
    return bool(bits[index // 8] & _mask(index))


def _reasons(run: Sequence[Event], policy: Policy, corrections: Corrections) -> Iterator[str]:
    for receipt in run:
        if receipt.claimed["subjectDigest"] in policy.kya["revokedSubjectDigests"]:
            yield "the policy revokes the subject"
        if receipt.claimed["id"] in policy.kya["revokedEvidenceIds"]:
            yield f"the policy revokes the receipt {receipt.payload['id']}"
        if receipt.key_id in policy.revoked_keys:
            yield f"the policy revokes the key {receipt.key_id}"
        if corrections.compromise_of(receipt):
            yield f"the key {receipt.key_id} was compromised"
        for correction in filter(policy.trusts, corrections.of(receipt)):
            yield f"event {correction.seq} corrects a receipt: {correction.payload['reason']}"


def _size(head_seq: int) -> int:
    return (head_seq // MIN_BITS + 1) * MIN_BITS // 8


def _mask(index: int) -> int:
    return 0x80 >> index % 8  # index 0 is the leftmost bit
