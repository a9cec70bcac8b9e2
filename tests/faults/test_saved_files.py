"""Files as people save them give the result of clean ones, and are never called tampering."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.samples import AFTER_THE_LOGS, SAMPLES
from tests.torture.scale import sized

NOW = "--now", AFTER_THE_LOGS
FOLDER = Path("Prüfung été 2026 (copy) #1 100%")


def respaced(text):
    """Another indentation, as an editor or `jq` leaves it. JSON Lines keeps its lines."""
    if not text.startswith("{"):
        return text
    try:
        return json.dumps(json.loads(text), indent="\t")
    except json.JSONDecodeError:
        return "".join(f"  {json.dumps(json.loads(line))} \n" for line in text.split("\n") if line)


def with_blank_lines(text):
    """A key's lines and XML's first line have to stay as they are."""
    if text.startswith("{"):
        return "\n" + text.replace("\n", "\n\n")
    return f"{text}\n \n" if text.startswith("<") else f"\n{text}\n \n"


def crlf(text):
    return text.replace("\n", "\r\n")


SAVED = {
    "Notepad": lambda text: crlf(text).encode("utf-8-sig"),
    "git on Windows": lambda text: crlf(text).encode(),
    "PowerShell": lambda text: crlf(text).encode("utf-16"),
    "UTF-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "an editor": lambda text: with_blank_lines(respaced(text)).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture(params=SAVED)
def saved(request, kya):
    """Return a file saved that way, in a folder with spaces and accents."""
    FOLDER.mkdir()

    def save(path):
        copy = FOLDER / Path(path).name
        copy.write_bytes(SAVED[request.param](Path(path).read_text()))
        return copy

    return save


def test_what_a_relying_party_holds(kya, imported, saved):
    kya("export", "--out", "whole.jsonl")
    kya("export", "--subject", "bot", "--out", "slice.jsonl")
    Path("head.txt").write_text(kya("head").out)

    def answers(given):
        files = imported["files"]
        about = "--subject", given(files["manifest"]), "--policy", given(files["policy"]), *NOW
        return [
            kya("check", *about, "--ledger", given(bundle), flag, given(place), "--json").json
            for bundle, flag, place in (
                ("whole.jsonl", "--pin", "my.pin"),
                ("slice.jsonl", "--head", "head.txt"),
            )
        ]

    assert answers(saved) == answers(str)


def test_keys_and_documents(kya, imported, saved):
    kya("key", "new", "partner")
    private, public = ".kya/keys/partner.key", ".kya/keys/partner.pub"
    manifest, policy = imported["files"]["manifest"], imported["files"]["policy"]
    first = kya("append", manifest, "--key", private, "--json").json
    again = kya("append", saved(manifest), "--key", saved(private), "--json").json
    assert (again["added"], again["seqs"]) == (0, first["seqs"])
    copy = saved(policy)
    for file, key in ((copy, saved(public)), (policy, public)):
        kya("policy", "trust", file, key, "--role", "independent")
    assert json.loads(copy.read_bytes()) == json.loads(Path(policy).read_bytes())


@pytest.mark.parametrize("saved", sized(["PowerShell", "an editor"], list(SAVED)), indirect=True)
@pytest.mark.parametrize(
    "words",
    [
        "junit-mixed.xml",
        "inspect-failed.json",
        "promptfoo-mixed.jsonl --provider echo",
        "otel-genai-nocontent.jsonl",
        "mcp-2025-11-25.jsonl",
    ],
)
def test_logs(kya, saved, words):
    name, *flags = words.split()
    kya("init", *NOW)
    first, again = (
        kya("import", log, *flags, "--agent", "bot", *NOW, "--json").json
        for log in (SAMPLES / name, saved(SAMPLES / name))
    )
    assert (again["status"], again["head"]) == ("repeated", first["head"])
    assert again["counts"] == first["counts"]


def test_a_ledger_in_a_folder_with_spaces_and_accents(kya, imported):
    clean = kya("replay", imported["head"], "--json").json
    shutil.move(".kya", FOLDER)
    assert kya("replay", imported["head"], "--ledger", FOLDER, "--json").json == clean
    kya("seal", "--ledger", FOLDER)
    kya("audit", "--ledger", FOLDER, "--pin", "my.pin")


def test_upper_case_digests(kya, imported):
    head, subject, policy = imported["head"], imported["subject"], imported["files"]["policy"]
    campaign, evaluator = imported["campaign"], imported["evaluatorDigest"]
    signer = kya("show", 2, "--json").json["key"]
    for line in (
        f"audit --head {head}",
        f"replay {head} --campaign {campaign}",
        f"show {campaign}",
        f"log --campaign {campaign} --signer {signer}",
        f"campaign summary {campaign}",
        f"assess --subject {subject} --evaluator {evaluator} --head {head} --policy {policy}",
    ):
        shouted = re.sub("[0-9a-f]{64}", lambda digest: digest[0].upper(), line)
        assert kya(*shouted.split(), "--json").json == kya(*line.split(), "--json").json


def test_any_iso_8601_time_with_a_zone(kya, imported):
    def at(now, code=0):
        about = "--subject", "bot", "--policy", imported["files"]["policy"]
        return kya("currency", *about, "--now", now, "--json", code=code).json

    clean = at(AFTER_THE_LOGS)
    for now in (
        "2026-12-25T20:00Z",
        "2026-12-25T20Z",
        "2026-12-25t20:00:00z",
        "2026-12-25 20:00:00+00:00",
        "2026-12-25T21:00:00.0000000+01:00",
        "2026-12-25T20:00:00,000000000+0000",
        "2026-12-26T01:30:00+05:30",
        "2026-12-25T12:00:00-08",
        "20261225T200000Z",
        "2026-W52-5T20:00:00Z",
        "2026-359T20:00:00Z",
    ):
        assert at(now) == clean, now
    for now in ("2026-12-25T20:00:00", "2026-12-25"):
        assert "no zone" in at(now, code=1)["error"]["message"]
    assert "ISO 8601" in at("01/02/2026 20:00Z", code=1)["error"]["message"]


def test_a_legacy_encoding_is_named_and_is_no_alarm(kya, imported):
    kya("key", "grant", "assessor", "--name", "Société")
    kya("export", "--out", "all.jsonl")
    Path("all.jsonl").write_bytes(Path("all.jsonl").read_text().encode("cp1252"))
    assert "save it as UTF-8" in kya("audit", "--ledger", "all.jsonl", code=1).err


def test_a_bundle_spread_over_lines_by_jq_is_named_and_is_no_alarm(kya, imported):
    kya("export", "--out", "all.jsonl")
    lines = map(json.loads, Path("all.jsonl").read_text().splitlines())
    Path("all.jsonl").write_text("\n".join(json.dumps(line, indent=2) for line in lines))
    assert "jq -c" in kya("audit", "--ledger", "all.jsonl", code=1).err


@pytest.mark.parametrize("code_page", ["cp437", "cp850", "cp1252"])
def test_a_bundle_that_powershell_read_in_a_code_page_is_named(kya, imported, code_page):
    """`Get-Content a > b` reads UTF-8 as the system's code page, and writes that as UTF-16."""
    kya("key", "grant", "assessor", "--name", "Société")
    kya("export", "--out", "all.jsonl")
    Path("all.jsonl").write_text(Path("all.jsonl").read_bytes().decode(code_page), "utf-16")
    assert "encoding" in kya("audit", "--ledger", "all.jsonl", code=1).err


def test_a_backup_made_by_sqlite_itself_is_written_as_the_original_was(kya, imported):
    with closing(sqlite3.connect(".kya/ledger.db")) as db:
        db.execute("VACUUM INTO 'backup.db'")
    Path("backup.db").replace(".kya/ledger.db")
    kya("seal")
    kya("audit", "--pin", "my.pin")
    with closing(sqlite3.connect(".kya/ledger.db")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
