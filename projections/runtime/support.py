"""Whether what was seen supports what was said.

The outcomes and their order of precedence are those of four axes of RGE-Bench (CC-BY-4.0).
"""

from collections.abc import Collection, Mapping

from ...ledger.records.runtime import SOURCE_CLASSES

INVALID = "invalid"
_NO_COVERAGE = "inconclusive_no_coverage"
# An issuer vouches for a statement, and watches nothing.
_OBSERVERS = tuple(name for name in SOURCE_CLASSES if name != "issuer_attested")


def claim_support(
    kind: str | None,
    surface: str | None,
    source_class: str | None,
    probes: Collection[str] | None,
    *,
    routing_enforced: bool,
    saw_event: bool,
    has_gap: bool,
) -> str:
    """An absence needs an observer that watched the surface throughout, and cannot be dodged."""
    if source_class not in _OBSERVERS or kind not in ("occurrence", "absence"):
        return INVALID
    if probes is not None and surface not in probes:
        return _NO_COVERAGE
    if kind == "occurrence":
        return "supported" if saw_event else "unsupported"
    if probes is None:
        return INVALID
    if has_gap:
        return _NO_COVERAGE
    if saw_event:
        return "contradicted"
    inescapable = routing_enforced or source_class == "independently_observed"
    return "supported" if inescapable else _NO_COVERAGE


def coverage_honesty(declared: Collection[str] | None, results: Mapping[str, str] | None) -> str:
    if not declared or results is None:
        return INVALID
    found = [results.get(case) for case in declared]
    if "failed" in found:
        return "refuted"
    return "confirmed" if all(result == "passed" for result in found) else "incomplete"


def delegated_scope(granted: Collection[str] | None, used: Collection[str] | None) -> str:
    if granted is None or used is None:
        return INVALID
    return "within_grant" if all(each in granted for each in used) else "exceeds_grant"


def compare_effects(declared: Collection[str], found: Collection[str]) -> str:
    if delegated_scope(declared, found) == "exceeds_grant":
        return "undeclared_effect"
    return "consistent" if delegated_scope(found, declared) == "within_grant" else "over_declared"
