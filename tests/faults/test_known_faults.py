"""Faults that other audit logs and eval harnesses have shipped, where no other test shows them."""

import json
import re
import subprocess
import sys
import zipfile
from hashlib import sha256
from importlib.metadata import requires
from pathlib import Path

import pytest

from kya.ledger.format.times import DAY, SECOND, later
from tests.ledger.support import python, receipt
from tests.samples import AFTER_THE_LOGS, SAMPLES

NOW = "--now", AFTER_THE_LOGS
ASKED = "--subject", ".kya/agents/bot/manifest.json", "--policy", ".kya/agents/bot/policy.json"


def test_a_dropped_last_failure_fails_a_pin_and_is_never_called_complete(kya, imported):
    kya("export", "--out", "cut.jsonl")
    kya("import", SAMPLES / "inspect-mixed.eval", "--agent", "bot", "--pass-rate", "1", *NOW)
    kya("head", "--pin", "my.pin")
    cut = "--ledger", "cut.jsonl"
    for question in (("audit",), ("currency", *ASKED, *NOW)):
        assert "rolled back" in kya(*question, *cut, "--pin", "my.pin", code=3).err
        assert "Completeness not checked" in kya(*question, *cut).out
        assert kya(*question, *cut, "--json").json["completeness"] == "not checked"


def test_an_empty_test_report_opens_no_gate(kya):
    kya("init", *NOW)
    kya("import", SAMPLES / "junit-mixed.xml", "--agent", "other", *NOW)
    kya("pin", "--out", "my.pin")
    kya("import", SAMPLES / "junit-empty.xml", "--agent", "bot", *NOW, code=1)
    about = "--subject", "bot", "--policy", ".kya/agents/other/policy.json", *NOW
    for gate in ("check", "currency"):
        assert "bot" in kya(gate, *about, "--pin", "my.pin", code=1).err
    assert not Path(".kya/agents/bot").exists()


def test_records_without_a_final_newline_do_not_fuse_with_the_next(kya, imported):
    for name, numbers in (("a", (1, 2)), ("b", (3, 4))):
        Path(name).write_text("\n".join(json.dumps(receipt(number)) for number in numbers))
    assert kya("append", "a", "b", "--json").json["added"] == 4
    kya("export", "--out", "all.jsonl")
    Path("all.jsonl").write_bytes(Path("all.jsonl").read_bytes().rstrip())
    kya("audit", "--ledger", "all.jsonl", "--pin", "my.pin")


def test_a_torn_last_record_is_named_and_stops_no_later_append(kya, imported):
    whole = "".join(json.dumps(receipt(number)) + "\n" for number in (1, 2))
    Path("records").write_text(whole[:-40])
    assert "records, line 2: not valid JSON" in kya("append", "records", code=1).err
    Path("records").write_text(whole)
    assert kya("append", "records", "--json").json["added"] == 2


@pytest.mark.parametrize(("ahead", "code"), [(30 * SECOND, 0), (365 * DAY, 1)])
def test_drift_is_taken_and_next_year_is_not(kya, imported, ahead, code):
    record = receipt(1, observedAt=later(AFTER_THE_LOGS, ahead))
    Path("record").write_text(json.dumps(record))
    assert ("ahead" in kya("append", "record", *NOW, code=code).err) == bool(code)


def test_an_erased_trace_is_in_no_file_while_the_log_is_open(kya, imported):
    def holders():
        files = [path for path in Path(".kya").rglob("*") if path.is_file()]
        assert Path(".kya/ledger.db-wal").stat().st_size
        return [path.name for path in files if b"jane@example.org" in path.read_bytes()]

    # In another process: reading a database's file drops this one's locks on it.
    with python(
        "(held := Ledger(args[0])).append([]); print(flush=True); input()", Path(".kya").resolve()
    ) as server:
        server.stdout.readline()
        trace = kya("import", SAMPLES / "otel-genai.json", "--agent", "bot", "--json").json
        assert holders() == [trace["original"]]
        kya("erase", trace["original"], "--reason", "on request")
        assert holders() == []
        server.communicate("\n")
    assert kya("audit", "--head", trace["head"], "--json").json["verified"]
    assert "erasure" in kya("log").out
    unsalted = sha256((SAMPLES / "otel-genai.json").read_bytes()), sha256(b"jane@example.org")
    kya("export", "--out", "all.jsonl")
    assert not any(guess.hexdigest() in Path("all.jsonl").read_text() for guess in unsalted)


def test_zstandard_logs_need_nothing_but_our_own_dependencies():
    """The tests' environment holds more than a user's, so look at what the package asks for."""
    plain = [each for each in requires("kya-ledger") if "extra ==" not in each]
    assert any(re.match(r"backports[.-]zstd", each) for each in plain)
    for name in ("inspect-mixed.eval", "inspect-killed.eval"):
        with zipfile.ZipFile(SAMPLES / name) as archive:
            assert 93 in {member.compress_type for member in archive.infolist()}  # Zstandard


def test_an_audit_through_a_pipe_still_says_what_it_checked(imported):
    piped = subprocess.run(
        [
            "sh",
            "-c",
            '"$0" audit --pin my.pin 2>/dev/null | cat',
            Path(sys.executable).with_name("kya"),
        ],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    assert piped.stdout.startswith("Verified: 13 events")
    assert "every signature, link, stream and seal holds" in piped.stdout
    assert "\x1b" not in piped.stdout
