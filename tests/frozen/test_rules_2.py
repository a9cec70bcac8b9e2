"""What 0.2.0 answered keeps its facts, and what it signed or stored still verifies."""

import json
import shutil
from pathlib import Path

import pytest

from kya.ledger import Ledger
from kya.ledger.records import RECORD_TYPES
from tests.frozen.rules_2 import answer
from tests.ledger.support import ROOT, key, receipt

RULES_2 = ROOT / "vectors" / "rules-2"
ANSWERS = [json.loads(line) for line in (RULES_2 / "answers.jsonl").read_text().splitlines()]
# Named here, so that a later release's types are never asked of this ledger.
NEW_TYPES = {
    f"kya-ledger.{name}"
    for name in (
        *("attempt-end/v2", "pass-rate-evaluator/v2", "policy/v2", "result-table/v1"),
        *("timestamp/v1", "trace/v2", "universe/v2", "writeback-request/v2"),
    )
}


@pytest.fixture(autouse=True)
def _copy(kya, tmp_path):
    shutil.copytree(RULES_2, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("ledger", ["ledger", "bundle.jsonl"])
@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["command"].split()[0])
def test_the_folder_and_the_bundle_give_the_frozen_answer(case, ledger):
    assert answer(case["command"], ledger) == case


def test_it_holds_each_record_type_that_the_release_added():
    with Ledger("ledger") as ledger:
        held = {event.type for event in ledger.history(ledger.view())}
    assert NEW_TYPES <= held <= RECORD_TYPES.keys()


def test_every_status_of_a_requirement_has_a_frozen_answer():
    found = {each["status"] for case in ANSWERS for each in case["result"].get("requirements", ())}
    assert found == {"met", "unmet", "absent", "undecided"}


def test_tests_that_ran_in_parts_have_frozen_answers():
    judged = (each for case in ANSWERS for each in case["result"].get("requirements", ()))
    assert {"unfinished", "total-items"} <= {each["pool"]["cause"] for each in judged}


def test_the_folder_exports_as_the_frozen_bundle(kya):
    kya("export", "--ledger", "ledger", "--with-originals", "--out", "again.jsonl")
    assert Path("again.jsonl").read_bytes() == Path("bundle.jsonl").read_bytes()


def test_it_takes_more_records():
    later = "2027-01-01T00:00:00.000Z"
    with Ledger("ledger", sealing_key=lambda: key("ledger"), clock=lambda: later) as ledger:
        head = ledger.append([receipt(1)]).head
        assert ledger.audit(pin="pin.json").view.head == head
