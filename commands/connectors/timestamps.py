"""Ask an RFC 3161 authority for a token over a head, and check one. It needs an extra."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import urllib3
from asn1crypto import tsp
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerifierBuilder,
    decode_timestamp_response,
)
from rfc3161_client import VerificationError as TokenError
from rfc3161_client.tsp import PKIStatus
from urllib3.exceptions import HTTPError

from ...ledger.exchange.remote.transport import cause_of, exchange, pool_for, within
from ...ledger.format.errors import RefusedError, StorageError
from ...ledger.format.times import to_time
from ...ledger.log.events import Event
from ...ledger.machine.files import read_text
from ...ledger.records.timestamps import MAX_RESPONSE_BYTES
from ...projections.render.text.timestamps import PROBLEMS
from ...projections.witnesses.timestamps import Attested, TokenProblem

_SHA256 = x509.ObjectIdentifier("2.16.840.1.101.3.4.2.1")
_HEADERS = {"Content-Type": "application/timestamp-query"}
_LEAF_PREFIX = b"\x00"
# What the library, and the certificates that it opens, raise on bytes that are not well formed.
_MALFORMED = (ValueError, TypeError, OverflowError, x509.InvalidVersion, x509.DuplicateExtension)


class Roots:
    """The certificates that a reader trusts to vouch for authorities, by their SHA-256."""

    def __init__(self, certificates: Sequence[x509.Certificate]) -> None:
        self.by_digest = {each.fingerprint(SHA256()).hex(): each for each in certificates}

    @classmethod
    def load(cls, files: Sequence[Path]) -> "Roots":
        return cls([certificate for path in files for certificate in _certificates(path)])

    def only(self, digests: Sequence[str]) -> "Roots":
        for digest in digests:
            if digest not in self.by_digest:
                raise RefusedError(
                    f"this rests on the root with SHA-256 {digest}, which was not given"
                )
        return Roots([self.by_digest[digest] for digest in digests])

    def check(self, response: bytes, head: str) -> Attested | TokenProblem:
        opened = _opened(response, head)
        if isinstance(opened, str):
            return opened
        try:
            verifier = VerifierBuilder(roots=list(self.by_digest.values())).build()
            verifier.verify(opened, bytes.fromhex(head))
            return Attested(_latest_time(opened), _signer(opened))
        except (TokenError, *_MALFORMED):
            return "not-verified"


def request_token(url: str, seal: Event, seconds: float) -> tuple[bytes, str]:
    """Return the response, and the time that it claims. Its signature is not checked here."""
    # A head is the SHA-256 of these bytes, so the token's imprint is the head itself.
    asked = TimestampRequestBuilder(_LEAF_PREFIX + seal.stored.header, HashAlgorithm.SHA256).build()
    timeout, watch = urllib3.Timeout(total=seconds), within(MAX_RESPONSE_BYTES, seconds, url)
    try:
        with pool_for(url) as pool:
            reply = exchange(pool, url, asked.as_bytes(), _HEADERS, timeout, watch)
    except HTTPError as error:
        raise StorageError(f"cannot reach {url}: {cause_of(error):.300}") from None
    if reply.status != 200:
        raise StorageError(f"{url} gives HTTP {reply.status}, and no timestamp")
    opened = _opened(reply.body, seal.digest)
    if isinstance(opened, str):
        raise StorageError(f"the answer of {url} proves nothing: {PROBLEMS[opened]}")
    if opened.tst_info.nonce != asked.nonce:
        raise StorageError(f"{url} answered another request than ours")
    return reply.body, _latest_time(opened)


def _certificates(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(read_text(path).encode())
    except (RefusedError, *_MALFORMED):
        raise RefusedError(
            f"{path} is no file of certificates in PEM form; "
            "`openssl x509 -inform der` converts a binary one"
        ) from None


def _opened(response: bytes, head: str) -> TimeStampResponse | TokenProblem:
    try:
        opened = decode_timestamp_response(_in_der_order(response))
        if opened.status != PKIStatus.GRANTED:
            return "not-granted"
        imprint = opened.tst_info.message_imprint
        is_ours = (imprint.hash_algorithm, imprint.message.hex()) == (_SHA256, head)
    except _MALFORMED:
        return "unreadable"
    return opened if is_ours else "other-head"


def _in_der_order(response: bytes) -> bytes:
    """OpenSSL lists certificates as a chain, and the library takes only DER's order.

    No signature covers that list. What has none, such as a rejection, is left for the library.
    """
    try:
        loaded = tsp.TimeStampResp.load(response, strict=True)
        signed = loaded["time_stamp_token"]["content"]
        signed["certificates"] = sorted(signed["certificates"], key=lambda each: each.dump())
        return bytes(loaded.dump())
    except (ValueError, TypeError, KeyError):
        return response


def _latest_time(response: TimeStampResponse) -> str:
    """The end of the token's second, plus the inaccuracy that it admits (RFC 3161, 2.4.2)."""
    info, margin = response.tst_info, timedelta(seconds=1)
    if accuracy := info.accuracy:
        is_fractional = bool(accuracy.millis or accuracy.micros)
        margin += timedelta(seconds=(accuracy.seconds or 0) + is_fractional)
    return to_time(info.gen_time.replace(microsecond=0) + margin)


def _signer(response: TimeStampResponse) -> str:
    (signer,) = response.signed_data.signer_infos
    (subject,) = {
        each.subject.rfc4514_string()
        for each in map(x509.load_der_x509_certificate, response.signed_data.certificates)
        if (each.issuer, each.serial_number) == (signer.issuer, signer.serial_number)
    }
    return subject
