"""A ledger with something of everything, and the questions that readers put to it."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from kya.ledger.records.structure import GRANT
from tests.ledger.support import key_record, receipt
from tests.runtime import READ, WRITE, Watched
from tests.world import World

NOT_VERIFIED = 3
_OUT = Path("out.jsonl")


@dataclass(frozen=True)
class Evidence:
    """`folder` holds `ledger`, `policy.json`, and two pins from before the bad news."""

    folder: Path
    subject: str
    head: str
    now: str
    incident: int
    incident_digest: str

    @classmethod
    def make(cls, folder):
        world = World(folder / "ledger")
        with world.ledger as ledger:
            watched = Watched(world).claim().snapshot()
            ledger.append([key_record(ledger, GRANT, "proxy", name="proxy")])
            world.run()
            ledger.pin(folder / "early.pin")
            ledger.pin(folder / "audited.pin")
            ledger.audit(pin=folder / "audited.pin")
            ledger.append([receipt(number, f"other {number % 3}") for number in range(8)])
            watched.record(READ, WRITE)
            world.report()
            incident, view = world.latest("incident"), ledger.view()
        assert view.seal.seq > 32, "two levels of the event tree should be stored"
        (folder / "policy.json").write_text(json.dumps(watched.policy()))
        return cls(folder, world.subject, view.head, world.clock(), incident.seq, incident.digest)

    def questions(self):
        about = f"--subject {self.subject} --policy policy.json --now {self.now}"
        return {
            "audit": "audit",
            "audit since": "audit --since since.pin",
            "replay": f"replay {self.head}",
            "export": f"export --out {_OUT}",
            "export a slice": f"export --subject {self.subject} --pin early.pin --out {_OUT}",
            "currency": f"currency {about}",
            "check": f"check {about} --head {self.head}",
            "assess": f"assess {about}",
            "detect": f"detect {about}",
            "log": "log --limit 100",
            "log of a subject": "log --subject bot",
            "show": f"show {self.incident}",
            "show by digest": f"show {self.incident_digest}",
            "head": "head",
        }


def ask(kya, words, ledger):
    """Return all that a reader gets: the exit code, the output and any file."""
    _OUT.unlink(missing_ok=True)
    shutil.copy("audited.pin", "since.pin")  # an audit that passes advances it
    ran = kya(*words.split(), "--ledger", ledger, "--json", code=None)
    return ran.code, ran.json, _OUT.read_bytes() if _OUT.exists() else None


def is_alarm(answer):
    code, said, file = answer
    return (code, list(said), file) == (NOT_VERIFIED, ["error"], None)


def flipped(data, position, bit):
    return data[:position] + bytes([data[position] ^ 1 << bit]) + data[position + 1 :]
