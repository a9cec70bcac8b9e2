"""A witness's key and its memory: the logs that it follows, and what it last cosigned of each."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ....ledger.format.canonical import sha256
from ....ledger.format.errors import RefusedError, StorageError
from ....ledger.format.keys import SigningKey
from ....ledger.machine.addresses import Address
from ....ledger.machine.files import locked, make_private_folder, os_errors, sync_folder
from ....ledger.machine.keyfiles import load_public_key, load_signing_key, save_key
from ....ledger.proofs.checkpoints import Checkpoint
from ....ledger.proofs.notes import COSIGNER, LOG, NoteKey, is_key_name
from ....projections.render.text.checkpoints import WitnessState

_TABLES = """
CREATE TABLE witness (name TEXT NOT NULL);
CREATE TABLE logs (
    origin_hash TEXT PRIMARY KEY, origin TEXT NOT NULL, keys TEXT NOT NULL,
    audit_at TEXT, token_variable TEXT, checkpoint TEXT
);
"""


@dataclass(frozen=True)
class Log:
    """`audit_at` is where an auditing witness reads it. Each log has a token of its own."""

    origin: str
    keys: list[NoteKey]
    audit_at: str | None
    token_variable: str | None
    latest: Checkpoint | None

    @property
    def size(self) -> int:
        return self.latest.size if self.latest else 0


def origin_hash(origin: str) -> str:
    return sha256(origin.encode()).hex()


class WitnessFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = path / "witness.db"
        if not self._database.is_file():
            raise RefusedError(f"there is no witness at {path}; make one with `kya witness init`")
        with self._transaction() as db:
            (name,) = db.execute("SELECT name FROM witness").fetchone()
        self.key = NoteKey(name, COSIGNER, load_public_key(path / "witness.pub"))

    @classmethod
    def create(cls, path: Path, name: str) -> "WitnessFolder":
        """A key is never given a new memory: it would cosign a fork of all that it forgot."""
        if not is_key_name(name) or len(name) > 256:
            raise RefusedError("a witness's name has no space and no +, as in example.org/witness")
        with os_errors(f"create {path}"):
            if path.exists() and any(path.iterdir()):
                raise RefusedError(f"{path} is not empty; a witness needs a new folder")
            make_private_folder(path)
            with locked(path):
                save_key(SigningKey.generate(), path / "witness.key")
                with closing(sqlite3.connect(path / "witness.db")) as db, db:
                    db.executescript(_TABLES)
                    db.execute("INSERT INTO witness VALUES (?)", (name,))
                sync_folder(path)
        return cls(path)

    def signing_key(self) -> SigningKey:
        key = load_signing_key(self.path / "witness.key")
        if key.public != self.key.public:
            raise RefusedError(f"{self.path} holds halves of two different keys")
        return key

    def follow(self, keys: list[NoteKey], audit_at: str | None, token_variable: str | None) -> None:
        """Set a log's keys and how it is checked. What was cosigned of it is never forgotten."""
        origin = keys[0].name
        if any(key.name != origin for key in keys):
            raise RefusedError("these keys are of different logs; follow one at a time")
        with self._transaction() as db:
            db.execute(
                "INSERT INTO logs VALUES (?, ?, ?, ?, ?, NULL) ON CONFLICT (origin_hash) DO UPDATE"
                " SET keys = excluded.keys, audit_at = excluded.audit_at,"
                " token_variable = excluded.token_variable",
                (origin_hash(origin), origin, " ".join(map(str, keys)), audit_at, token_variable),
            )

    def logs(self) -> list[Log]:
        return self._select("ORDER BY origin")

    def log(self, hashed_origin: str) -> Log | None:
        return next(iter(self._select("WHERE origin_hash = ?", hashed_origin)), None)

    def advance(self, log: Log, checkpoint: Checkpoint) -> bool:
        """Store it durably, unless another request has moved the log since it was read."""
        with self._transaction() as db:
            where = origin_hash(log.origin)
            (now,) = db.execute(
                "SELECT checkpoint FROM logs WHERE origin_hash = ?", (where,)
            ).fetchone()
            held = Checkpoint.parse(now).note.text if now else None
            if held != (log.latest.note.text if log.latest else None):
                return False
            db.execute(
                "UPDATE logs SET checkpoint = ? WHERE origin_hash = ?", (checkpoint.encode(), where)
            )
        return True

    def fork_proofs(self) -> list[Path]:
        return sorted(self.path.glob("forks/*.json"))

    def state(self) -> WitnessState:
        return {
            "key": str(self.key),
            "logs": [
                {
                    "origin": log.origin,
                    "keys": list(map(str, log.keys)),
                    "audits": log.audit_at and Address.of(log.audit_at).shown,
                    "size": log.size,
                }
                for log in self.logs()
            ],
            "forkProofs": list(map(str, self.fork_proofs())),
        }

    def _select(self, clause: str, *parameters: str) -> list[Log]:
        query = f"SELECT origin, keys, audit_at, token_variable, checkpoint FROM logs {clause}"
        with self._transaction() as db:
            rows = db.execute(query, parameters).fetchall()
        return [
            Log(
                origin,
                [NoteKey.parse(key, LOG) for key in keys.split(" ")],
                audit_at,
                token_variable,
                Checkpoint.parse(checkpoint) if checkpoint else None,
            )
            for origin, keys, audit_at, token_variable, checkpoint in rows
        ]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        uri = f"{self._database.resolve().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)) as db:
                # With a rollback journal, only EXTRA also syncs the journal's removal.
                db.executescript(
                    "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; BEGIN IMMEDIATE"
                )
                yield db
                db.execute("COMMIT")
        except sqlite3.Error as error:
            raise StorageError(f"the witness's database failed: {error}") from None
