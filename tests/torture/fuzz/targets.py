"""Each parser as its user reaches it. A target tells whether it took the input, or raises."""

import io
import json
import shutil
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import NamedTuple

from kya.commands.cli import run
from kya.commands.connectors.logs.inspect_ai.files import zipfile
from kya.ledger import RefusedError, VerificationError, canon
from kya.ledger.format.canonical import parse, parse_stored
from kya.ledger.proofs.checkpoints import Checkpoint
from kya.ledger.proofs.notes import COSIGNER, LOG, Note, NoteKey
from kya.ledger.proofs.receipts import AddCheckpoint, Receipt
from tests.ledger.support import key, new_ledger, remove_ledger
from tests.samples import AFTER_THE_LOGS
from tests.torture.fuzz import seeds
from tests.torture.fuzz.seeds import lean, members_of, sample, vector


class Bench:
    """Every input meets a new ledger, so that a finding can be repeated from its file alone."""

    def __init__(self, folder):
        self.file, self._new, self._ledger = folder / "input", folder / "new", folder / "ledger"
        new_ledger(self._new).close()
        self.said = ""

    def write(self, data, *words):
        if not self._ledger.exists():
            shutil.copytree(self._new, self._ledger)
        where, untouched = ("--ledger", self._ledger, "--now", AFTER_THE_LOGS), False
        try:
            took = self.kya(data, words[0], self.file, *words[1:], *where)
            untouched = self._marks(self._ledger) == self._marks(self._new)
            assert took or untouched, "it refused the file, and yet committed"
        finally:
            if not untouched:
                remove_ledger(self._ledger)
        return took

    def kya(self, data, *words, refusals=(1,)):
        self.file.write_bytes(data)
        # As strict as a terminal's.
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            code = run(list(map(str, words)))
        self.said = err.getvalue()
        assert "internal error" not in self.said, self.said
        if code not in (0, 2):
            assert code in refusals, f"exit {code}: {self.said}"
            assert self.said.partition("kya: ")[2].strip(), "it refused without a word"
        return code in (0, 2)

    @staticmethod
    def _marks(ledger):
        return sorted(path.name for path in ledger.glob("marks/*"))


def read_json(_bench, data):
    with suppress(RefusedError):
        parse_stored(data)
    try:
        value = parse(data.decode(errors="surrogateescape"))
    except RefusedError:
        return False
    spelled = canon(value)
    assert parse(spelled.decode()) == value == json.loads(data.decode(), parse_int=float)
    assert canon(parse_stored(spelled)) == spelled
    return True


def read_note(_bench, data):
    """Whatever parses has one spelling, or a signature could cover another text than was read."""
    text, took = data.decode(errors="surrogateescape"), False
    for form in (Note, Checkpoint, Receipt, AddCheckpoint):
        with suppress(RefusedError):
            assert form.parse(text).encode() == text
            took = True
    with suppress(RefusedError):
        assert str(NoteKey.parse(text, LOG)) == text
        took = True
    with suppress(RefusedError, VerificationError):
        Checkpoint.parse(text).cosigned_by(NoteKey("w", COSIGNER, key("w").public))
    with suppress(RefusedError, VerificationError):
        Checkpoint.parse(text).signer_among([seeds.LOG_KEY])
        assert Checkpoint.parse(text).size == 5
    with suppress(RefusedError, VerificationError):
        Receipt.parse(text).check_entry(data)
    return took


def read_bundle(bench, data):
    return bench.kya(data, "audit", "--ledger", bench.file, refusals=(1, 3))


def read_pin(bench, data):
    """A damaged pin is refused. It never makes an honest ledger fail verification."""
    bundle = seeds.ROOT / "vectors/structures/whole.jsonl"
    return bench.kya(data, "audit", "--ledger", bundle, "--pin", bench.file)


def read_policy(bench, data):
    return bench.kya(data, "policy", "show", bench.file)


def writing(*words):
    return lambda bench, data: bench.write(data, *words)


def importing(*flags):
    return writing("import", "--agent", "bot", *flags)


def import_members(bench, data):
    try:
        members = {name: json.dumps(value) for name, value in json.loads(data).items()}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, text in members.items():
                archive.writestr(zipfile.ZipInfo(name), text)
    except (ValueError, AttributeError, RecursionError):  # no archive to make of it
        return False
    return importing()(bench, packed.getvalue())


class Target(NamedTuple):
    read: Callable[[Bench, bytes], bool]
    seeds: Callable[[], list[bytes]]


def _each(load, *names):
    return lambda: list(map(load, names))


_SPELLINGS = b'{"b":[1.0,-0,1e21,1e-7,0.1,true,null],"\\u00e9":"\\ud83d\\ude00\\ud800\\n","a":{}}'
_WHOLE = partial(lean, longest=40)

TARGETS = {
    "json": Target(read_json, lambda: [_SPELLINGS, _SPELLINGS.replace(b"1e21", b"2")]),
    "note": Target(read_note, seeds.notes),
    "bundle": Target(
        read_bundle, _each(vector, "structures/whole.jsonl", "structures/slice.jsonl")
    ),
    "pin": Target(read_pin, _each(vector, "structures/pin.json")),
    "policy": Target(read_policy, _each(vector, "format-1/policy.json")),
    "records": Target(writing("append"), seeds.payloads),
    "kya-campaign": Target(writing("import"), lambda: [seeds.campaign_file()]),
    "inspect-json": Target(importing(), _each(lean, "inspect-mixed.json", "inspect-failed.json")),
    "inspect-scores": Target(
        importing("--scorer", "graded", "--pass-score", "0.5"), _each(lean, "inspect-scores.json")
    ),
    "inspect-zip": Target(importing(), _each(sample, "inspect-killed.eval", "inspect-edited.eval")),
    "inspect-members": Target(import_members, _each(members_of, "inspect-killed.eval")),
    "inspect-calls": Target(importing("--tool-calls"), _each(_WHOLE, "inspect-mixed.json")),
    "junit": Target(importing(), _each(sample, "junit-mixed.xml", "junit-collection-error.xml")),
    "promptfoo": Target(
        importing("--provider", "echo"),
        _each(lean, "promptfoo-mixed.json", "promptfoo-mixed.jsonl"),
    ),
    "otlp": Target(
        importing(),
        _each(_WHOLE, "otel-genai-nocontent.jsonl", "otel-genai.json", "otel-openinference.json"),
    ),
    "mcp": Target(importing(), _each(lean, "mcp-2025-11-25.jsonl", "mcp-2026-07-28.jsonl")),
    "dbt": Target(writing("catalog"), _each(lean, "dbt-manifest.json")),
    "datahub": Target(writing("catalog"), _each(_WHOLE, "datahub-metadata.json")),
}
