"""A status list's bits as its `encodedList`, and the list as a signed file."""

import base64
import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.machine.files import read_text
from ....projections.answers.credentials.acceptance import Bits
from ....projections.answers.credentials.documents import StatusList
from ....projections.answers.credentials.kya_credentials import KyaStatusList
from ....projections.answers.credentials.problems import Rejecting
from ....projections.answers.credentials.status import MAX_BITS, MIN_BITS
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
    return open_list(read_text(path, MAX_TOKEN), issuers, str(path))


def open_list(token: str, issuers: Sequence[PublicKey], label: str) -> Bits:
    """A ledger's list names its head as `evidence`, and KYA's has none."""
    with Rejecting("STATUS_LIST_INVALID", label):
        document, signer = open_token(token, issuers)
        is_kyas = isinstance(document, dict) and "evidence" not in document
        found = (
            KyaStatusList.read(document, signer) if is_kyas else StatusList.read(document, signer)
        )
        return Bits(found, unpack(found.encoded))
