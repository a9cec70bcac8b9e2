"""`kya vc` and `kya attestation`, as their users type them."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.commands.operations.credentials.support import HEADER, URL, signed


@pytest.fixture
def ask(kya, issuer, world):
    """Run a command on the world's ledger, at its time."""
    Path("policy.json").write_text(json.dumps(world.policy))

    def command(*words, code=0):
        where = "--ledger", world.folder, "--policy", "policy.json", "--now", world.clock()
        return kya(*words, *where, code=code)

    return command


@pytest.fixture
def did(kya, world):
    return kya("vc", "did-key", "--ledger", world.folder).out.strip()


def test_a_relying_party_needs_no_ledger(kya, ask, did, world):
    exported = ask("vc", "export", "--subject", "bot", "--status-url", f"{URL}/", "--out", "a.jwt")
    assert "bot@1 is reliable" in exported.out
    assert "Completeness not checked" in exported.out
    publish = partial(ask, "vc", "status-list", "--status-url", URL, "--out", "lists")
    verify = partial(kya, "vc", "verify", "a.jwt", "--issuer", did, "--status-list", "lists")
    assert publish("--json").json["head"] == world.ledger.view().head
    Path("a.jwt").write_text(Path("a.jwt").read_text() + "\r\n", encoding="utf-16")
    assert "Not checked: that this is the system" in verify("--now", world.clock()).out
    world.report()
    assert "suspended  incident-open" in publish().out
    answer = verify("--now", world.clock(), "--json", code=2).json
    assert [error["code"] for error in answer["errors"]] == ["SUSPENDED"]
    assert "EXPIRED" in verify("--now", "2099-01-01T00:00:00Z", code=2).out


def test_an_attestation_is_checked_against_the_ledger(ask, world):
    ask("attestation", "export", "--subject", "bot", "--out", "a.json")
    public = world.folder / "keys/assessor.pub"
    verify = partial(ask, "attestation", "verify", "a.json", "--issuer", public)
    assert "the attestation is valid" in verify("--subject", world.subject).out
    world.report()
    assert "NOT_CURRENT: it does not hold now: incident-open" in verify(code=2).out


@pytest.mark.parametrize("kind", ["vc", "attestation"])
def test_nothing_is_written_for_a_no_or_over_a_file(ask, world, kind):
    export = partial(ask, kind, "export", "--subject", "bot", "--out")
    assert "already exists" in export("policy.json", code=1).err
    world.report()
    assert "incident-open" in export("out", code=2).out
    assert not Path("out").exists()
    assert "bot@1 is not reliable, incident-open" in export("out", "--allow-unreliable").out


@pytest.mark.parametrize(
    "url", ["example.org/s", "https://a:b@example.org", "https://example.org/?a", "file:///s", ""]
)
def test_a_status_url_must_be_one_that_others_can_fetch(ask, url):
    refused = ask("vc", "export", "--subject", "bot", "--status-url", url, "--out", "a", code=1)
    assert ("invalid URL" if url else "it is empty") in refused.err


def test_half_a_ledger_check_is_refused_not_skipped(kya, ask, did, world):
    ask("vc", "export", "--subject", "bot", "--out", "a.jwt")
    verify = partial(kya, "vc", "verify", "a.jwt", "--allow-unchecked-status", code=1)
    assert "--issuer" in verify().err
    for flag in (("--ledger", world.folder), ("--pin", "my.pin")):
        assert "give both the ledger and --policy" in verify("--issuer", did, *flag).err


def test_a_tokens_text_cannot_drive_the_terminal(kya, did):
    Path("a.jwt").write_text(signed({}, {**HEADER, "kid": "\x1b[2J\nthe credential is valid"}))
    lines = kya("vc", "verify", "a.jwt", "--issuer", did, code=2).out.splitlines()
    assert len(lines) == 2
    assert "\\x1b[2J\\n" in lines[1]


def test_the_help_loads_no_signing_library():
    script = "import sys, kya.commands.cli.credentials; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"joserfc", "base58"}.isdisjoint(loaded)
