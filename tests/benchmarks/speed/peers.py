"""Other Python ledgers, each with its default settings, on the same records.

It runs in an environment of its own: python peers.py RECORDS.jsonl FOLDER NAME
Each peer yields once it has appended everything, and then yields whether its own check passes.
"""

import hashlib
import json
import sys
import time
import uuid
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

KEY = Ed25519PrivateKey.generate()


def obsigna(records, folder):
    import obsigna as api

    secret = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    public = KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    store, link = api.ReceiptStore(str(folder / "receipts.db")), None
    yield
    for number, record in enumerate(records, 1):
        about = f"sha256:{hashlib.sha256(record).hexdigest()}"
        unsigned = api.CreateReceiptInput(
            issuer={"id": "did:example:assessor"},
            principal={"id": "did:example:owner"},
            action={"type": "filesystem.file.read", "risk_level": "low", "parameters_hash": about},
            outcome={"status": "success"},
            chain={"chain_id": "all", "sequence": number, "previous_receipt_hash": link},
        )
        signed = api.sign_receipt(api.create_receipt(unsigned), secret, "did:example:assessor#1")
        store.insert(signed, link := api.hash_receipt(signed))
    yield
    yield api.verify_stored_chain(store, "all", public).valid


def signet(records, folder):
    from signet_auth import SigningAgent

    agent = SigningAgent.create("assessor", signet_dir=str(folder))
    yield
    for record in records:
        agent.sign("assess", params=json.loads(record))
    yield
    signatures = agent.audit_verify_signatures(trusted_agent_keys=[agent.public_key])
    yield agent.audit_verify_chain().valid and signatures.valid == len(records)


def toolkit(records, _folder):
    from mcp_receipt_governed import receipt as api

    store, chain = api.ReceiptStore(), []
    yield
    for record in records:
        unsigned = api.GovernanceReceipt(
            tool_name="assess",
            agent_did="did:example:assessor",
            args_hash=hashlib.sha256(record).hexdigest(),
            parent_receipt_hash=chain[-1].payload_hash() if chain else None,
        )
        chain.append(api.sign_receipt(unsigned, KEY.private_bytes_raw().hex()))
        store.add(chain[-1])
    yield
    yield not api.verify_receipt_chain(
        chain, trusted_keys=[KEY.public_key().public_bytes_raw().hex()]
    )


def vaara(records, folder):
    from vaara.audit.sqlite_backend import SQLiteAuditBackend

    backend = SQLiteAuditBackend(str(folder / "trail.db"))
    trail = backend.load_trail()
    yield
    for number, record in enumerate(records):
        trail.record_execution(f"action-{number}", "assessor", "assess", json.loads(record))
    yield
    yield not (backend.verify_chain_streaming() or backend.head_problem())


def pymerkle(records, folder):
    from pymerkle import SqliteTree

    tree = SqliteTree(str(folder / "tree.db"))
    yield
    tree.append_entries(records)
    root = tree.get_root()
    yield
    yield SqliteTree(str(folder / "tree.db")).get_root() == root


def eventsourcing(records, folder):
    from eventsourcing.persistence import StoredEvent
    from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

    recorder, stream = (
        SQLiteApplicationRecorder(SQLiteDatastore(str(folder / "events.db"))),
        uuid.uuid4(),
    )
    recorder.create_table()
    yield
    recorder.insert_events(
        [StoredEvent(stream, n, "receipt", each) for n, each in enumerate(records)]
    )
    yield
    yield [event.state for event in recorder.select_events(stream)] == records


# By the name of its distribution: how to drive it, and what its check covers.
PEERS = {
    "obsigna": (obsigna, "signatures"),
    "signet-auth": (signet, "signatures"),
    "agent-governance-toolkit-protocols": (toolkit, "signatures, in memory"),
    "vaara": (vaara, "hashes only"),
    "pymerkle": (pymerkle, "the root of stored hashes"),
    "eventsourcing": (eventsourcing, "nothing; it only reads"),
}

if __name__ == "__main__":
    records = Path(sys.argv[1]).read_bytes().splitlines()
    steps = [
        (result, time.perf_counter())
        for result in PEERS[sys.argv[3]][0](records, Path(sys.argv[2]))
    ]
    (_, ready), (_, appended), (passed, checked) = steps
    assert passed
    print(json.dumps([len(records) / (appended - ready), len(records) / (checked - appended)]))
