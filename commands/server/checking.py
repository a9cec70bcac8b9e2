"""From the body of an append to checked records. Worker processes import only this."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from ...ledger.exchange.remote.wire import AppendMessage
from ...ledger.format.canonical import JsonSyntaxError, parse_container
from ...ledger.format.errors import RefusedError
from ...ledger.log.authority import Authority
from ...ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from ...ledger.write.submissions import Batch, Submission
from . import limits
from .splitting import SplitBody


class Permitted(NamedTuple):
    """A stale entry does no harm: the commit itself checks retirements and key records."""

    writers: frozenset[str]
    operators: tuple[str | None, ...]

    @classmethod
    def by(cls, authority: Authority) -> "Permitted":
        return cls(frozenset(authority.writers), (authority.ledger_key, authority.recovery_key))

    def allows(self, kind: str, key_id: str) -> bool:
        is_key_record = kind in (GRANT, RETIREMENT, HANDOVER)
        return key_id in self.writers or (is_key_record and key_id in self.operators)


class Stranger(NamedTuple):
    """The first record that claims a key which may not write it."""

    number: int
    kind: str
    key_id: str


Finding = Submission | Stranger | RefusedError


def check_body(body: bytes | bytearray, permitted: Permitted) -> Submission | Stranger:
    """A large body's records are parsed and checked one by one, so a bad one ends the work."""
    if len(body) <= limits.SMALL_BODY_BYTES:
        sent = _message(body)
        records = _checked(sent.records, permitted)
    else:
        split = SplitBody(body)
        envelopes = (_parsed(text, "utf-8", f"record {n}") for n, text in enumerate(split, 1))
        if isinstance(records := _checked(envelopes, permitted), Stranger):
            return records
        sent = _message(split.frame)
    if isinstance(records, Stranger):
        return records
    if records.count != len(sent.records):  # the splitter passes over all but containers
        raise RefusedError("the body: a record is not an object")
    return Submission(records, sent.expect, sent.retry)


def _checked(envelopes: Iterable[object], permitted: Permitted) -> Batch | Stranger:
    strangers: list[Stranger] = []

    def up_to_a_stranger() -> Iterator[object]:
        for number, envelope in enumerate(envelopes, 1):
            match envelope:
                # First, so that a stranger costs no signature check. A false claim fails that.
                case {"payload": {"schema": str(kind)}, "proof": {"keyId": str(key_id)}}:
                    if not permitted.allows(kind, key_id):
                        strangers.append(Stranger(number, kind, key_id))
                        return
            yield envelope

    records = Batch(up_to_a_stranger())
    return strangers[0] if strangers else records


def _message(text: bytes | bytearray) -> AppendMessage:
    try:
        sent = msgspec.convert(_parsed(text, "utf-8-sig", "the body"), AppendMessage)
    except msgspec.ValidationError as error:
        raise RefusedError(f"the body: {error!s:.300}") from None
    except UnicodeEncodeError:
        raise RefusedError("the body: a member is unknown") from None
    if sent.expect and not sent.records:  # unsigned, so it must cost next to nothing
        raise RefusedError("the body: a heartbeat takes no `expect`")
    return sent


def _parsed(text: bytes | bytearray, encoding: str, what: str) -> object:
    try:
        return parse_container(text.decode(encoding))
    except UnicodeDecodeError:
        raise JsonSyntaxError(f"{what} is not UTF-8") from None
    except JsonSyntaxError as error:
        raise JsonSyntaxError(f"{what} is {error}") from None


def check_bodies(bodies: list[bytearray], permitted: Permitted) -> list[Finding]:
    findings: list[Finding] = []
    for body in bodies:
        try:
            findings.append(check_body(body, permitted))
        except RefusedError as refusal:
            # A copy, since a traceback would keep all that was parsed.
            kind = JsonSyntaxError if isinstance(refusal, JsonSyntaxError) else RefusedError
            findings.append(kind(f"{refusal!s:.1000}"))
    return findings
