"""Which events existed by when. A head commits to every event before it, and so does its token."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

# Why a record proves nothing.
TokenProblem = Literal["unreadable", "not-granted", "other-head", "other-history", "not-verified"]


class Attested(NamedTuple):
    """`by` is the latest time that the token can mean. `authority` is its certificate's subject."""

    by: str
    authority: str


class CheckedToken(NamedTuple):
    seq: int
    head_seq: int
    outcome: Attested | TokenProblem


class ProvenSpan(TypedDict):
    """The events `first` to `last` existed `by` then, as the token in event `seq` shows."""

    first: int
    last: int
    by: str
    authority: str
    seq: int


class VoidToken(TypedDict):
    seq: int
    problem: TokenProblem


class ProvenTimes(TypedDict):
    """`roots` holds the SHA-256 of each certificate that the reader trusted."""

    roots: list[str]
    spans: list[ProvenSpan]
    void: list[VoidToken]


def proven_times(tokens: Sequence[CheckedToken], roots: Iterable[str]) -> ProvenTimes:
    """Give each event the earliest time that any token over it attests."""
    sound = [(each.outcome, each) for each in tokens if isinstance(each.outcome, Attested)]
    spans: list[ProvenSpan] = []
    for (by, authority), token in sorted(sound, key=lambda pair: (pair[0].by, -pair[1].head_seq)):
        first, last = spans[-1]["last"] + 1 if spans else 0, token.head_seq
        if first <= last:
            spans.append(
                ProvenSpan(first=first, last=last, by=by, authority=authority, seq=token.seq)
            )
    void = [
        VoidToken(seq=each.seq, problem=each.outcome)
        for each in tokens
        if not isinstance(each.outcome, Attested)
    ]
    return {"roots": sorted(roots), "spans": spans, "void": void}


def span_of(times: ProvenTimes, seq: int) -> ProvenSpan | None:
    spans = times["spans"]
    place = bisect_left(spans, seq, key=lambda span: span["last"])
    return spans[place] if place < len(spans) else None
