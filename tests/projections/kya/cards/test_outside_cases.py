"""KYA's published score-card answers, through the conformance operations."""

import pytest

from kya.ledger.format.canonical import canon
from kya.projections.answers.conformance import answer
from tests.outside import outside_cases


@pytest.mark.parametrize("case", outside_cases("cards-open.jsonl"))
def test_kya_score_card_case(case):
    request = {"schema": "kya.impl-input/v1", "operation": case["operation"]}
    result = answer({**request, "inputs": case["inputs"]})
    assert canon({name: result[name] for name in case["expected"]}) == canon(case["expected"])
