"""Write a bundle: a contents line, events, a slice's proofs, then any originals."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import orjson

from ...format.canonical import Json
from ...format.errors import RefusedError, VerificationError
from ...format.shapes import checked
from ...log.events import NAME, Event, StoredEvent
from ...log.sources import Source
from ...log.views import View
from ...proofs.merkle import is_included
from ...stores.originals import Originals
from . import BUNDLE
from .lines import MAX_LINE, MAX_ORIGINALS, MAX_STREAMS

_ORIGINAL_CHUNK = 3 << 16


def write_whole(
    file: BinaryIO, view: View, events: Iterable[StoredEvent], originals: Sequence[str]
) -> int:
    count = view.seal.seq + 1
    file.write(_first_line(_contents(view, count, originals)))
    file.writelines(map(_event_line, events))
    return count


def write_slice(
    file: BinaryIO, view: View, source: Source, pinned: Event | None, originals: Sequence[str]
) -> int:
    """With `pinned`, also prove that the head extends that earlier seal."""
    events = view.all_events()
    if pinned and pinned.digest == view.head:
        pinned = None
    names = [checked(NAME, name, f"the stream {name!a}") for name in sorted(view.streams)]
    contents = _contents(view, len(events), originals)
    file.write(_first_line({**contents, "streams": names, "extends": pinned and pinned.digest}))
    for event in events:
        event.verify()
        file.write(_event_line(event.stored))
    for name in names:
        proof = view.streams[name].proof
        entry = proof.entry and _hex(proof.entry)
        file.write(_line({"stream": name, "siblings": _hex(proof.siblings), "entry": entry}))
    if pinned:
        path = source.inclusion(pinned.seq, view.seal)
        root = bytes.fromhex(view.seal.payload["root"])
        if not is_included(bytes.fromhex(pinned.digest), pinned.seq, view.seal.seq, path, root):
            raise VerificationError("it cannot be shown to lie under the head's seal", pinned.seq)
        file.write(_line({"extends": pinned.to_json(), "path": _hex(path)}))
    return len(events)


def original_lines(originals: Originals, digests: Sequence[str]) -> Iterator[bytes]:
    for digest in digests:
        with originals.open_salted(digest) as file:
            while chunk := file.read(_ORIGINAL_CHUNK):
                yield _line({"original": digest, "data": base64.b64encode(chunk).decode()})


def is_bundle(path: Path) -> bool:
    """An export may replace an earlier export, and nothing else."""
    start = b'{"schema":"%b' % BUNDLE.removesuffix("v1").encode()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _contents(view: View, events: int, originals: Sequence[str]) -> Json:
    return {
        "schema": BUNDLE,
        "ledger": view.authority.ledger_id,
        "head": view.head,
        "events": events,
        "streams": None,
        "extends": None,
        "originals": list(originals),
    }


def _first_line(contents: Json) -> bytes:
    """A reader would call a bundle past these limits damaged, so none is written."""
    line, streams = _line(contents), contents["streams"] or ()
    if (
        len(contents["originals"]) > MAX_ORIGINALS
        or len(streams) > MAX_STREAMS
        or len(line) > MAX_LINE
    ):
        raise RefusedError(
            f"a bundle lists at most {MAX_ORIGINALS:,} originals and {MAX_STREAMS:,} streams, in "
            f"{MAX_LINE:,} characters; export it without originals, or as a whole ledger"
        )
    return line


def _event_line(event: StoredEvent) -> bytes:
    return b'{"header":%b,"record":%b}\n' % event


def _line(value: Json) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


def _hex(hashes: Iterable[bytes]) -> list[str]:
    return [value.hex() for value in hashes]
