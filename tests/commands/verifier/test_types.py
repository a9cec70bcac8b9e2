"""Both verifiers know every record type. One that they lacked could be misfiled unnoticed."""

import json
import shutil
from importlib.resources import files

from kya.commands.verifier import PARTS
from kya.ledger import Ledger, digest
from kya.ledger.records import RECORD_TYPES
from tests.commands.verifier.support import HERE, PAGE, VECTORS, needs_node, node, verify
from tests.ledger.support import NOW, hashed
from tests.ledger.vectors import verifier
from tests.runtime import READ, Watched

# Every member that any type is filed by, each with a value of its own.
PAYLOAD = {
    **{name: hashed(name) for name in ("subjectDigest", "campaign", "commitment", "assessorKeyId")},
    "agent": {"id": "bot"},
    "name": "warehouse",
    "gatheredAt": NOW,
    "streams": ["doc:b", "agent:a"],
    "attempts": [{"subjectDigest": hashed(number)} for number in (1, 2, 1)],
    "file": {"plan": {"payload": {"subjects": [hashed(3), hashed(4)]}}},
}
RECORD = hashed("record")


def by_the_product():
    return {
        name: [list(kind.streams(PAYLOAD, RECORD)), kind.dated_by]
        for name, kind in RECORD_TYPES.items()
    }


@needs_node
def test_the_page_files_and_dates_every_type_as_the_product_does():
    given = {"payload": PAYLOAD, "digests": {"payload": digest(PAYLOAD), "record": RECORD}}
    done = node(HERE / "types.cjs", PAGE, given=json.dumps(given))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == by_the_product()


def test_the_python_verifier_does_too():
    table = {
        name: [verifier.streams_of(name, PAYLOAD, RECORD), dated_by]
        for name, (_, dated_by) in verifier.TYPES.items()
    }
    assert table == by_the_product()


def test_the_python_verifier_accepts_the_frozen_ledger(tmp_path):
    frozen = shutil.copytree(VECTORS.parent / "format-1", tmp_path / "frozen")
    with Ledger(frozen / "ledger") as ledger:
        exported = ledger.export(tmp_path / "all.jsonl", originals=True)
    events = verifier.verify_bundle((tmp_path / "all.jsonl").read_bytes().splitlines())
    assert verifier.event_digest(events[-1]) == exported.view.head


@needs_node
def test_both_accept_runtime_evidence(world, tmp_path):
    Watched(world).claim().snapshot().record(READ)
    exported = world.ledger.export(tmp_path / "all.jsonl")
    result = verify(tmp_path / "all.jsonl", head=exported.view.head)
    assert (result["status"], result["unknownTypes"]) == ("verified", [])
    events = verifier.verify_bundle((tmp_path / "all.jsonl").read_bytes().splitlines())
    assert "kya-ledger.trace/v2" in {event["header"]["type"] for event in events}


def test_the_page_holds_every_part_of_the_script():
    parts = list((files("kya.commands.verifier") / "script").iterdir())
    assert len(parts) == len(PARTS)
    assert all(part.read_bytes() in PAGE.read_bytes() for part in parts)
