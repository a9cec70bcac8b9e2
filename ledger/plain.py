"""A quick way to accept the commonest records: one pattern over their canonical bytes.

A pattern is derived from the type's shape, and matches only bytes that are canonical and that pass
every check of form. It never refuses: whatever it does not match takes the full checks.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import orjson

from .canonical import Json
from .envelopes import SIGNATURE_SHAPE, signer_named_by
from .errors import RefusedError
from .keys import PublicKey
from .records import RECORD_TYPES
from .records.campaign import ATTEMPT_ID
from .shapes import HASH, ID, TIME, Integer, Object, OneOf, Pattern, Shape

# 29 February is left to the full check.
_DAY = r"(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
PLAIN_TIME = rf"\d{{4}}-(?:{_DAY})T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{{3}}Z"
# None of these matches a quote, a backslash or anything else that JSON would escape.
_UNESCAPED = (HASH, ID, ATTEMPT_ID)
# A proof has one length, and all of it but the signature is the same for one signer.
_SIGNER_BYTES, _SIGNATURE_BYTES = 251, 89
_SIGNATURE = re.compile(rf'{SIGNATURE_SHAPE.pattern}(?<=[AQgw])"\}}\}}'.encode())


class _Form(NamedTuple):
    pattern: re.Pattern[bytes]
    shape: Object


def read_plain(record: bytes, kind: str) -> tuple[Json, PublicKey] | None:
    """Return the envelope and its claimed signer, if this is plainly a record of that type."""
    form = _form_of(kind) if kind in RECORD_TYPES else None
    signature = len(record) - _SIGNATURE_BYTES
    proof = signature - _SIGNER_BYTES
    if not (form and form.pattern.fullmatch(record, 0, proof)):
        return None
    signer = _signer_in(record[proof:signature])
    if not (signer and _SIGNATURE.fullmatch(record, signature)):
        return None
    envelope = orjson.loads(record)
    try:
        for rule in form.shape.rules.values():
            rule(envelope["payload"])
    except RefusedError:
        return None
    return envelope, signer


@cache
def _form_of(kind: str) -> _Form | None:
    shape = RECORD_TYPES[kind].shape
    if not isinstance(shape, Object):
        return None
    values = {name: _spelling(member) for name, member in sorted(shape.members.items())}
    if None in values.values():
        return None
    members = ",".join(f'"{name}":{value}' for name, value in values.items())
    return _Form(re.compile(rf'\{{"payload":\{{{members}\}}'.encode()), shape)


def _spelling(shape: Shape) -> str | None:
    if isinstance(shape, OneOf):
        return f'"(?:{"|".join(map(re.escape, shape.choices))})"'
    if isinstance(shape, Pattern) and shape in _UNESCAPED:
        return f'"(?:{shape.pattern.pattern})"'
    if isinstance(shape, Integer) and shape == Integer(1):
        return "[1-9][0-9]{0,14}"
    return f'"{PLAIN_TIME}"' if shape is TIME else None


@lru_cache(maxsize=1024)
def _signer_in(start_of_proof: bytes) -> PublicKey | None:
    spelled = start_of_proof.removeprefix(b',"proof":') + b"A" * 86 + b'"}'
    try:
        proof = orjson.loads(spelled)
        signer = signer_named_by(proof)
    except (orjson.JSONDecodeError, RefusedError):
        return None
    canonical = b',"proof":' + orjson.dumps(proof, option=orjson.OPT_SORT_KEYS)
    return signer if canonical[:-88] == start_of_proof else None
