"""`kya seal --timestamp`, and what an auditor learns from it, with OpenSSL as the authority."""

import base64
import json
import threading
from pathlib import Path

import pytest

from kya.commands.connectors.timestamps import Roots
from kya.ledger import Ledger
from kya.ledger.format.times import SECOND, later, system_clock
from kya.projections.witnesses.timestamps import Attested, CheckedToken, proven_times, span_of
from tests.authority import Authority, answering
from tests.logs import hours_ago, inspect_log
from tests.serving import serving


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def seal(kya, authority):
    kya("init")
    kya("import", inspect_log("1.json", hours_ago(2)), "--agent", "bot", "--agent-version", "1")

    def sealed(*flags, reply=authority.reply, code=0):
        with answering(reply) as url:
            return kya("seal", "--timestamp", url, "--json", *flags, code=code).json

    return sealed


@pytest.fixture
def audit(kya, authority):
    return lambda *flags, code=0: kya(
        "audit", "--timestamp-root", authority.root, *flags, code=code
    )


def stored(kya, head, seq, response):
    record = {"schema": "kya-ledger.timestamp/v1", "informative": True, "head": head}
    record |= {"headSeq": seq, "response": base64.b64encode(response).decode()}
    Path("record.json").write_text(json.dumps(record))
    kya("append", "record.json")


def test_an_audit_says_which_events_existed_by_the_authoritys_time_and_not_ours(kya, seal, audit):
    before = system_clock()
    token = seal("--now", hours_ago(24))["timestamp"]
    assert later(before, 2 * SECOND) < token["by"] <= later(system_clock(), 3 * SECOND)
    kya("import", inspect_log("2.json", hours_ago(1)), "--agent", "bot", "--agent-version", "2")
    kya("export", "--out", "copy.jsonl")
    said = audit("--ledger", "copy.jsonl").out
    assert f"events 0 to {token['headSeq']}  existed by {token['by']}  CN=Example-tsa" in said
    assert f"Events {token['headSeq'] + 1} to " in said


def test_a_replay_says_so_too(kya, seal, authority):
    sealed = seal()
    said = kya("replay", sealed["head"], "--timestamp-root", authority.root).out
    assert f"existed by {sealed['timestamp']['by']}" in said


def test_openssl_verifies_what_was_stored_against_the_head(kya, seal, authority):
    token = seal()["timestamp"]
    record = kya("show", token["headSeq"] + 1, "--json").json["envelope"]["payload"]
    (authority.folder / "kept.tsr").write_bytes(base64.b64decode(record["response"]))
    verify = f"ts -verify -in kept.tsr -CAfile root.pem -digest {token['head']}"
    assert b"Verification: OK" in authority.openssl(verify)


def test_without_a_root_nothing_is_claimed(kya, seal):
    assert seal()["timestamp"]["verified"] is False
    assert "timestamps" not in kya("audit", "--json").json
    assert "existed" not in kya("audit").out


def test_a_commit_while_the_authority_answers_is_not_covered(kya, seal, audit, authority):
    def slowly(query):
        with Ledger(".kya") as ledger:
            ledger.append([])
        return authority.reply(query)

    token = seal(reply=slowly)["timestamp"]
    (span,) = audit("--json").json["timestamps"]["spans"]
    assert (span["last"], span["seq"]) == (token["headSeq"], token["headSeq"] + 2)


def test_a_granted_key_timestamps_a_server(kya, seal, audit):
    with Ledger(".kya") as ledger, serving(ledger) as url:
        token = seal("--ledger", url)["timestamp"]
        assert token["by"] in audit("--ledger", url).out


def test_an_earlier_head_gets_nothing_from_a_later_token(kya, seal, audit):
    head = kya("head", "--json").json["head"]
    seal()
    assert "No timestamp proves" in audit("--head", head, code=2).out


