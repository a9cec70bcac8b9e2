"""The status lists as a projection of the ledger, so nothing is kept about what was issued.

Bit N speaks of event N. Under a JSON policy that is the last receipt of the one run assessed.
Under requirements a verdict pools runs that come and age out nightly, so it is the manifest.
"""

from collections.abc import Iterable, Iterator, Sequence

from ....ledger.format.errors import RefusedError
from ....ledger.format.times import millis
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.kya import RECEIPT
from ...evidence.builds import manifests_of, manifests_of_build
from ...evidence.corrections import Corrections
from ...evidence.documents import manifest_events
from ...evidence.policy import Policy
from ...verdict.answer import Verdict
from .claims import selected_run

# Bitstring Status List 1.0 sets this minimum. Ours grow by the same step.
MIN_BITS = 131_072
MAX_BITS = 1024 * MIN_BITS
WHEN_SET = {"revocation": "REVOKED", "suspension": "SUSPENDED"}


def index_of(run: Sequence[Event]) -> int:
    """A receipt that joins the run later moves its bit, and so suspends what was issued before."""
    return max(receipt.seq for receipt in run)


def index_to_issue(view: View, policy: Policy, verdict: Verdict) -> int:
    """Return the bit of a new credential. `view` holds the stream of the verdict's subject."""
    subject = verdict.members["subject"]
    if not (manifests := manifest_events(view, subject)):
        raise RefusedError("status lists cover only manifests in the ledger; `kya append` this one")
    if not policy.is_json:
        return manifests[0].seq
    if not (run := selected_run(view, verdict)):
        raise RefusedError("a status belongs to a run, and this has none; drop --status-url")
    if why := revocations(view, subject, policy).get(index_of(run)):
        raise RefusedError(f"this run is revoked for good, since {why}; run it again")
    return index_of(run)


def current_manifests(view: View, agent: str, policy: Policy, now: str) -> dict[str, Event]:
    """Return the manifests of each build with a trusted record that a requirement could read."""
    known, since = manifests_of(view, agent), millis(now) - policy.longest_age
    current: set[str] = set()
    for subject, manifest in known.items():
        records = filter(policy.trusts, view.events(subject_stream(subject)))
        if any(millis(record.at) > since for record in records):
            current.update(manifests_of_build(view, manifest.claimed))
    return {subject: event for subject, event in known.items() if subject in current}


def why_not_reliable(verdict: Verdict) -> list[str]:
    if verdict.reliable:
        return []
    tasks = (each for each in verdict.members.get("requirements", ()) if each["pool"])
    short = [f"{each['task']} is {each['status']}" for each in tasks if each["status"] != "met"]
    return [*short, *verdict.triggers] or ["not qualified"]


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
