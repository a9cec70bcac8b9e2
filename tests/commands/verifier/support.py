"""Runs the verifier under Node, and the Python audit as its oracle."""

import atexit
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from kya.commands.verifier import verifier_page
from kya.ledger import Ledger
from kya.ledger.format.errors import RefusedError, UpgradeNeededError, VerificationError
from kya.projections.kya.cards.card import build_card
from tests.ledger.support import ROOT

HERE = Path(__file__).parent
PAGE = Path(tempfile.mkdtemp()) / "verify.html"
PAGE.write_bytes(verifier_page())
atexit.register(shutil.rmtree, PAGE.parent)
VECTORS = ROOT / "vectors/structures"
WHOLE, SLICE, PIN = (VECTORS / name for name in ("whole.jsonl", "slice.jsonl", "pin.json"))
HEAD = json.loads(WHOLE.read_bytes().splitlines()[0])["head"]
_CASES = map(json.loads, (ROOT / "vectors/cards.jsonl").read_text().splitlines())
CARDS = [
    build_card(inputs["manifest"], inputs["runs"], inputs.get("floor"))
    for inputs in (case["inputs"] for case in _CASES if "cardDigest" in case["expected"])
]

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node 20 or later")


def node(*words, given=None):
    command = ["node", *map(str, words)]
    return subprocess.run(command, input=given, capture_output=True, text=True)


def verify_all(cases):
    done = node(HERE / "batch.cjs", PAGE, given=json.dumps(list(cases), default=str))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def verify(bundle, **more):
    return verify_all([{"bundle": bundle, **more}])[0]


def outcome(result):
    return result["status"], result.get("firstBadEvent")


def audited(bundle, head=None, pin=None):
    """Return what `outcome` should, according to the Python."""
    with tempfile.TemporaryDirectory() as folder:
        pin = pin and shutil.copy(pin, folder)  # an audit advances its pin
        try:
            with Ledger(bundle) as ledger:
                ledger.audit(head=head, pin=pin)
        except VerificationError as error:
            return "failed", error.seq
        except RefusedError as error:
            return "upgrade" if isinstance(error, UpgradeNeededError) else "refused", None
    return "verified" if head or pin else "unanchored", None
