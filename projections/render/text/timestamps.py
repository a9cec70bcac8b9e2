"""What the tokens of timestamp authorities prove, and what they do not."""

from collections.abc import Iterator

from ...witnesses.timestamps import ProvenTimes, TokenProblem
from .layout import first_few, indented, table

_SHOWN = 10
PROBLEMS: dict[TokenProblem, str] = {
    "unreadable": "it is no RFC 3161 response that can be read",
    "not-granted": "the authority granted no token",
    "other-head": "its token is for another head than it names",
    "other-history": "it names a head that is not in this history",
    "not-verified": "its token does not verify under the roots given",
}


def times_text(times: ProvenTimes, head_seq: int) -> Iterator[str]:
    if spans := times["spans"]:
        yield "By a timestamp authority's clock:"
        if len(spans) > _SHOWN:
            yield f"  ({len(spans) - _SHOWN} earlier timestamp(s) are listed by --json)"
        rows = (
            (
                f"events {each['first']} to {each['last']}",
                f"existed by {each['by']}",
                each["authority"],
            )
            for each in spans[-_SHOWN:]
        )
        yield from indented(table(rows))
        yield f"Events {spans[-1]['last'] + 1} to {head_seq} have only the operator's times."
    else:
        yield "No timestamp proves when any event existed. `kya seal --timestamp URL` adds one."
    yield from void_lines(times)


def void_lines(times: ProvenTimes) -> Iterator[str]:
    for problem, why in PROBLEMS.items():
        if seqs := [str(each["seq"]) for each in times["void"] if each["problem"] == problem]:
            yield f"The timestamp at event {first_few(seqs)} proves nothing: {why}."
