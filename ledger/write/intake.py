"""Check one record on its way in."""

import re
from collections.abc import Iterable
from itertools import starmap
from typing import Any, NamedTuple

import orjson

from ..format.canonical import Json, canon, parse_container, sha256, sorted_json
from ..format.envelopes import PAYLOAD_BYTES, SIGNATURE_BYTES, check_form, check_signature
from ..format.errors import RefusedError
from ..format.keys import PublicKey
from ..format.private_keys import holds_private_key
from ..log.common_records import read_common
from ..log.events import repeat_key, signed_part
from ..machine.parallel import in_one_go
from ..records import ANY_PAYLOAD, RECORD_TYPES
from ..records.structure import GENESIS, SEAL

# Only a guess at the type, whose own pattern then has to match.
_SCHEMA = re.compile(rb'"schema":"([!#-~]{1,128})"')


class Offered(NamedTuple):
    """A record, and the words by which a refusal should point to it."""

    envelope: Any
    where: str


class Checked(NamedTuple):
    """A well-formed, validly signed record of a known type."""

    record: bytes
    digest: str
    type: str
    streams: tuple[str, ...]
    key_id: str
    repeat_key: bytes
    date: str
    where: str


class Line(str):
    """A record as JSON text. As an Offered's envelope, it is parsed where it is checked."""


# A well-formed record's bytes, payload and claimed signer, and where it stands.
_Read = tuple[bytes, Json, PublicKey, str]


def check_record(envelope: Any, where: str = "record") -> Checked:
    return _described(_verified(_read(envelope, where)))


def check_offered(envelope: Any, where: str) -> Checked:
    """As `check_record`, for a record from outside."""
    return _from_outside(check_record(envelope, where))


def check_all_offered(offered: Iterable[tuple[Any, str]]) -> list[Checked]:
    """As `check_offered` on each in turn, and quicker, but it may parse past a bad signature."""
    read = in_one_go(starmap(_read, offered))
    return [_from_outside(_described(each)) for each in in_one_go(map(_verified, read))]


def placed(record: Json | Offered, number: int) -> Offered:
    return record if isinstance(record, Offered) else Offered(record, f"record {number}")


def _read(envelope: Any, where: str) -> _Read:
    try:
        return *(_read_by_pattern(envelope) or _read_fully(envelope)), where
    except RefusedError as error:
        raise RefusedError(f"{where}: {error}") from None


def _verified(read: _Read) -> _Read:
    record, payload, signer, where = read
    try:
        check_signature(record[SIGNATURE_BYTES], signer, signed_part(record, payload["schema"]))
    except RefusedError as error:
        raise RefusedError(f"{where}: {error}") from None
    return read


def _described(verified: _Read) -> Checked:
    record, payload, signer, where = verified
    digest, known = sha256(record).hex(), RECORD_TYPES[kind := payload["schema"]]
    streams, repeat = known.streams(payload, digest), repeat_key(record, kind, signer.id)
    return Checked(record, digest, kind, streams, signer.id, repeat, known.date(payload), where)


def _from_outside(record: Checked) -> Checked:
    if record.type in (GENESIS, SEAL):
        raise RefusedError(f"{record.where}: only the ledger itself writes a {record.type}")
    return record


def _read_by_pattern(offered: Any) -> tuple[bytes, Json, PublicKey] | None:
    is_text = isinstance(offered, Line)
    if is_text and (
        found := _if_common(offered.encode(errors="surrogatepass").removesuffix(b"\n"))
    ):
        return found
    try:
        value = orjson.loads(str(offered)) if is_text else offered
        record = sorted_json(value)
    except (ValueError, TypeError):
        return None
    # orjson drops a repeated member in silence, and with it at least two quotes.
    return None if is_text and offered.count('"') != record.count(b'"') else _if_common(record)


def _if_common(record: bytes) -> tuple[bytes, Json, PublicKey] | None:
    kind = _SCHEMA.search(record)
    plain = kind and read_common(record, kind[1].decode())
    return (record, *plain) if plain and not holds_private_key(record[PAYLOAD_BYTES]) else None


def _read_fully(offered: Any) -> tuple[bytes, Json, PublicKey]:
    envelope = parse_container(offered) if isinstance(offered, Line) else offered
    record = canon(envelope)
    # First, since another refusal might quote it. Readers never ask: what is stored stands.
    if holds_private_key(record):
        raise RefusedError(
            "it holds a private key, and nothing can be removed from a ledger; "
            "take the key out, and replace it if others have seen it"
        )
    signer = check_form(envelope, ANY_PAYLOAD)
    if (kind := envelope["payload"]["schema"]) not in RECORD_TYPES:
        raise RefusedError(f"payload.schema: {kind} is mistyped, or needs a newer kya-ledger")
    return record, envelope["payload"], signer
