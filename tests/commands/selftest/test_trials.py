"""The revenue example, and the detectors' cases."""

import pytest

from kya.projections.runtime import conduct

# Imported before capsys replaces stderr, which the SDK keeps as a default argument.
pytest.importorskip("mcp", reason="needs the example extra")


def test_the_example_finds_two_high_findings_and_then_one(kya):
    steps = [step["detection"] for step in kya("example", "--out", "x", "--json").json["steps"]]
    found = [[finding["severity"] for finding in step["findings"]] for step in steps]
    assert found == [[], ["HIGH", "HIGH"], ["HIGH", "MEDIUM"]]
    assert [step["status"] for step in steps] == ["VERIFIED", "NEEDS_REVIEW", "NEEDS_REVIEW"]
    asked = "--policy", "x/policy.json", "--ledger", "x"
    assert kya("ask", "--subject", "revenue-analyst@1.2", *asked).out.startswith("Yes. ")
    assert "add_tag" in kya("ask", "--subject", "revenue-analyst", *asked, code=2).out
    assert (
        "problem"
        not in kya("doctor", "--subject", "revenue-analyst", "--key", "recorder", *asked).out
    )
    assert "never give VERIFIED" in kya("doctor", *asked, code=2).out


def test_the_detectors_get_every_case_right_and_the_claim_alone_gets_one(kya):
    result = kya("eval", "--json").json
    assert result["right"] == {"evidence": len(result["cases"]), "claimOnly": 1}


def test_the_accuracy_falls_when_a_detector_is_broken(kya, monkeypatch):
    monkeypatch.setattr(conduct, "permission_drift", lambda *_: ())
    result = kya("eval", "--json", code=2).json
    assert result["right"]["evidence"] == len(result["cases"]) - 2
