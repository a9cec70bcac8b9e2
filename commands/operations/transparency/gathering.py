"""Ask witnesses to cosign the newest head, and record what they answer."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from threading import Lock

from ....ledger.exchange.web import Reply, WebSite
from ....ledger.format.canonical import Json
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import (
    ForkError,
    KyaError,
    RefusedError,
    StorageError,
    VerificationError,
)
from ....ledger.format.keys import SigningKey
from ....ledger.format.times import CLOCK_SKEW, DAY, SECOND, later, millis
from ....ledger.ledger import Ledger
from ....ledger.log.checkpoint_trees import HeadTree
from ....ledger.log.views import Needs, View
from ....ledger.proofs.checkpoints import Checkpoint
from ....ledger.proofs.notes import (
    MAX_NOTE_CHARACTERS,
    NoteKey,
    Signature,
    decode_number,
    parse_signatures,
)
from ....ledger.proofs.receipts import SIZE_MEDIA_TYPE, AddCheckpoint
from ....ledger.records.witnessing import COSIGNED, MAX_INDEX_NODES, witnessed_stream
from ....projections.evidence.results import Result
from ....projections.witnesses.quorum import Demand
from ....projections.witnesses.witnessed_view import index_nodes_of
from ...support.arguments import Document, as_policy
from ..slices import slice_needs
from .checkpoints import demand_of, signed_checkpoint

_TRIES = 4
_HINTS = {
    403: "it does not trust this ledger's key; send it the output of `kya checkpoint key`",
    404: "it does not follow this ledger; send it the output of `kya checkpoint key`",
}


class GatheringResult(Result):
    @property
    def vouched(self) -> bool:
        """Whether the policy's demand is met, and no witness saw another history."""
        conflict = any(failure["conflict"] for failure in self.json["failures"])
        return self.json["witnesses"]["met"] and not conflict


def gather(
    ledger: Ledger,
    policy: Document,
    *,
    subjects: Sequence[str] = (),
    campaigns: Sequence[str] = (),
    key: SigningKey | None = None,
    seconds: float = 30,
) -> GatheringResult:
    """Ask each of the policy's witnesses. Whatever is cosigned is recorded, quorum or not.

    The record also proves the streams of `subjects` and `campaigns` under the cosigned head, which
    their slices need once other commits have followed. `key` signs the record, and earns no trust.
    """
    wanted = as_policy(policy)
    demand = demand_of(wanted)
    entries = wanted.witnesses["keys"] if wanted.witnesses else []
    urls = {each: entry.get("url") for each, entry in zip(demand.witnesses, entries, strict=True)}
    ledger.require_writable()
    signer = key or ledger.keys.load()
    slices = [slice_needs(subject, None) for subject in subjects]
    slices += [slice_needs(None, campaign) for campaign in campaigns]
    view = ledger.view(partial(_proofs_to_carry, ledger.clock(), slices))
    nodes = sorted({node.hex() for node in index_nodes_of(view)})
    if len(nodes) > MAX_INDEX_NODES:
        raise RefusedError("these have too many streams for one record; name fewer")
    checkpoint, tree = signed_checkpoint(ledger, view)
    asking = _Asking(ledger, checkpoint, tree, seconds, Lock())
    with ThreadPoolExecutor(len(urls)) as pool:
        answers = dict(zip(urls, pool.map(asking.outcome, urls, urls.values()), strict=True))
    lines = [line for answer in answers.values() if isinstance(answer, list) for line in answer]
    cosigned = checkpoint.with_signatures(lines)
    head: str = view.head
    if lines:
        payload = {
            "schema": COSIGNED,
            "gatheredAt": ledger.clock(),
            "checkpoint": cosigned.encode(),
            "seal": view.seal.to_json(),
            "path": [sibling.hex() for sibling in tree.inclusion(view.seal.seq)[1]],
            "indexNodes": nodes,
        }
        head = ledger.append([sign(payload, signer)]).head
    return GatheringResult({"head": head, **_report(view, demand, cosigned, answers)})


