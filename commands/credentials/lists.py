"""A status list's bits as its `encodedList`, and the list as a signed file."""

import base64
import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

from ...ledger.errors import RefusedError
from ...ledger.files import read_text
from ...ledger.keys import PublicKey
from ...projections.credentials.acceptance import Bits
from ...projections.credentials.documents import StatusList
from ...projections.credentials.problems import Rejecting
from ...projections.credentials.status import MAX_BITS, MIN_BITS
from .tokens import MAX_TOKEN, open_token

_GZIP_FRAMING = 16 + zlib.MAX_WBITS


def pack(bits: bytes) -> str:
    if len(bits) * 8 > MAX_BITS:
        raise RefusedError(f"a status list covers at most {MAX_BITS:,} events")
    return "u" + base64.urlsafe_b64encode(gzip.compress(bits, mtime=0)).decode().rstrip("=")


def unpack(encoded: str) -> bytes:
    inflater = zlib.decompressobj(_GZIP_FRAMING)
    try:
        packed = base64.urlsafe_b64decode(encoded[1:] + "==")
        bits = inflater.decompress(packed, MAX_BITS // 8 + 1)
    except (ValueError, zlib.error):
        raise RefusedError("its bits are not gzip in base64url") from None
    if not MIN_BITS <= len(bits) * 8 <= MAX_BITS:
        raise RefusedError(f"it does not have {MIN_BITS:,} to {MAX_BITS:,} bits")
    if not inflater.eof or inflater.unused_data:
        raise RefusedError("its bits are not exactly one gzip member")
    return bits


def read_list(path: Path, issuers: Sequence[PublicKey]) -> Bits:
    token = read_text(path, MAX_TOKEN)
    with Rejecting("STATUS_LIST_INVALID", str(path)):
        found = StatusList.read(*open_token(token, issuers))
        return Bits(found, unpack(found.encoded))
