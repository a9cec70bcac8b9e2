"""`vc+jwt`: a credential as the payload of a compact JWS."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from joserfc import jws
from joserfc.errors import BadSignatureError, JoseError, SecurityWarning
from joserfc.jwk import OKPKey
from joserfc.util import urlsafe_b64decode, urlsafe_b64encode

from ....ledger.format.canonical import MAX_BYTES, Json, canon, parse
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey, SigningKey
from ....projections.answers.credentials.problems import RejectedError, Rejecting
from .dids import did_of, key_of, key_url

MAX_TOKEN = 2 * MAX_BYTES

# RFC 9864 prefers the second name, but many verifiers of credentials know only the first.
_ALGORITHMS = ("EdDSA", "Ed25519")
_TYPES = {"typ": "vc+jwt", "cty": "vc"}
_COMPACT = re.compile(r"[\w-]+\.[\w-]+\.[\w-]*", re.ASCII)


class _Registry(jws.JWSRegistry):
    max_payload_length = MAX_TOKEN


def sign_token(document: Json, key: SigningKey) -> str:
    header = {"alg": _ALGORITHMS[0], "kid": key_url(key.public), **_TYPES}
    with _registry() as registry:
        secret = OKPKey.import_key(key.private)
        return jws.serialize_compact(header, canon(document), secret, registry=registry)


def open_token(token: str, issuers: Sequence[PublicKey] | None) -> tuple[Any, str]:
    """Return the payload and its signer's DID. The header only picks among the issuers' keys.

    With None for those, any key that it names will do, which shows only that it is intact.
    """
    token = token.strip()
    if len(token) > MAX_TOKEN or not _COMPACT.fullmatch(token):
        raise RejectedError("MALFORMED", "this is not a JWT: three base64url parts on one line")
    with Rejecting("MALFORMED", "this is not a JWT"):
        header, _, _ = map(_decode, token.split("."))
        members = parse_bytes(header)
    key = _key_named_by(members, issuers)
    try:
        with _registry() as registry:
            signed = jws.deserialize_compact(token, OKPKey.import_key(key.pem), registry=registry)
    except BadSignatureError:
        raise RejectedError("SIGNATURE_INVALID", "it was changed after it was signed") from None
    except JoseError as error:
        raise RejectedError("MALFORMED", f"this is not a JWT: {error}") from None
    with Rejecting("MALFORMED", "its payload"):
        return parse_bytes(signed.payload), did_of(key)


def parse_bytes(content: bytes) -> Any:
    """Strictly, so that no other reader can find other claims in the same bytes."""
    return parse(content.decode(errors="surrogateescape"))


def _key_named_by(header: object, issuers: Sequence[PublicKey] | None) -> PublicKey:
    if not isinstance(header, dict):
        raise RejectedError("MALFORMED", "this is not a JWT: its header is no object")
    if header.get("alg") not in _ALGORITHMS:
        raise RejectedError("ALG_NOT_ALLOWED", f"its alg is {header.get('alg')!r:.40}, not EdDSA")
    if unknown := sorted(header.keys() - {"alg", "kid", *_TYPES}):
        raise RejectedError("HEADER_MEMBER_NOT_ALLOWED", f"its header has {unknown[0]!r:.40}")
    if (header.get("typ"), header.get("cty", _TYPES["cty"])) != tuple(_TYPES.values()):
        raise RejectedError("TYP_NOT_ALLOWED", "its typ and cty are not vc+jwt and vc")
    claimed = str(header.get("kid")).partition("#")[0]
    if issuers is None:
        with Rejecting("ISSUER_INVALID", "its kid"):
            issuers = [key_of(claimed)]
    for key in issuers:
        if header.get("kid") == key_url(key):
            return key
    raise RejectedError("ISSUER_NOT_EXPECTED", f"you did not name its signer, {claimed:.80}")


def _decode(part: str) -> bytes:
    try:
        content = urlsafe_b64decode(part.encode())
    except ValueError:
        content = b""
    if urlsafe_b64encode(content).decode() != part:
        raise RefusedError("a part is not canonical base64url")
    return content


@contextmanager
def _registry() -> Iterator[jws.JWSRegistry]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "EdDSA is deprecated", SecurityWarning)
        yield _Registry(algorithms=_ALGORITHMS)
