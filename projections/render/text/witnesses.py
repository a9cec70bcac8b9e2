"""Which witnesses vouched, and for how much."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json

_KINDS = {
    "auditing": "audited every event and seal",
    "consistency": "checked only that the history grew",
}


def witness_rows(tally: Json) -> Iterator[tuple[str, str]]:
    auditing = f", {tally['auditing']} of them auditing" if tally["auditing"] else ""
    counted = f"{len(tally['vouched'])} of {tally['listed']} cosigned"
    event = "" if tally.get("headSeq") is None else f" event {tally['headSeq']}"
    yield "witnesses", f"{counted}{event}; needed: {tally['quorum']}{auditing}"
    for witness in tally["vouched"]:
        yield "", f"{witness['name']} {_KINDS[witness['kind']]}, at {witness['at']}"
