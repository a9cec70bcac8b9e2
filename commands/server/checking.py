"""From the body of an append to checked records. Worker processes import only this."""

from typing import NamedTuple

from ...ledger.authority import Authority
from ...ledger.canonical import JsonSyntaxError, parse_container
from ...ledger.errors import RefusedError
from ...ledger.events import NAME
from ...ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from ...ledger.remote.wire import MAX_RECORDS
from ...ledger.shapes import ANYTHING, BOOLEAN, Array, Integer, Object, ShapeError, checked
from ...ledger.submissions import Batch, Submission

MAX_EXPECTED = 10_000


class _Lengths:
    def check(self, value: object) -> None:
        if not isinstance(value, dict) or len(value) > MAX_EXPECTED:
            raise ShapeError(f"expected an object of at most {MAX_EXPECTED:,} streams")
        for name, length in value.items():
            NAME.check(name)
            Integer().check(length)


_BODY = Object(
    {"records": Array(ANYTHING, 0, MAX_RECORDS)}, {"expect": _Lengths(), "retry": BOOLEAN}
)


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


def check_body(body: bytes, permitted: Permitted) -> Submission | Stranger:
    try:
        sent = parse_container(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise JsonSyntaxError("not UTF-8") from None
    checked(_BODY, sent, "the body")
    if sent.get("expect") and not sent["records"]:  # unsigned, so it must cost next to nothing
        raise RefusedError("the body: a heartbeat takes no `expect`")
    # First, so that a stranger costs no signature check. A false claim fails that check.
    for number, envelope in enumerate(sent["records"], 1):
        match envelope:
            case {"payload": {"schema": str(kind)}, "proof": {"keyId": str(key_id)}}:
                if not permitted.allows(kind, key_id):
                    return Stranger(number, kind, key_id)
    return Submission(Batch(sent["records"]), sent.get("expect", {}), sent.get("retry", False))


def check_bodies(bodies: list[bytes], permitted: Permitted) -> list[Finding]:
    findings: list[Finding] = []
    for body in bodies:
        try:
            findings.append(check_body(body, permitted))
        except RefusedError as refusal:
            findings.append(refusal)
    return findings
