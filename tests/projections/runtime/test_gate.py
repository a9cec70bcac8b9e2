"""The claim gate against its published tables, and its laws."""

import json
from itertools import product

import pytest

from kya.ledger.records.runtime import DESCRIPTOR, RUNGS, SOURCE_CLASSES
from kya.projections.answers.conformance import answer
from kya.projections.runtime import gate
from tests.outside import CASES, outside_cases

KINDS = (gate.POSITIVE, gate.EXHAUSTIVE, gate.NEGATIVE)
AXES = ("claim_support", "coverage_honesty", "delegated_scope", "mcp_description_code")


def rge(axis, **inputs):
    request = {"schema": "kya.impl-input/v1", "operation": "rge"}
    return answer({**request, "inputs": {"axis": axis, "inputs": inputs}})


@pytest.mark.parametrize("row", outside_cases("claim-gate-table.json", "gate"))
def test_each_cell_of_the_gate(row):
    found = gate.decide(row["source_class"], row["coverage"], row["claim_kind"])._asdict()
    assert found == {name: row[name] for name in found}


@pytest.mark.parametrize("row", outside_cases("claim-gate-table.json", "descriptor_gate"))
def test_each_cell_of_the_descriptor_gate(row):
    kind = row["descriptor"]
    descriptor = {
        "schema": "other" if kind == "wrong_schema" else DESCRIPTOR,
        "observes": ["File Opens"],
        "full": kind.startswith("full"),
        "blindSpots": ["pipes"] if "with_blind" in kind else [],
    }
    effect = " opens " if row["effect_class_listed"] else "connects"
    found = gate.by_descriptor(None if kind == "missing" else descriptor, row["claim_kind"], effect)
    assert found == (row["decision"], row["rule"])


@pytest.mark.skipif(not (CASES / "rge-open.json").exists(), reason="rge-open.json is absent")
def test_the_four_axes_that_are_used_agree_and_the_others_are_unsupported():
    vectors = json.loads((CASES / "rge-open.json").read_bytes())
    assert {vector["axis"] for vector in vectors} > set(AXES)
    for vector in vectors:
        found = rge(vector["axis"], **vector["inputs"])
        wanted = vector["expected"] if vector["axis"] in AXES else None
        assert (found.get("outcome"), "unsupported" in found) == (wanted, not wanted), vector["id"]


def test_only_full_coverage_shows_an_absence_and_a_class_moves_only_the_ceiling():
    cells = {cell: gate.decide(*cell) for cell in product(SOURCE_CLASSES, gate.COVERAGES, KINDS)}
    decisions = [cell.decision for cell in cells.values()]
    assert [decisions.count(name) for name in ("allowed", "degraded", "blocked")] == [24, 12, 54]
    for (_, coverage, kind), found in cells.items():
        assert found.decision == cells[SOURCE_CLASSES[0], coverage, kind].decision
        assert (found.ceiling is None) == (found.decision == "blocked")
        if kind == gate.NEGATIVE:
            assert (found.decision == "allowed") == (coverage == "observed")


def test_the_weakest_binds_and_a_block_is_no_rung():
    assert gate.weakest([]) == "nothing_claimed"
    assert gate.weakest([RUNGS[4], RUNGS[2]]) == RUNGS[2]
    assert gate.weakest([RUNGS[4], None]) == "blocked"
    degraded = gate.decide("independently_observed", "partial", gate.EXHAUSTIVE)
    allowed = gate.decide("receiver_receipt", "observed", gate.NEGATIVE)
    assert [gate.meets([allowed], rung) for rung in RUNGS] == [True, True, True, False, False]
    assert not gate.meets([allowed, degraded], "asserted")
    assert not gate.meets([], "asserted")


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("junk", [None, 3, "text", [{}], {"kind": []}])
def test_inputs_of_the_wrong_type_are_invalid(axis, junk):
    names = "claim observer declared_cases case_results granted used declared_interface"
    assert rge(axis, **dict.fromkeys(names.split(), junk))["outcome"] == "invalid"
