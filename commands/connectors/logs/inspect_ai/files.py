"""The two containers of an Inspect AI log: `.json`, and `.eval`, which is a Zstandard zip."""

import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from .....ledger.format.errors import RefusedError
from ..checking import checked_as
from ..streaming import first_at, require_modest_numbers, values_at, values_at_each

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_MEMBER_BYTES = 512 << 20

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_DAMAGED = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, ValueError)
_HEADER_MEMBERS = ("version", "status", "eval", "plan")


def parts(path: Path) -> Iterator[Any]:
    """Yield the header, then each sample."""
    return _eval_parts(path) if _is_zip(path) else _json_parts(path)


def reductions(path: Path) -> Iterator[Any]:
    """Yield, for each scorer, the scores that Inspect reduced to one for each sample."""
    if not _is_zip(path):
        yield from values_at(path, "reductions.item")
        return
    with _opened(path) as archive:
        if "reductions.json" in archive.namelist():
            given = _member(archive, archive.getinfo("reductions.json"))
            yield from checked_as(list[Any], given, "reductions.json")


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _json_parts(path: Path) -> Iterator[Any]:
    header = {name: first_at(path, name) for name in _HEADER_MEMBERS}
    # Only a run that ended is sure to have results, and to look in vain takes a whole pass.
    yield {
        **header,
        "results": first_at(path, "results") if header["status"] == "success" else None,
    }
    yield from (sample for _, sample in values_at_each(path, {"samples.item"}))


def _eval_parts(path: Path) -> Iterator[Any]:
    """Of two members with one name, the later stands."""
    with _opened(path) as archive:
        members = {member.filename: member for member in archive.infolist()}
        # A killed run never wrote its header.
        if not (header := members.get("header.json") or members.get("_journal/start.json")):
            raise RefusedError("it is a zip file, but not an Inspect log: it has no header.json")
        yield _member(archive, header)
        # The directory takes more memory than the results, so each entry goes once it is read.
        archive.filelist, archive.NameToInfo = [], {}
        unread = [each for name, each in reversed(members.items()) if _is_sample(name)]
        del members
        while unread:
            yield _member(archive, unread.pop())


def _is_sample(name: str) -> bool:
    return name.startswith("samples/") and name.endswith(".json")


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _DAMAGED as error:
        raise RefusedError(f"it is a damaged or unfinished zip file ({error})") from None


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    name = entry.filename
    if entry.file_size > MAX_MEMBER_BYTES:
        raise RefusedError(f"its member {name} is larger than {MAX_MEMBER_BYTES:,} bytes")
    if entry.compress_type not in _METHODS:
        raise RefusedError("it is a zip file, but not compressed as Inspect does it")
    # zipfile unpacks all that one read takes in before it heeds the stated size, which may lie.
    with archive.open(entry) as member:
        data = b"".join(iter(partial(member.read, 4096), b""))
    try:
        return _parsed(data)
    except RecursionError:
        raise RefusedError(f"its member {name} is nested too deeply") from None
    except ValueError as error:
        raise RefusedError(f"its member {name} is not valid JSON ({error!s:.200})") from None


def _parsed(data: bytes) -> Any:
    """Numbers are read as the streaming parser reads them, so both containers agree."""
    try:
        return _DECODER.decode(data)
    except msgspec.DecodeError:
        # Only the slower parser takes the bare NaN that Inspect writes.
        return json.loads(data, parse_float=_decimal, parse_constant=lambda _name: None)


def _decimal(literal: str) -> Decimal:
    if len(literal) > 600 or "e" in literal or "E" in literal:
        require_modest_numbers(literal)
    return Decimal(literal)


_DECODER = msgspec.json.Decoder(float_hook=_decimal)
