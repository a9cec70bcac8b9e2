"""A sliced bundle as a source: it answers for the streams that it was cut for, and no others."""

from collections import defaultdict
from collections.abc import Sequence

from ...format.canonical import Json
from ...format.errors import NotInSliceError, RefusedError, VerificationError
from ...format.shapes import HASH, Array, Nullable, Object, OneOf
from ...log.events import Event, Header, StoredEvent, open_event, stored_from_json
from ...log.sources import ClaimedStream
from ...log.views import View, check_extension, read_view
from ...proofs.index import IndexProof
from ...proofs.streams import LEDGER_STREAM
from ...records.structure import EMBEDDED_EVENT, SEAL
from .lines import Lines

_EXTENSION = Object({"extends": EMBEDDED_EVENT, "path": Array(HASH, 1, 64)})


class SliceSource:
    def __init__(self, lines: Lines, contents: Json) -> None:
        """Read the slice's events and proofs. Only `verify` shows that they hold."""
        self._events = list(lines.events())
        self._members: defaultdict[str, list[StoredEvent]] = defaultdict(list)
        previous = -1
        for stored in self._events:
            header = Header.decode(stored.header)
            if header.seq <= previous:
                raise VerificationError(f"it stands after event {previous}", header.seq)
            previous = header.seq
            for name in header.streams:
                self._members[name].append(stored)
        if not self._events or LEDGER_STREAM not in contents["streams"]:
            raise lines.damaged("the slice lacks the ledger's own stream")
        self._proofs = {name: _read_proof(lines, name) for name in contents["streams"]}
        self._pinned: Event | None = None
        self._path: list[bytes] = []
        if contents["extends"]:
            self._read_extension(lines, contents["extends"])

    def verify(self) -> View:
        """Check all of the slice, whether or not a later question reads it."""
        view = read_view(self, lambda _view: self._proofs)
        proven = view.all_events()
        for event in proven:
            event.verify()
        if len(proven) != len(self._events):
            raise VerificationError("the slice holds an event that is in none of its streams")
        if self._pinned:
            check_extension(self, self._pinned, view.seal)
        return view

    def newest_seal(self) -> StoredEvent:
        last = open_event(self._events[-1])
        if last.type != SEAL:
            raise VerificationError("the slice was cut after it: no seal follows", last.seq)
        return last.stored

    def seal(self, head: str) -> StoredEvent:
        own = open_event(self.newest_seal())
        if own.digest != head:
            raise VerificationError(
                f"this slice is at head {own.digest} (event {own.seq}), not {head}: it is from "
                "another point in the history, or from another history"
            )
        return own.stored

    def streams(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        for name in names:
            if name not in self._proofs:
                raise NotInSliceError(
                    f"this slice was not cut for that question: it lacks the stream {name}. "
                    "Ask for a slice that covers it, or for the whole ledger"
                )
        return [(self._proofs[name], self._members[name]) for name in names]

    def inclusion(self, seq: int, seal: Event) -> Sequence[bytes]:
        if not self._pinned or self._pinned.seq != seq:
            raise NotInSliceError(
                f"this slice holds no proof that it extends the pinned event {seq}. "
                "Ask for one made with `kya export --pin` and your pin, or for the whole ledger"
            )
        return self._path

    def _read_extension(self, lines: Lines, head: str) -> None:
        line = lines.take(_EXTENSION, "the proof that the head extends an earlier one")
        try:
            self._pinned = open_event(stored_from_json(line["extends"]))
        except RefusedError as error:
            raise lines.damaged(str(error)) from None
        if (self._pinned.type, self._pinned.digest) != (SEAL, head):
            raise lines.damaged("the earlier head is not the one in the table of contents")
        self._path = [bytes.fromhex(sibling) for sibling in line["path"]]


def _read_proof(lines: Lines, name: str) -> IndexProof:
    shape = Object(
        {
            "stream": OneOf(name),
            "siblings": Array(HASH, 0, 256),
            "entry": Nullable(Array(HASH, 2, 2)),
        }
    )
    line = lines.take(shape, f"the proof of the stream {name}")
    entry = line["entry"] and (bytes.fromhex(line["entry"][0]), bytes.fromhex(line["entry"][1]))
    return IndexProof([bytes.fromhex(sibling) for sibling in line["siblings"]], entry)