@pytest.mark.parametrize(
    ("kind", "problem"),
    [
        ("down", "HTTP 503"),
        ("a page", "no RFC 3161 response"),
        ("too long", "sends over"),
        ("other head", "another head"),
        ("no nonce", "another request"),
        ("rejects", "granted no token"),
        ("other root", "does not verify"),
    ],
)
def test_a_bad_answer_loses_no_seal_and_is_not_stored(
    kya, seal, authority, tmp_path, kind, problem
):
    def newest_head():
        with Ledger(".kya") as ledger:
            return ledger.view().head

    replies = {
        "down": lambda _query: 503,
        "a page": lambda _query: b"<html>Sign in</html>",
        "too long": lambda _query: bytes(50_000),
        "other head": lambda _query: authority.token_for("a" * 64),
        "no nonce": lambda _query: authority.token_for(newest_head()),
        "rejects": lambda query: Authority(tmp_path / "other", "sha512").reply(query),
        "other root": lambda query: Authority(tmp_path / "other").reply(query),
    }
    before = newest_head()
    result = seal("--timestamp-root", authority.root, reply=replies[kind], code=2)
    assert problem in result["problem"]
    assert before != result["head"] == newest_head()
    assert "timestamp" not in kya("log").out


def test_an_authority_that_hangs_or_is_gone_loses_no_seal(kya, seal):
    before, released = kya("head", "--json").json["headSeq"], threading.Event()
    with answering(lambda _query: released.wait() and 503) as url:
        hung = kya("seal", "--timestamp", url, "--timeout", "1s", code=2)
        released.set()
    for ran in hung, kya("seal", "--timestamp", url, code=2):
        assert "Sealed, but with no timestamp: cannot reach" in ran.out
    assert kya("head", "--json").json["headSeq"] == before + 2


def test_tokens_that_prove_nothing_are_named_and_hide_no_sound_one(kya, seal, audit, authority):
    head, seq = (kya("head", "--json").json[name] for name in ("head", "headSeq"))
    stored(kya, head, seq, authority.token_for("a" * 64))
    stored(kya, "a" * 64, seq, authority.token_for("a" * 64))
    stored(kya, head, seq + 1000, authority.token_for(head))
    stored(kya, head, seq + 2, authority.token_for(head))
    stored(kya, head, seq, Authority(Path("other").resolve()).token_for(head))
    stored(kya, head, seq, b"junk")
    times = audit("--json", code=2).json["timestamps"]
    problems = ["other-head", *["other-history"] * 3, "not-verified", "unreadable"]
    assert ([each["problem"] for each in times["void"]], times["spans"]) == (problems, [])
    seal()
    said = audit().out
    assert "existed by" in said
    assert f"at event {seq + 1} proves nothing: its token is for another head" in said
    both = audit("--timestamp-root", "other/root.pem", "--json").json["timestamps"]
    assert len(both["void"]) == 5


@pytest.mark.filterwarnings("ignore")
def test_no_altered_byte_changes_what_a_token_proves(authority):
    head, roots = "b" * 64, Roots.load([authority.root])
    token = authority.token_for(head)
    true = roots.check(token, head)
    assert true.authority == "CN=Example-tsa"
    for place in range(len(token)):
        altered = token[:place] + bytes([token[place] ^ 1]) + token[place + 1 :]
        outcome = roots.check(altered, head)
        assert outcome == true or isinstance(outcome, str), place


def test_a_slice_and_a_file_that_is_no_root_are_refused(kya, seal, audit):
    seal()
    kya("export", "--subject", "bot", "--out", "slice.jsonl")
    assert "ask for the whole ledger" in audit("--ledger", "slice.jsonl", code=1).err
    assert "in PEM form" in audit("--timestamp-root", "1.json", code=1).err


def test_each_event_gets_the_earliest_time_of_any_token_over_it():
    attested = [(10, "3"), (20, "2"), (15, "2"), (30, "5"), (5, "1"), (25, "6")]
    tokens = [CheckedToken(40, last, Attested(by, "")) for last, by in attested]
    times = proven_times(tokens, [])
    for seq in range(32):
        earliest = min((by for last, by in attested if seq <= last), default=None)
        assert (span_of(times, seq) or {}).get("by") == earliest
