"""The small phrases that dossiers and the dashboard share."""

from collections.abc import Mapping, Sequence

from ...kya.reports import WeightedScore
from ..html.blocks import Aside, Badge, Block, Code, Inline, Link, Paragraph, Range, Table, Tone
from ..text.layout import short

# The names of keys, by id.
Signers = Mapping[str, str]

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


def per_mille(value: int) -> str:
    return f"{value / 10:g}%"


def cite(seq: int) -> Link:
    return Link(f"event {seq}", "/event", {"ref": seq})


def when(time: str, seq: int) -> Inline:
    return moment(time), Aside(cite(seq))


def aside(content: Inline | None) -> Inline:
    return Aside(content) if content else ""


def signer(key_id: str, names: Signers) -> Inline:
    """Anyone can choose a name, so the id always stands beside it."""
    return (names[key_id], " ", Code(short(key_id))) if key_id in names else Code(short(key_id))


def campaign_link(name: str, campaign: str) -> Link:
    return Link(name, "/campaign", {"id": campaign})


def bounded(score: WeightedScore) -> Range:
    return Range(score["earned"], score["earned"], score["upperBound"])


def with_code(text: str) -> Inline:
    """Take one of our own sentences, with its commands between backticks."""
    return tuple(Code(part) if number % 2 else part for number, part in enumerate(text.split("`")))


def table_or(otherwise: str, columns: Sequence[str], rows: Sequence[Sequence[Inline]]) -> Block:
    return Table(columns, rows) if rows else Paragraph(otherwise)
