"""C2SP tlog-witness: cosign a checkpoint only if it extends the last one cosigned."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

from ....ledger.format.canonical import sha256
from ....ledger.format.errors import KyaError, RefusedError, VerificationError
from ....ledger.log.forks import ForkProof, SignedHead
from ....ledger.machine.files import write_json
from ....ledger.proofs.checkpoints import Checkpoint
from ....ledger.proofs.merkle import is_consistent
from ....ledger.proofs.receipts import SIZE_MEDIA_TYPE, AddCheckpoint
from .following import LogFollower
from .witness_folder import Log, WitnessFolder, origin_hash

_WAIT_SECONDS = 5
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    media_type: str = "text/plain; charset=utf-8"


class Witness:
    def __init__(self, folder: WitnessFolder, clock: Callable[[], float] = time.time) -> None:
        self._folder = folder
        self._key = folder.signing_key()
        self._clock = clock
        self._followers: defaultdict[str, LogFollower] = defaultdict(LogFollower)
        self._turns: dict[str, Lock] = {}

    def close(self) -> None:
        for follower in self._followers.values():
            follower.close()

    def latest(self, hashed_origin: str) -> Answer:
        log = self._folder.log(hashed_origin)
        if not log or not log.latest:
            return Answer(404, "nothing is cosigned for this origin\n")
        return Answer(200, log.latest.encode())

    def add_checkpoint(self, body: bytes) -> Answer:
        """Run the specification's checks in its order. A cosignature leaves only once stored."""
        try:
            request = AddCheckpoint.parse(body.decode())
        except (RefusedError, UnicodeDecodeError) as error:
            return Answer(400, f"{error}\n")
        checkpoint = request.checkpoint
        log = self._folder.log(origin_hash(checkpoint.origin))
        if not log:
            return Answer(404, "this witness does not follow that origin\n")
        try:
            signer = checkpoint.signer_among(log.keys)
        except VerificationError as error:
            return Answer(403, f"{error}\n")
        if request.old_size > checkpoint.size:
            return Answer(400, "the old size is larger than the checkpoint's\n")
        signed = checkpoint.with_only(checkpoint.note.claimed_by(signer)[:1])
        turn = self._turns.setdefault(log.origin, Lock())
        if not turn.acquire(timeout=_WAIT_SECONDS):
            return Answer(503, "an audit of this log is still running; try again\n")
        try:
            return self._advance(self._folder.log(origin_hash(log.origin)) or log, request, signed)
        finally:
            turn.release()

    def _advance(self, log: Log, request: AddCheckpoint, signed: Checkpoint) -> Answer:
        self._keep_any_fork(log, signed)
        if request.old_size != log.size:
            return Answer(409, f"{log.size}\n", SIZE_MEDIA_TYPE)
        if not _extends(log, request):
            return Answer(422, f"it does not extend the tree of size {log.size} cosigned before\n")
        if log.audit_at and (refusal := self._audit(log, signed)):
            return refusal
        name, now = self._folder.key.name, int(self._clock())
        lines = signed.cosign(name, self._key, now, audited=bool(log.audit_at))
        if not self._folder.advance(log, signed.with_signatures(lines)):
            moved = self._folder.log(origin_hash(log.origin)) or log
            return Answer(409, f"{moved.size}\n", SIZE_MEDIA_TYPE)
        return Answer(200, "".join(line.line() for line in lines))

    def _audit(self, log: Log, checkpoint: Checkpoint) -> Answer | None:
        """The caller may be anyone who saw a checkpoint, so paths and causes go to the log."""
        try:
            self._followers[log.origin].audit(log, checkpoint)
        except KyaError as error:
            _logger.warning("not cosigning size %d of %r: %r", checkpoint.size, log.origin, error)
            if not isinstance(error, VerificationError):
                return Answer(503, "the witness cannot audit the ledger up to this head yet\n")
            where = "" if error.seq is None else f" at event {error.seq}"
            return Answer(422, f"the audit failed{where}\n")
        return None

    def _keep_any_fork(self, log: Log, offered: Checkpoint) -> None:
        held = log.latest
        if not held or held.size != offered.size or held.root == offered.root:
            return
        # One proof for each log is enough, and the first is kept. Its key may have been replaced.
        with suppress(RefusedError, VerificationError):
            heads = (SignedHead.of_checkpoint(each, log.keys) for each in (held, offered))
            path = self._folder.path / "forks" / f"{origin_hash(log.origin)}.json"
            write_json(path, ForkProof(next(heads), next(heads)).to_json())
            _logger.warning("%r forked; the proof is in %s", log.origin, path)


def _extends(log: Log, request: AddCheckpoint) -> bool:
    new = request.checkpoint
    if new.size == 0 and new.root != sha256(b""):
        return False
    if not log.latest or not log.size:
        return not request.proof
    return is_consistent(log.size, log.latest.root, new.size, new.root, request.proof)
