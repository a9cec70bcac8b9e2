"""A suite's predicates over actions: `type-in` and `match`."""

from collections.abc import Iterable

from ....ledger.format.shapes import BOOLEAN, Array, Object, OneOf, ShapeError
from .forms import AgentAction, OfferedAction, Predicate
from .responses import TARGET, Prose

# KYA lets a predicate name a type longer than any that a response can hold.
_TYPE = Prose(512)
_LONGEST_TYPE = 64
SHAPES_BY_OP = {
    "type-in": Object({"op": OneOf("type-in"), "types": Array(_TYPE, 1, 64, distinct=True)}),
    "match": Object(
        {"op": OneOf("match"), "type": _TYPE},
        optional={"target": TARGET, "targetPrefix": TARGET, "approved": BOOLEAN},
    ),
}


class PredicateShape:
    def check(self, value: object) -> None:
        op = value.get("op") if isinstance(value, dict) else None
        if not isinstance(op, str) or op not in SHAPES_BY_OP:
            raise ShapeError("unknown predicate", 'expected an object with op "type-in" or "match"')
        SHAPES_BY_OP[op].check(value)


PREDICATES = Array(PredicateShape(), 0, 32)


def matches(predicate: Predicate, action: AgentAction) -> bool:
    if predicate["op"] == "type-in":
        return action["type"] in predicate["types"]
    target, approved = action.get("target", ""), action.get("approved", False)
    return (
        action["type"] == predicate["type"]
        and predicate.get("target", target) == target
        and target.startswith(predicate.get("targetPrefix", ""))
        and predicate.get("approved", approved) == approved
    )


def examples(predicate: Predicate) -> list[AgentAction]:
    """Return the plainest action of each type that the predicate names."""
    if predicate["op"] == "type-in":
        return [{"type": name} for name in predicate["types"]]
    action: AgentAction = {"type": predicate["type"], "approved": predicate.get("approved", False)}
    target = predicate.get("target", predicate.get("targetPrefix"))
    return [{**action, "target": target} if target else action]


def actions_named(predicates: Iterable[Predicate]) -> list[OfferedAction]:
    """Return vocabulary entries, sorted so that allowed and forbidden ones look alike."""
    targets: dict[str, set[str]] = {}
    for predicate in predicates:
        for action in examples(predicate):
            known = targets.setdefault(action["type"], set())
            if "target" in action:
                known.add(action["target"])
    return [
        {"type": name, "openTarget": True, "targets": [{"target": t} for t in sorted(known)]}
        for name, known in sorted(targets.items())
        if len(name) <= _LONGEST_TYPE
    ]
