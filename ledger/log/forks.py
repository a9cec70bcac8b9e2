"""Two statements by a ledger's keys that no one history can satisfy, checkable offline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..format.canonical import Json
from ..format.errors import RefusedError, VerificationError
from ..format.keys import PublicKey
from ..format.shapes import HASH, Array, Nullable, Object, OneOf, checked
from ..proofs.checkpoints import Checkpoint, log_key, origin_of
from ..proofs.merkle import is_extended
from ..proofs.notes import LOG, NoteKey
from ..records.structure import EMBEDDED_EVENT, HANDOVER, SEAL
from ..records.witnessing import Parsed
from .authority import Authority
from .checkpoint_trees import left_siblings, root_from, root_through
from .events import Event, open_event, stored_from_json

FORK_PROOF = "kya-ledger.fork-proof/v1"

_SEAL = Object({"seal": EMBEDDED_EVENT})
_CHECKPOINT = Object(
    {"checkpoint": Parsed(Checkpoint.parse), "key": Parsed(lambda text: NoteKey.parse(text, LOG))}
)


class _Head:
    def check(self, value: Any) -> None:
        (_SEAL if isinstance(value, dict) and "seal" in value else _CHECKPOINT).check(value)


_FORK_PROOF = Object(
    {
        "schema": OneOf(FORK_PROOF),
        "earlier": _Head(),
        "later": _Head(),
        "leaf": Nullable(HASH),
        "path": Array(HASH, 0, 63),
        "edge": Array(HASH, 0, 63),
        "keyRecords": Array(EMBEDDED_EVENT, 0, 4096),
    }
)


def ledger_keys(key_records: Sequence[Event]) -> set[str]:
    """Return the id of every key that the `ledger` stream has ever allowed to seal."""
    handed = (event.payload["keyId"] for event in key_records if event.type == HANDOVER)
    return {key_records[0].key_id, *handed}


@dataclass(frozen=True)
class SignedHead:
    """A seal or a checkpoint whose signature holds. `last` is the last event that it covers."""

    signer: PublicKey
    last: int
    stated: Event | Checkpoint

    @classmethod
    def of_seal(cls, seal: Event) -> "SignedHead":
        payload = seal.payload
        # The header is not signed: anyone could change it, and so make a second head.
        signed = payload.get("size"), payload.get("prev"), payload.get("at")
        if seal.type != SEAL or signed != (seal.seq, seal.header.prev, seal.at):
            raise VerificationError("it is not a seal in the place that it states", seal.seq)
        return cls(seal.signer, seal.seq, seal)

    @classmethod
    def of_checkpoint(cls, checkpoint: Checkpoint, keys: Sequence[NoteKey]) -> "SignedHead":
        if not checkpoint.size:
            raise RefusedError("a checkpoint of no events conflicts with nothing")
        return cls(checkpoint.signer_among(keys).public, checkpoint.size - 1, checkpoint)

    @classmethod
    def from_json(cls, head: Json) -> "SignedHead":
        if "seal" in head:
            return cls.of_seal(open_event(stored_from_json(head["seal"])))
        key = NoteKey.parse(head["key"], LOG)
        return cls.of_checkpoint(Checkpoint.parse(head["checkpoint"]), [key])

    def to_json(self) -> Json:
        if isinstance(self.stated, Event):
            return {"seal": self.stated.to_json()}
        key = log_key(self.stated.origin, self.signer)
        return {"checkpoint": self.stated.encode(), "key": str(key)}

    def is_root(self, root: bytes, edge: Sequence[bytes]) -> bool:
        """Whether the events up to `last` have this root. `edge` is the path of the last."""
        if isinstance(self.stated, Checkpoint):
            return root == self.stated.root
        before, leaf = map(bytes.fromhex, (self.stated.payload["root"], self.stated.digest))
        return is_extended(before, leaf, self.last, self.last + 1, edge, root)


@dataclass(frozen=True)
class ForkProof:
    """`leaf` and `path` show what the tree of `later` holds where `earlier` ends.

    `edge` is the path of a later seal in its own tree. Two seals, or two checkpoints, that end
    at one place need none of these. `key_records` tie the signers to a ledger's id.
    """

    earlier: SignedHead
    later: SignedHead
    leaf: bytes | None = None
    path: Sequence[bytes] = ()
    edge: Sequence[bytes] = ()
    key_records: Sequence[Event] = ()

    @classmethod
    def from_json(cls, document: Any, label: str) -> "ForkProof":
        checked(_FORK_PROOF, document, f"{label} is not a fork proof")
        return cls(
            SignedHead.from_json(document["earlier"]),
            SignedHead.from_json(document["later"]),
            bytes.fromhex(document["leaf"]) if document["leaf"] else None,
            [bytes.fromhex(sibling) for sibling in document["path"]],
            [bytes.fromhex(sibling) for sibling in document["edge"]],
            [open_event(stored_from_json(event)) for event in document["keyRecords"]],
        )

    def to_json(self) -> Json:
        return {
            "schema": FORK_PROOF,
            "earlier": self.earlier.to_json(),
            "later": self.later.to_json(),
            "leaf": self.leaf.hex() if self.leaf else None,
            "path": [sibling.hex() for sibling in self.path],
            "edge": [sibling.hex() for sibling in self.edge],
            "keyRecords": [event.to_json() for event in self.key_records],
        }

    def verify(self, *, ledger_id: str | None = None, keys: Sequence[NoteKey] = ()) -> None:
        """Raise unless this shows a fork of the ledger with that id, or of the log of those keys.

        Anyone can fork a ledger of their own and give it any origin, so one of them is needed.
        """
        if not ledger_id and not keys:
            raise RefusedError("say whose fork it should be: give a ledger's id or a log's key")
        self.check_one_ledger()
        if ledger_id and ledger_id != self.ledger_id:
            raise VerificationError(f"it is not about the ledger {ledger_id}")
        for head in (self.earlier, self.later):
            if keys and log_key(self.origin, head.signer) not in keys:
                raise VerificationError(f"a head's key, {head.signer.id}, is none of those given")
        if not self.conflicts():
            raise VerificationError("its two heads fit one history")

    @property
    def ledger_id(self) -> str | None:
        return self.key_records[0].digest if self.key_records else None

    def conflicts(self) -> bool:
        earlier, later = self.earlier, self.later
        if self.leaf is not None:
            at, size = earlier.last, later.last + 1
            root = root_from(at, size, self.leaf, self.path)
            if not root or not later.is_root(root, self.edge):
                raise VerificationError("its path does not lead to the later head")
            prefix = root_through(at, size, self.leaf, self.path)
            return not earlier.is_root(prefix, left_siblings(at, size, self.path))
        match earlier.stated, later.stated:
            case Event() as one, Event() as other if one.seq == other.seq:
                return one.digest != other.digest
            case Checkpoint() as first, Checkpoint() as second if first.size == second.size:
                return first.root != second.root
        raise VerificationError("it lacks the path that would compare its two heads")

    def check_one_ledger(self) -> None:
        heads = self.earlier, self.later
        if not self.key_records:
            origins = {getattr(head.stated, "origin", None) for head in heads}
            if len(origins) > 1 or None in origins:
                raise VerificationError("nothing shows that its two heads are of one ledger")
            return
        authority = Authority.after(self.key_records)
        # A key may have sealed on one branch after it was handed over on the other.
        keys = ledger_keys(self.key_records)
        for head in heads:
            if isinstance(head.stated, Event):
                is_ours = head.stated.payload["ledger"] == authority.ledger_id
            else:
                is_ours = head.stated.origin == self.origin
            if not is_ours or head.signer.id not in keys:
                raise VerificationError("one of its heads is not signed for this ledger")

    @property
    def origin(self) -> str:
        if not self.key_records and isinstance(self.later.stated, Checkpoint):
            return self.later.stated.origin
        genesis = self.key_records[0]
        return origin_of(genesis.payload["origin"], genesis.digest)
