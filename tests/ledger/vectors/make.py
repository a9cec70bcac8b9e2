"""Make vectors/structures with the product: python -m tests.ledger.vectors.make FOLDER"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from kya.ledger import canon, sign
from kya.ledger.format.canonical import sha256
from kya.ledger.format.envelopes import signing_input
from kya.ledger.format.times import HOUR, later
from kya.ledger.proofs.streams import StreamTip
from kya.ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from tests.ledger.support import (
    NOW,
    Clock,
    forging,
    hashed,
    keep_key,
    key,
    key_record,
    new_ledger,
    reading,
    receipt,
    reopen,
)
from tests.ledger.vectors import primitives

EARLIER = later(NOW, -HOUR)
ORIGINAL = sha256(b"salt") + b"a synthetic transcript\n"
INCIDENT = {
    "schema": "kya.incident/v1",
    "id": "incident-1",
    "subjectDigest": hashed("a"),
    "detailsDigest": sha256(ORIGINAL).hex(),
    "kind": "report",
    "severity": "high",
    "refId": None,
    "reportedAt": NOW,
}


def write_history(folder):
    """Write 14 events, of which 1, 4, 8, 9, 11 and 13 are seals, and pin event 4."""
    clock = Clock()
    clock.now = EARLIER
    with new_ledger(folder / "ledger", clock=clock) as ledger:
        ledger.append([receipt(1, observedAt=EARLIER), receipt(2, "b", observedAt=EARLIER)])
        ledger.pin(folder / "pin.json", reading("a"))
        clock.now = NOW
        with ledger.originals.receiving(INCIDENT["detailsDigest"]) as file:
            file.write(ORIGINAL)
        grant = key_record(ledger, GRANT, "lab", name="Lab é")
        ledger.append([grant, receipt(3, signer="lab"), sign(INCIDENT, key("lab"))])
        ledger.append([])
        ledger.append([key_record(ledger, RETIREMENT, "lab", compromisedSince=6)])
        keep_key(ledger.path, "next")
        ledger.append([key_record(ledger, HANDOVER, "next", "recovery", recoveryKeyId=None)])
    return ledger


def exported(ledger, needs=None, **options):
    ledger.export(out := ledger.path / "out.jsonl", needs, originals=True, **options)
    return out.read_text(encoding="utf-8").splitlines()


def describe(ledger):
    names = ("ledger", "assessor", "recovery", "lab", "next")
    keys = [
        {"name": name, "seed": hashed(name), "publicKey": key(name).public.pem, "id": key(name).id}
        for name in names
    ]
    events, tips = [], {}
    for event in reversed(list(ledger.history(ledger.view()))):
        for name in event.header.streams:
            tips[name] = tips.get(name, StreamTip()).after(bytes.fromhex(event.digest))
        events.append(
            {
                "signedMessage": signing_input(event.payload).decode(),
                "recordDigest": event.record_digest,
                "eventDigest": event.digest,
                "states": {name: tips[name].state.hex() for name in event.header.streams},
            }
        )
    return {"keys": keys, "events": events}


def forged(ledger, record, header=None, seal=None, sealer="next"):
    """Return the lines of the whole ledger after one more commit by a dishonest operator."""
    with tempfile.TemporaryDirectory() as folder:
        copy = reopen(shutil.copytree(ledger.path, Path(folder) / "copy"))
        with forging(copy) as forger:
            forger.add(record, **header or {})
            forger.seal(sealer, **seal or {})
        added = [(b'{"header":%b,"record":%b}' % e).decode() for e in copy.source.events(14, 16)]
    contents, *events, original = exported(ledger)
    changed = json.loads(contents) | {"head": forger.chain.last, "events": 16}
    return [json.dumps(changed), *events, *added, original]


def edited(lines, number, old, new):
    assert old in lines[number]
    return [*lines[:number], lines[number].replace(old, new, 1), *lines[number + 1 :]]


def damaged_wholes(ledger, lines):
    """Line n + 1 holds event n."""
    next_receipt = receipt(9)
    altered = next_receipt | {"payload": next_receipt["payload"] | {"outcome": "pass"}}
    grant = key_record(ledger, GRANT, "thief", "ledger", name="Thief")
    return {
        "an outcome is changed": (edited(lines, 7, '"fail"', '"pass"'), 6),
        "a header is changed": (edited(lines, 3, EARLIER, NOW), 2),
        "an incident is dropped": (lines[:8] + lines[9:], 7),
        "an event stands twice": (lines[:4] + lines[3:], 3),
        "two events are swapped": ([*lines[:3], lines[4], lines[3], *lines[5:]], 2),
        "the last seal is dropped": (lines[:14] + lines[15:], 12),
        "a member is repeated": (edited(lines, 7, '"outcome"', '"outcome":"pass","outcome"'), None),
        "an original is changed": (edited(lines, 15, '"data":"', '"data":"AAAA'), None),
        "sealed: a bad signature": (forged(ledger, altered), 14),
        "sealed: the wrong stream": (forged(ledger, next_receipt, {"streams": ("ledger",)}), 14),
        "sealed: a repeat": (forged(ledger, receipt(1, observedAt=EARLIER)), 14),
        "sealed: a retired key": (forged(ledger, receipt(9, signer="lab")), 14),
        "sealed: a future date": (forged(ledger, receipt(9, observedAt=later(NOW, 1))), 14),
        "sealed: a grant by the former ledger key": (forged(ledger, grant), 14),
        "a seal by the former ledger key": (forged(ledger, next_receipt, sealer="ledger"), 15),
        "a seal with a false root": (forged(ledger, next_receipt, seal={"root": hashed(0)}), 15),
        "a seal with a false index": (forged(ledger, next_receipt, seal={"index": hashed(0)}), 15),
    }


def damaged_slices(lines):
    """Lines 1 to 8 hold events 0, 2, 5, 6, 7, 10, 12 and 13; then come proofs and the path."""
    seal, proof, extension = json.loads(lines[8]), json.loads(lines[9]), json.loads(lines[12])
    withheld = edited(lines[:5] + lines[6:], 0, '"events":8', '"events":7')
    relinked = edited(lines, 8, seal["header"]["prev"], hashed(0))
    other_head = sha256(b"\0" + canon(json.loads(relinked[8])["header"])).hex()
    return {
        "an outcome is changed": (edited(lines, 4, '"fail"', '"pass"'), 6),
        "an incident is withheld": (withheld, None),
        "a sibling is changed": (edited(lines, 9, proof["siblings"][0], hashed(0)), None),
        "the path is changed": (edited(lines, 12, extension["path"][0], hashed(0)), None),
        "the seal has another prev": (
            edited(relinked, 0, json.loads(lines[0])["head"], other_head),
            13,
        ),
    }


def as_cases(bundle, base, damaged):
    return [
        {
            "name": name,
            "bundle": bundle,
            "lines": [base.index(line) if line in base else line for line in lines],
            "firstBadEvent": seq,
        }
        for name, (lines, seq) in damaged.items()
    ]


def make(folder):
    """Return the text of each file, using `folder` as scratch space."""
    ledger = write_history(folder)
    whole = exported(ledger)
    sliced = exported(ledger, reading("a", "nobody"), pin=folder / "pin.json")
    documents = {
        "canonical.json": primitives.canonical(),
        "signatures.json": primitives.signatures(),
        "tree.json": primitives.tree(),
        "index.json": primitives.index(),
        "ledger.json": describe(ledger),
        "damaged.json": as_cases("whole.jsonl", whole, damaged_wholes(ledger, whole))
        + as_cases("slice.jsonl", sliced, damaged_slices(sliced)),
    }
    return {name: json.dumps(value, indent=1) + "\n" for name, value in documents.items()} | {
        "whole.jsonl": "\n".join(whole) + "\n",
        "slice.jsonl": "\n".join(sliced) + "\n",
        "pin.json": (folder / "pin.json").read_text(),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for file_name, text in make(Path(scratch)).items():
            Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
