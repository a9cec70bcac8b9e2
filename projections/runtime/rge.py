"""RGE-Bench's inputs, put to the functions that the detectors use."""

from typing import Any

from ...ledger.format.canonical import Json
from . import support


def answer_axis(request: Json) -> Json:
    given = _object(request["inputs"])
    match request["axis"]:
        case "claim_support":
            outcome = _claim_support(given)
        case "coverage_honesty":
            results = given.get("case_results")
            outcome = support.coverage_honesty(
                _names(given.get("declared_cases")), results if isinstance(results, dict) else None
            )
        case "delegated_scope":
            outcome = support.delegated_scope(*map(_names, map(given.get, ("granted", "used"))))
        case "mcp_description_code":
            declared, found = map(_names, map(given.get, ("declared_interface", "code_effects")))
            if declared is None or found is None:
                return {"outcome": support.INVALID}
            outcome = support.compare_effects(declared, found)
        case _:
            return {"unsupported": True}
    return {"outcome": outcome}


def _claim_support(given: Json) -> str:
    claim, observer, seen = map(_object, map(given.get, ("claim", "observer", "observation")))
    enforcer = observer.get("routing_enforced_by")
    return support.claim_support(
        claim.get("kind"),
        claim.get("surface"),
        observer.get("class"),
        _names(observer.get("declared_probe_set")),
        routing_enforced=isinstance(enforcer, str) and bool(enforcer),
        saw_event=seen.get("saw_event") is True,
        has_gap=bool(seen.get("observation_gap")),
    )


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _names(value: Any) -> list[str] | None:
    is_names = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return value if is_names else None
