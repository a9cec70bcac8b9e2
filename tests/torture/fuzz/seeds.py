"""Good inputs to start from: real samples, cut down so that a change lands on something read."""

import json
import sqlite3
from contextlib import closing

from kya.commands.connectors.logs.inspect_ai.files import zipfile
from kya.ledger.proofs.checkpoints import Checkpoint, log_key
from kya.ledger.proofs.receipts import AddCheckpoint, Receipt
from tests.ledger.support import ROOT, key
from tests.projections.kya.campaign_builder import CampaignFile
from tests.samples import SAMPLES

LOG_KEY = log_key("example.org/log", key("ledger").public)
_UNREAD = {
    *("messages", "output", "input", "model_usage", "plan", "reductions", "traceback_ansi"),
    *("traceback", "prompts", "repeatStability", "tokenUsage", "response", "_meta", "inputSchema"),
    *("outputSchema", "raw_code", "compiled_code", "unrendered_config", "systemMetadata"),
}


def sample(name):
    return (SAMPLES / name).read_bytes()


def vector(name):
    return (ROOT / "vectors" / name).read_bytes()


def lines(documents):
    return "".join(f"{json.dumps(document)}\n" for document in documents).encode()


def lean(name, longest=4):
    text = sample(name)
    documents = text.splitlines()[: longest * 3] if name.endswith(".jsonl") else [text]
    return lines(_lean(json.loads(document), longest) for document in documents)


def members_of(name):
    """An `.eval` as one object, so that changes reach past the zip's checksums."""
    with zipfile.ZipFile(SAMPLES / name) as archive:
        members = {member: json.loads(archive.read(member)) for member in archive.namelist()}
    return lines([_lean(members, 4)])


def payloads():
    """One of each type of record that the frozen ledger holds."""
    frozen = f"{(ROOT / 'vectors/format-1/ledger/ledger.db').as_uri()}?immutable=1"
    with closing(sqlite3.connect(frozen, uri=True)) as database:
        records = [json.loads(row[0]) for row in database.execute("SELECT record FROM events")]
    by_type = {record["payload"]["schema"]: record for record in records}
    return [lines([record["payload"]]) for record in by_type.values()] + [lines(records[2:5])]


def campaign_file():
    return lines([CampaignFile().complete("a-001").error("a-002").retry("a-003", "a-002").json()])


def notes():
    checkpoint = Checkpoint.signed(LOG_KEY.name, 5, bytes(32), key("ledger"))
    checkpoint = checkpoint.with_signatures(checkpoint.cosign("w", key("w"), 1, audited=True))
    path = [bytes(32)] * 2
    forms = checkpoint, Receipt(1, path, checkpoint, b"extra"), AddCheckpoint(3, path, checkpoint)
    return [text.encode() for text in (*(form.encode() for form in forms), str(LOG_KEY))]


def _lean(value, longest):
    if isinstance(value, list):
        wanted = [each for each in value if not _is_idle_event(each)]
        return [_lean(each, longest) for each in wanted[:longest]]
    if isinstance(value, dict):
        return {name: _lean(value[name], longest) for name in value if name not in _UNREAD}
    return value


def _is_idle_event(value):
    return isinstance(value, dict) and value.get("event", "tool") != "tool"
