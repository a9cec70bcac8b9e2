"""Commands give through a server, and on a database, just what they give on a folder."""

import subprocess
import sys
from pathlib import Path

import pytest

from kya.ledger import Ledger
from kya.ledger.format.times import system_clock
from tests.postgres import PASSWORD
from tests.samples import AFTER_THE_LOGS, SAMPLES
from tests.serving import KYA

NOW = "--now", AFTER_THE_LOGS
POLICY = "mine/agents/bot/policy.json"
ASKED = "--subject", "mine/agents/bot/manifest.json", "--policy", POLICY


@pytest.fixture
def clock():
    return lambda: AFTER_THE_LOGS


@pytest.fixture(params=["server", "database"])
def url(request, kya, serve, monkeypatch, clock):
    """The ledger that commands use. The user's own files go into `mine`."""
    monkeypatch.setenv("KYA_HOME", "mine")
    if request.param == "database":
        url = request.getfixturevalue("database")
        started = kya("init", url, *NOW)
        assert PASSWORD not in started.out + started.err
    else:
        kya("init", "theirs", *NOW)
        url = serve(Ledger("theirs", clock=clock)).url
        kya("key", "new", "assessor", "--ledger", url)
        monkeypatch.setenv("KYA_LEDGER_KEY", "theirs/keys/ledger.key")
        kya("key", "grant", "assessor", "--name", "Me", "--ledger", url)
    monkeypatch.setenv("KYA_LEDGER", url)
    return url


def test_the_whole_story(kya, url):
    log = SAMPLES / "inspect-mixed.eval"
    run = kya("import", log, "--agent", "bot", "--pass-rate", "0.6", *NOW, "--json").json
    again = kya("import", log, "--agent", "bot", "--pass-rate", "0.6", *NOW, "--json").json
    assert again["head"] == run["head"]
    kya("pin", "--out", "my.pin")
    kya("check", *ASKED, "--pin", "my.pin", *NOW)
    about = "--subject", "bot", "--details", "Refunded twice", *NOW
    filed = kya("incident", "report", "--severity", "high", "--id", "INC-7", *about, "--json").json
    kya("check", *ASKED, "--pin", "my.pin", *NOW, code=2)
    kya("key", "new", "reviewer")
    kya("key", "grant", "reviewer", "--name", "Reviewer", *NOW)
    kya("policy", "trust", POLICY, "reviewer", "--role", "independent")
    kya("incident", "resolve", "INC-7", *about, "--key", "reviewer")
    kya("check", *ASKED, "--pin", "my.pin", *NOW)
    assert Path("mine/originals", run["original"]).exists()
    kya("erase", run["original"], "--reason", "Asked to", *NOW)
    kya("correct", filed["record"], "--reason", "Wrong date", *NOW)
    kya("key", "retire", "reviewer", *NOW)
    head = kya("seal", *NOW, "--json").json["head"]

    kya("mirror", url, "copy")
    campaign = "--campaign", run["campaign"]
    for words in (
        ("head",),
        ("log", "--limit", "99"),
        ("log", "--subject", "bot", "--head", run["head"]),
        ("show", filed["record"]),
        ("replay", head, "--without-logs"),
        ("replay", run["head"], *campaign, "--without-logs"),
        ("assess", *ASKED),
        ("currency", *ASKED, *NOW),
        ("campaign", "summary", run["campaign"]),
        ("score", "build", *campaign),
        ("universe", "list"),
    ):
        ours, copied = (kya(*words, "--json", "--ledger", at, code=None) for at in (url, "copy"))
        assert (ours.code in (0, 2), "head" in ours.json) == (True, True), ours
        assert {**ours.json, "originals": 0} == {**copied.json, "originals": 0}
    for flags in ((), ("--subject", "bot", "--pin", "my.pin"), campaign):
        for at, out in ((url, "ours"), ("copy", "copied")):
            kya("export", "--out", out, *flags, "--ledger", at)
        assert Path("ours").read_bytes() == Path("copied").read_bytes()
    assert kya("audit", "--pin", "my.pin").out.startswith("Verified")
    assert not Path(".kya").exists()


def test_reading_leaves_no_file_behind(kya, serve):
    url, before = serve().url, set(Path().rglob("*"))
    for command in ("head", "log", "audit", "key list"):
        kya(*command.split(), "--ledger", url)
    assert set(Path().rglob("*")) == before
    assert "on its own host" in kya("init", url, code=1).err


ANSWERER = """
import json, sys
for line in sys.stdin:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {"content": []}}))
"""


@pytest.mark.parametrize("clock", [system_clock])  # the recorder takes no other
def test_a_run_is_recorded_judged_and_reported(kya, url):
    subject, policy = ("--subject", "bot@1"), ("--policy", POLICY)
    kya("claim", *subject, "--reads-with", "query")
    kya("catalog", SAMPLES / "dbt-manifest.json")
    kya("policy", "observer", POLICY, "assessor", "--routing-enforced-by", "the test")
    call = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop"}}\n'
    recording = [KYA, "record", *subject, "--", sys.executable, "-c", ANSWERER]
    assert b"result" in subprocess.check_output(recording, input=call)
    kya("import", SAMPLES / "junit-mixed.xml", "--agent", "tester")
    ties = "--operator", "acme", "--relationship", "none", "--details", "No ties"
    kya("policy", "trust", POLICY, "assessor", "--role", "independent")
    kya("disclosure", "file", *ties)
    assert "drop" in kya("detect", *subject, *policy, code=2).out

    kya("mirror", url, "copy")
    for words in (("detect", *subject), ("disclosure", "standing", "--operator", "acme")):
        asked = *words, *policy, "--now", system_clock(), "--json"
        ours, copied = (kya(*asked, "--ledger", at, code=None) for at in (url, "copy"))
        assert (ours.code in (0, 2), ours.code, ours.json) == (True, copied.code, copied.json)
    tester = "--subject", "tester", "--policy", "mine/agents/tester/policy.json"
    for at, out in ((url, "ours"), ("copy", "copied")):
        assert kya("dossier", *tester, "--out", out, "--ledger", at, code=None).code in (0, 2)
        kya("dossier-verify", "--dossier", f"{out}/dossier.json", "--ledger", at)
    assert not Path(".kya").exists()


def test_an_import_says_where_its_log_stayed(kya, url, monkeypatch):
    words = "import", "--agent", "bot", *NOW
    assert (
        "stayed on this machine, in mine/originals" in kya(*words, SAMPLES / "junit-mixed.xml").out
    )
    Path("share").mkdir()
    monkeypatch.setenv("KYA_ORIGINALS", "share")
    result = kya(*words, SAMPLES / "inspect-mixed.eval", "--json")
    monkeypatch.setenv("KYA_HOME", "auditor")
    assert not result.err and kya("campaign", "rejudge", result.json["campaign"])
