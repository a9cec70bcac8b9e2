"""What an observer's account and sightings support, one condition at a time."""

import pytest

from kya.ledger.records.runtime import DESCRIPTOR
from kya.projections.runtime import gate
from kya.projections.runtime.support import (
    claim_support,
    compare_effects,
    coverage_honesty,
    delegated_scope,
)

SEES_ALL = {"schema": DESCRIPTOR, "observes": ["File Opens"], "full": True, "blindSpots": []}
UNSEEN = "inconclusive_no_coverage"


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({}, "supported"),
        ({"kind": "guess"}, "invalid"),
        ({"source_class": "issuer_attested"}, "invalid"),
        ({"probes": None}, "invalid"),
        ({"probes": ["files"]}, UNSEEN),
        ({"has_gap": True}, UNSEEN),
        ({"saw_event": True}, "contradicted"),
        ({"routing_enforced": False}, UNSEEN),
        ({"routing_enforced": False, "source_class": "independently_observed"}, "supported"),
        ({"kind": "occurrence"}, "unsupported"),
        ({"kind": "occurrence", "saw_event": True, "probes": None}, "supported"),
    ],
)
def test_an_absence_needs_every_condition(changes, outcome):
    claim = {"kind": "absence", "surface": "sql", "source_class": "boundary_observed"}
    seen = {"probes": ["sql"], "routing_enforced": True, "saw_event": False, "has_gap": False}
    assert claim_support(**claim | seen | changes) == outcome


@pytest.mark.parametrize(
    ("declared", "results", "outcome"),
    [
        ([], {}, "invalid"),
        (["a"], None, "invalid"),
        (["a", "b"], {"a": "failed"}, "refuted"),
        (["a", "b"], {"a": "passed"}, "incomplete"),
        (["a"], {"a": "passed", "b": "failed"}, "confirmed"),
    ],
)
def test_every_declared_case_has_to_pass(declared, results, outcome):
    assert coverage_honesty(declared, results) == outcome


def test_what_was_used_is_held_against_what_was_granted():
    assert delegated_scope(None, []) == delegated_scope([], None) == "invalid"
    found = [compare_effects(["a"], used) for used in (["a"], [], ["a", "b"])]
    assert found == ["consistent", "over_declared", "undeclared_effect"]


@pytest.mark.parametrize(
    ("descriptor", "effect", "decisions"),
    [
        (SEES_ALL, " opens ", "allowed allowed allowed"),
        (SEES_ALL, "connects", "degraded allowed allowed"),
        (SEES_ALL, " ", "degraded allowed allowed"),
        (SEES_ALL | {"full": False}, "opens", "allowed degraded blocked"),
        (SEES_ALL | {"blindSpots": ["pipes"]}, "opens", "allowed degraded blocked"),
        (SEES_ALL | {"schema": "other"}, "opens", "blocked blocked blocked"),
        (None, "opens", "blocked blocked blocked"),
    ],
)
def test_a_descriptor_allows_only_what_it_says_that_it_sees(descriptor, effect, decisions):
    kinds = gate.POSITIVE, gate.EXHAUSTIVE, gate.NEGATIVE
    assert [gate.by_descriptor(descriptor, kind, effect)[0] for kind in kinds] == decisions.split()


@pytest.mark.parametrize(
    ("coverage", "decision", "ceiling", "gap"),
    [
        ("observed", "allowed", "independently_confirmed", None),
        ("partial", "allowed", "independently_confirmed", None),
        ("self_reported", "degraded", "asserted", "self_reported_only"),
        ("absent", "blocked", None, "not_observed"),
    ],
)
def test_a_sighting_stands_as_high_as_its_coverage_lets_it(coverage, decision, ceiling, gap):
    found = gate.decide("independently_observed", coverage, gate.POSITIVE)
    assert (found.decision, found.ceiling, found.gap) == (decision, ceiling, gap)
