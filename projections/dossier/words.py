"""The small phrases that dossiers and the dashboard share."""

from collections.abc import Mapping, Sequence

from ...ledger.canonical import Json
from ..html.blocks import Aside, Badge, Block, Code, Inline, Link, Range, Table, Text, Tone
from ..text.layout import short

_TONES: dict[Tone, tuple[str, ...]] = {
    "good": ("pass", "qualified", "resolved", "accepted", "VERIFIED"),
    "bad": ("fail", "blocked", "revoked", "errored", "abandoned", "open", "UNVERIFIED"),
    "warn": (
        *("error", "abstain", "unknown", "insufficient-evidence", "expired", "waived", "ignored"),
        *("NEEDS_REVIEW", "UNKNOWN"),
    ),
}


def badge(state: str) -> Badge:
    tone: Tone = next((tone for tone, states in _TONES.items() if state in states), "plain")
    return Badge(in_words(state), tone)


def in_words(code: str) -> str:
    return code.lower().replace("-", " ").replace("_", " ")


def moment(time: str) -> str:
    return f"{time[:10]} {time[11:19]} UTC"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def counts(found: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in found.items() if number)


def cite(seq: int) -> Link:
    return Link(f"event {seq}", "/event", {"ref": seq})


def when(time: str, seq: int) -> Inline:
    return moment(time), Aside(cite(seq))


def aside(content: Inline | None) -> Inline:
    return Aside(content) if content else ""


def signer(key_id: str) -> Code:
    return Code(short(key_id))


def campaign_link(entry: Json) -> Link:
    return Link(entry["name"], "/campaign", {"id": entry["campaign"]})


def bounded(score: Json) -> Range:
    return Range(score["earned"], score["earned"], score["upperBound"])


def table_or(otherwise: str, columns: Sequence[str], rows: Sequence[Sequence[Inline]]) -> Block:
    return Table(columns, rows) if rows else Text(otherwise)
