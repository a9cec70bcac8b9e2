"""The verifier gives the known answers, from the command line that its users type."""

import json
import shutil

import pytest

from kya.ledger import Ledger
from tests.commands.verifier.support import (
    HEAD,
    HERE,
    PAGE,
    PIN,
    SLICE,
    VECTORS,
    WHOLE,
    needs_node,
    node,
    outcome,
    verify,
    verify_all,
)

pytestmark = needs_node


def test_its_parts_give_the_known_answers():
    done = node(HERE / "vectors.cjs", PAGE, VECTORS)
    assert done.returncode == 0, done.stdout


def test_it_names_the_first_bad_event_of_each_damaged_vector(tmp_path):
    cases = json.loads((VECTORS / "damaged.json").read_text())
    for number, case in enumerate(cases):
        lines = (VECTORS / case["bundle"]).read_text().splitlines()
        spoiled = [lines[line] if isinstance(line, int) else line for line in case["lines"]]
        (tmp_path / str(number)).write_text("\n".join(spoiled))
    results = verify_all({"bundle": tmp_path / str(number)} for number in range(len(cases)))
    assert list(map(outcome, results)) == [("failed", case["firstBadEvent"]) for case in cases]


def test_it_accepts_the_frozen_ledger(tmp_path):
    frozen = shutil.copytree(VECTORS.parent / "format-1", tmp_path / "frozen")
    with Ledger(frozen / "ledger") as ledger:
        exported = ledger.export(tmp_path / "all.jsonl", originals=True)
    result = verify(tmp_path / "all.jsonl", head=exported.view.head, pin=frozen / "pin.json")
    assert (result["status"], result["unknownTypes"]) == ("verified", [])
    assert (result["events"], result["originals"]) == (exported.events, exported.originals)


def test_resaving_is_not_tampering(tmp_path):
    def respelled(text):
        lines = [dict(reversed(json.loads(line).items())) for line in text.splitlines()]
        return "\n".join(map(json.dumps, lines)).replace('"seq": 2,', '"seq": 0.2e1,')

    forms = [lambda text, end=end: text.replace("\n", end).encode() for end in ("\r\n", "\r")]
    forms += [lambda text: f"\n{text}".replace("\n", "\n \t\n").encode()]
    forms += [lambda text: respelled(text).encode()]
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        forms += [lambda text, e=encoding, m=mark: (m + text).encode(e) for mark in ("", "\ufeff")]
    cases = []
    for number, form in enumerate(forms):
        case = {"bundle": tmp_path / f"{number}.jsonl", "pin": tmp_path / f"{number}.pin"}
        case["bundle"].write_bytes(form((WHOLE, SLICE)[number % 2].read_text()))
        case["pin"].write_bytes(form(json.dumps(json.loads(PIN.read_text()))))
        cases += [case, {**case, "chunk": 101}]  # a prime, so that chunks end inside characters
    assert {outcome(result) for result in verify_all(cases)} == {("verified", None)}


def test_the_written_file_runs_under_node(kya, tmp_path):
    assert kya("verifier", "--out", "v.html", "--json").json["out"] == "v.html"
    (tmp_path / "head.txt").write_text(f"{HEAD.upper()}\r\n", encoding="utf-16")
    done = node("v.html", WHOLE, "--head", "head.txt")
    assert (done.returncode, done.stdout.split(".")[0]) == (0, "Verified")
    assert "would go unnoticed" in node("v.html", SLICE).stdout
    assert node("v.html", WHOLE, "--head", "0" * 64).returncode == 3
    assert "already exists" in kya("verifier", "--out", "v.html", code=1).err


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ([], "Usage"),
        ([WHOLE, "--heed", HEAD], "Usage"),
        ([WHOLE, "--head", HEAD, "--head", HEAD], "twice"),
        ([WHOLE, "--head", HEAD[1:]], "64 hex digits"),
        ([WHOLE, "--head", ""], "64 hex digits"),
        ([WHOLE, "--pin", WHOLE], "nothing against the ledger"),
        ([PIN], "not a bundle"),
        ([VECTORS / "absent"], "no such file"),
        ([VECTORS.parent / "format-1/ledger/ledger.db"], "not Unicode text"),
    ],
)
def test_bad_input_is_refused_without_a_verdict(words, says):
    done = node(PAGE, *words)
    assert done.returncode == 1
    assert says in done.stdout + done.stderr