def _proofs_to_carry(now: str, slices: Sequence[Needs | None], view: View) -> Iterator[str]:
    """The record's own stream is all that its commit changes. Midnight may come in between."""
    yield from (witnessed_stream(later(now, days * DAY)) for days in (0, 1))
    for needs in filter(None, slices):
        yield from needs(view)


def _report(
    view: View,
    demand: Demand,
    cosigned: Checkpoint,
    answers: Mapping[NoteKey, list[Signature] | KyaError],
) -> Json:
    tally = demand.tally(demand.cosignatures_on(cosigned))
    return {
        "checkpoint": cosigned.encode(),
        "witnesses": {**tally.to_json(), "head": view.head, "headSeq": view.seal.seq},
        "failures": [
            {"name": witness.name, "reason": str(error), "conflict": isinstance(error, ForkError)}
            for witness, error in answers.items()
            if isinstance(error, KyaError)
        ],
    }


@dataclass(frozen=True)
class _Asking:
    ledger: Ledger
    checkpoint: Checkpoint
    tree: HeadTree
    seconds: float
    reading: Lock

    def outcome(self, witness: NoteKey, url: str | None) -> list[Signature] | KyaError:
        """One witness's failure must not cost the others' cosignatures."""
        if not url:
            return RefusedError("the policy gives no address; add one with `kya policy witness`")
        try:
            with closing(WebSite(url, self.seconds)) as site:
                return self._cosignatures(witness, self._submit(site))
        except (RefusedError, StorageError, ForkError) as error:
            return error

    def _submit(self, site: WebSite) -> Reply:
        old_size = 0
        for _ in range(_TRIES):
            with self.reading:
                request = AddCheckpoint(old_size, self.tree.consistency(old_size), self.checkpoint)
            reply = site.request("add-checkpoint", MAX_NOTE_CHARACTERS, request.encode())
            if reply.status != 409:
                return reply
            # Version 1.0.0 of the protocol answers 409 here, where later ones answer 422.
            said, level = reply.body.decode(errors="replace").strip(), old_size == self.tree.size
            unsized = level and reply.media_type != SIZE_MEDIA_TYPE
            size = old_size if unsized else decode_number(said, "the size that it holds")
            if level and size == old_size:
                raise ForkError("it says that it cosigned another root at this size")
            if size > self.tree.size:
                raise self._ahead(size)
            old_size = size
        raise StorageError("its size keeps changing; is another `kya witness gather` running?")

    def _ahead(self, size: int) -> KyaError:
        with self.reading:
            newest = self.ledger.view().seal.seq
        if size <= newest + 1:
            return StorageError("another `kya witness gather` got there first, with a later head")
        return ForkError(
            f"it says that it cosigned event {size - 1}, and this ledger ends at event {newest}: "
            "was it restored from a backup?"
        )

    def _cosignatures(self, witness: NoteKey, reply: Reply) -> list[Signature]:
        text = reply.body.decode(errors="replace")
        if reply.status == 422:
            raise ForkError(f"it refuses this history: {text.strip():.400}")
        if reply.status != 200:
            raise RefusedError(
                f"HTTP {reply.status}: {_HINTS.get(reply.status, text.strip()):.400}"
            )
        # Lines that are not its own are dropped: they would spoil the note for every reader.
        lines = self.checkpoint.with_only(parse_signatures(text)).lines_of(witness)
        lines = list({line.key_id: line for line in lines}.values())
        try:
            cosigned = self.checkpoint.with_only(lines).cosigned_by(witness)
        except VerificationError as error:
            raise RefusedError(str(error)) from None
        if not cosigned:
            raise RefusedError("its answer has no cosignature by the policy's key")
        if cosigned.seen * SECOND > millis(self.ledger.clock()) + CLOCK_SKEW:
            raise RefusedError("its clock is more than five minutes ahead of ours")
        return lines
