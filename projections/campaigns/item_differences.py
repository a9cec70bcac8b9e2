"""Name each item on which signed results and a log's differ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from .items import ItemResult

# A scorer, and one of its results.
Scored = tuple[str | None, ItemResult]
_Slot = tuple[str | None, str, int]

_DETAILS = {
    "score": "score",
    "edited": "edited",
    "execution": "execution",
    "earlier_errors": "earlier errors",
    "duration_ms": "milliseconds",
    "cost_usd": "cost",
}


def item_differences(signed: Sequence[Scored], read: Sequence[Scored]) -> list[str]:
    """An item that is signed twice is a difference too. Changed outcomes come first."""
    if signed == read:
        return []
    ours, theirs = Counter(signed), Counter(read)
    unclaimed = {_slot(each): each[1] for each in theirs - ours}
    outcomes, others = [], []
    for each in (ours - theirs).elements():
        item, logged = each[1], unclaimed.pop(_slot(each), None)
        if logged is None:
            has = "has it only once" if each in theirs else "has no such item"
            outcomes.append(f"{_named(_slot(each))}: signed as {item.outcome}, and the log {has}")
        elif item.outcome != logged.outcome:
            said = f"signed as {item.outcome}, and the log has {logged.outcome}"
            outcomes.append(f"{_named(_slot(each))}: {said}")
        else:
            others.append(f"{_named(_slot(each))}: {'; '.join(_details(item, logged))}")
    left_out = (
        f"{_named(slot)}: not signed, and the log has {item.outcome}"
        for slot, item in unclaimed.items()
    )
    return [*outcomes, *left_out, *others]


def beyond_names(signed: Sequence[Scored], read: Sequence[Scored]) -> list[str]:
    """Two readers of one log may name an item differently, which changes no result."""
    names: dict[object, ItemResult] = {(s, i.execution): i for s, i in read if i.execution}
    renamed = [
        (scorer, item._replace(id=same.id, epoch=same.epoch) if same else item)
        for scorer, item in signed
        for same in (names.get((scorer, item.execution)),)
    ]
    ours, theirs = _bare(renamed), _bare(read)
    shared = set(map(_slot, ours)) & set(map(_slot, theirs))
    if _outcomes(ours, shared) == _outcomes(theirs, shared):
        ours, theirs = ([each for each in side if _slot(each) in shared] for side in (ours, theirs))
    return item_differences(ours, theirs)


def _bare(results: Iterable[Scored]) -> list[Scored]:
    return [(scorer, item._replace(execution=None)) for scorer, item in results]


def _outcomes(results: Iterable[Scored], but: set[_Slot]) -> Counter[object]:
    rest = (each for each in results if _slot(each) not in but)
    return Counter((scorer, item.outcome, item.edited) for scorer, item in rest)


def _slot(result: Scored) -> _Slot:
    return result[0], result[1].id, result[1].epoch


def _named(slot: _Slot) -> str:
    scorer, name, epoch = slot
    within = [*filter(None, [scorer]), *([f"epoch {epoch}"] if epoch > 1 else [])]
    return f"{name} ({', '.join(within)})" if within else name


def _details(signed: ItemResult, logged: ItemResult) -> Iterator[str]:
    for member, words in _DETAILS.items():
        if (ours := getattr(signed, member)) != (theirs := getattr(logged, member)):
            yield f"{words} signed as {ours}, and the log has {theirs}"
