"""What a release stored still opens, gives the same answers, and takes more records."""

import json
import shutil

import pytest

from kya.ledger import Ledger
from kya.ledger.records import RECORD_TYPES
from tests.frozen.make import answer
from tests.ledger.support import ROOT, key, receipt

LATER = "2027-01-01T00:00:00.000Z"
FOLDERS = sorted((ROOT / "vectors").glob("format-*"))
CASES = [
    pytest.param(folder, json.loads(line), id=f"{folder.name}-{number}")
    for folder in FOLDERS
    for number, line in enumerate((folder / "expected.jsonl").read_text().splitlines())
]


def as_asked_again(case):
    """Name the rules, and the head and time that the frozen command left unsaid."""
    command, result = case["command"], case["result"]
    if "rules" not in result:
        return case
    if "--head" not in command and not command.startswith("replay"):
        command = f"{command.replace(' --pin pin.json', '')} --head {result['head']}"
        result = {**result, "completeness": "checked"}
    if command.startswith("writeback"):
        command += f" --now {result['headAt']}"
    return {**case, "command": f"{command} --rules {result['rules']}", "result": result}


@pytest.fixture
def copy(kya, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_the_folder_and_the_bundle_give_the_frozen_answer(copy, case):
    again = as_asked_again(case)
    assert answer(again["command"]) == answer(again["command"], "bundle.jsonl") == again


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_folder_exports_as_the_frozen_bundle(kya, copy, tmp_path):
    kya("export", "--ledger", "ledger", "--with-originals", "--out", "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == (tmp_path / "bundle.jsonl").read_bytes()


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_frozen_ledger_takes_more_records(copy):
    with Ledger("ledger", sealing_key=lambda: key("successor"), clock=lambda: LATER) as ledger:
        head = ledger.append([receipt(1)]).head
        assert ledger.audit(pin="pin.json").view.head == head


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_released_record_type_is_forgotten(copy):
    with Ledger("ledger") as ledger:
        assert {event.type for event in ledger.history(ledger.view())} <= RECORD_TYPES.keys()
