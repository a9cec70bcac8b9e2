"""The two containers of an Inspect AI log: `.json`, and `.eval`, which is a Zstandard zip."""

import json
import sys
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from .streaming import first_at, require_modest_numbers, values_at

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_MEMBER_BYTES = 512 << 20

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_HEADER_MEMBERS = ("version", "status", "eval", "stats")


def json_parts(path: Path) -> Iterator[Json]:
    """Yield the header, then each sample."""
    yield {name: first_at(path, name) for name in _HEADER_MEMBERS}
    yield from values_at(path, "samples.item")


def eval_parts(path: Path) -> Iterator[Json]:
    """Yield the header, then each sample. Of two members with one name, the later stands."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(archive.namelist())
            # A killed run never wrote its header.
            header = next(
                (name for name in ("header.json", "_journal/start.json") if name in names), None
            )
            if not header:
                raise RefusedError(
                    "it is a zip file, but not an Inspect log: it has no header.json"
                )
            yield _member(archive, header)
            for name in names:
                if name.startswith("samples/") and name.endswith(".json"):
                    yield _member(archive, name)
    except (zipfile.BadZipFile, ZstdError, EOFError, RuntimeError) as error:
        raise RefusedError(f"it is a damaged or unfinished zip file ({error})") from None


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
        raise RefusedError(f"its member {name} is larger than {MAX_MEMBER_BYTES:,} bytes")
    if archive.getinfo(name).compress_type not in _METHODS:
        raise RefusedError("it is a zip file, but not compressed as Inspect does it")
    # zipfile unpacks all that one read takes in before it heeds the stated size, which may lie.
    with archive.open(name) as member:
        data = b"".join(iter(partial(member.read, 4096), b""))
    try:
        # Numbers are read as the streaming parser reads them, so both containers agree.
        return json.loads(data, parse_float=_decimal, parse_constant=lambda _name: None)
    except RecursionError:
        raise RefusedError(f"its member {name} is nested too deeply") from None


def _decimal(literal: str) -> Decimal:
    require_modest_numbers(literal)
    return Decimal(literal)
