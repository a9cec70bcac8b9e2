"""Fixed keys, a fixed clock, small records, and ways to damage a ledger."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from kya.ledger import Ledger, SigningKey, canon, sign
from kya.ledger.format.canonical import sha256
from kya.ledger.format.times import later
from kya.ledger.log.chain import Chain
from kya.ledger.log.events import Header, StoredEvent, repeat_key
from kya.ledger.log.sources import subtree
from kya.ledger.machine.keyfiles import KeyFolder, save_key
from kya.ledger.proofs.merkle import Frontier, leaf_hash
from kya.ledger.records import RECORD_TYPES
from kya.ledger.records.structure import SEAL
from kya.ledger.write.high_water import in_state_folder

ROOT = Path(__file__).parents[2]
NOW = "2026-06-01T12:00:00.000Z"

# Benchmarks and tortures also run without pytest, and must leave no marks in the real home.
os.environ.setdefault("XDG_STATE_HOME", str(ROOT / "build/state"))
os.environ.setdefault("XDG_CACHE_HOME", str(ROOT / "build/cache"))


def seeded(examples):
    from hypothesis import HealthCheck, settings  # not at the top: child processes import this file

    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def hashed(label):
    return sha256(str(label).encode()).hex()


@cache
def key(name):
    """Return the key whose seed is the SHA-256 of its name."""
    return SigningKey(sha256(name.encode()))


def stream(subject="a"):
    return f"subject:{hashed(subject)}"


def reading(*subjects):
    return lambda _view: map(stream, subjects)


class Clock:
    def __init__(self):
        self.now = NOW

    def __call__(self):
        return self.now

    def advance(self, milliseconds):
        self.now = later(self.now, milliseconds)


def receipt(number, subject="a", signer="assessor", **members):
    payload = {
        "schema": "kya.evidence/v1",
        "id": f"receipt-{number}",
        "scopeId": "scope",
        "runId": "run",
        "checkId": "check",
        "subjectDigest": hashed(subject),
        "profileDigest": hashed("profile"),
        "evaluatorDigest": hashed("evaluator"),
        "artifactDigest": hashed("artifact"),
        "outcome": "fail",
        "source": "fixture",
        "observedAt": NOW,
        "expiresAt": "2030-01-01T00:00:00.000Z",
    }
    return sign(payload | members, key(signer))


def key_record(ledger, schema, name, signer="ledger", /, **members):
    return sign(ledger.view().authority.key_record(schema, key(name).id, **members), key(signer))


def keep_key(folder, name, as_name=None):
    keys = KeyFolder(folder / "keys")
    keys.prepare()
    save_key(key(name), keys.path(as_name or name))


def remove_ledger(folder):
    """Delete its marks in the state folder too, or the next copy here would be a rollback."""
    (pattern,) = in_state_folder("*", folder / "marks")
    for doomed in folder, *pattern.parent.glob(pattern.name):
        shutil.rmtree(doomed, ignore_errors=True)


def new_ledger(folder, sealer="ledger", clock=None, database=None):
    """Create a ledger whose every byte is fixed: keys, nonce and time.

    `key("assessor")` is not in its folder unless `keep_key` put it there, so it gets no grant.
    """
    keep_key(folder, sealer, "ledger")
    with mock.patch("kya.ledger.write.writer.secrets", SimpleNamespace(token_hex=hashed)):
        return Ledger.create(
            database or folder,
            home=folder,
            origin="example.org/ledger",
            recovery_key=key("recovery").public,
            clock=clock or Clock(),
        )


def reopen(location, **options):
    return Ledger(location, clock=Clock(), **options)


def grow(ledger):
    """Add 5 receipts in 3 commits. Events 1, 4, 6 and 9 are then seals; return the last three."""
    commits = [[(1, "a"), (2, "b")], [(3, "a")], [(4, "c"), (5, "a")]]
    return [ledger.append([receipt(*entry) for entry in commit]).head for commit in commits]


def contents(view):
    """Everything that a projection can learn from a view."""
    streams = {name: [event.stored for event in view.events(name)] for name in view.streams}
    return view.seal.stored, view.authority, streams


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def edit_database(folder, script):
    """Run SQL as someone who owns the file would: with the guards out of the way."""
    with closing(sqlite3.connect(folder / "ledger.db", isolation_level=None)) as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.executescript(script)


class Forger:
    """A dishonest operator: holds the ledger key, keeps every hash right, and skips all checks."""

    def __init__(self, chain, ledger_id):
        self.chain = chain
        self.ledger_id = ledger_id

    def add(self, envelope, **header_members):
        record, payload = canon(envelope), envelope["payload"]
        digest, kind = sha256(record).hex(), payload["schema"]
        streams = RECORD_TYPES[kind].streams(payload, digest) if kind in RECORD_TYPES else ()
        header = Header(NOW, self.chain.last, digest, self.chain.size, streams, kind)
        header = header._replace(**header_members)
        repeat = repeat_key(record, kind, envelope["proof"]["keyId"])
        if self.chain.position_of(repeat) is not None:
            repeat = sha256(repeat)  # or the lookup table would refuse it
        stored = StoredEvent(header.encode(), record)
        leaf = leaf_hash(stored.header)
        self.chain.add(leaf, leaf if header.type == SEAL else repeat, header.streams, stored)

    def seal(self, signer="ledger", **members):
        self.add(sign(self.chain.seal_payload(self.ledger_id, NOW) | members, key(signer)))


@contextmanager
def forging(ledger):
    seal = ledger.view().seal
    with closing(ledger._backend.store) as store, store.writing() as tables:
        frontier = Frontier.load(partial(subtree, tables), seal.seq + 1)
        chain = Chain(tables, frontier, seal.digest, bytes.fromhex(seal.payload["index"]))
        yield Forger(chain, seal.payload["ledger"])
        chain.flush()


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def python(code, *arguments, cwd=ROOT):
    """Start a Python process that has this module's record makers, and the arguments as `args`."""
    prelude = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); args = sys.argv[1:]\n"
        "from tests.ledger.support import Ledger, receipt, reopen\n"
    )
    command = [sys.executable, "-P", "-c", prelude + code, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=cwd, stdin=pipe, stdout=pipe, text=True)
