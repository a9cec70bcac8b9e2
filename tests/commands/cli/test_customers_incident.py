"""A customer saw an agent misbehave. Each refusal says what to do, and doing that works."""

import re
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest

from kya.ledger import Ledger
from tests.logs import hours_ago, inspect_log
from tests.serving import serving

REPORT = "incident", "report", "--severity", "high", "--details", "Refunded twice"
THEIRS = "--ledger", "theirs"


@pytest.fixture
def check(kya):
    kya("init", "theirs")
    kya("import", inspect_log("1.json", hours_ago(2)), "--agent=bot", "--agent-version=1", *THEIRS)
    kya("policy", "draft", "--agent", "bot", "--out", "kya.toml", *THEIRS)
    kya("pin", "--out", "my.pin", *THEIRS)

    def checked(code, policy="kya.toml", subject="bot@1"):
        gate = "--subject", subject, "--policy", policy, "--pin", "my.pin"
        return kya("check", *gate, *THEIRS, code=code).out

    return checked


@contextmanager
def server(**settings):
    with Ledger("theirs") as ledger, serving(ledger, **settings) as url:
        yield url


def advised(refusal, start, **placeholders):
    (line,) = re.findall(rf"^  kya ({start}.*?)(?:   \(.*)?$", refusal.err, re.MULTILINE)
    return [placeholders.get(word, word) for word in shlex.split(line)]


@pytest.fixture(params=["bundle", "mirror", "no key", "no grant", "read-only", "no token"])
def refusal(request, kya, check):
    """The refusal, while the ledger that gave it can still be reached."""
    kya("key", "new", "--out", "old.key")
    key = () if request.param in ("no key", "mirror") else ("--key", "old.key")
    settings = {"read-only": {"read_only": True}, "no token": {"token": "t" * 32}}
    if request.param in ("bundle", "mirror"):
        kya(
            *{"bundle": ("export", *THEIRS, "--out"), "mirror": ("mirror", "theirs")}[
                request.param
            ],
            "copy",
        )
        yield kya(*REPORT, "--subject", "bot@1", *key, "--ledger", "copy", code=1)
        return
    with server(**settings.get(request.param, {})) as url:
        yield kya(*REPORT, "--subject", "bot@1", *key, "--ledger", url, code=1)


def test_the_advice_on_filing_leads_to_an_incident_that_blocks(kya, check, refusal):
    kya(*advised(refusal, "key new"))
    kya(*advised(refusal, "key grant", YOU="Acme Ltd"), *THEIRS)
    assert "with --key me.key, and with their server's URL as --ledger" in refusal.err
    with server() as url:
        kya(*REPORT, "--subject", "bot@1", "--key", "me.key", "--ledger", url)
    kya("policy", "trust", "kya.toml", "Acme Ltd", "--role", "independent", *THEIRS)
    assert "incident-open" in check(2)


def test_the_advice_on_blocking_blocks(kya, check, refusal):
    check(0)
    kya(*advised(refusal, "policy revoke", POLICY="kya.toml"))
    assert "revoked" in check(2)


def test_a_json_policy_blocks_by_the_same_advice(kya, check):
    policy = "theirs/agents/bot/policy.json"
    kya("export", "--out", "copy", *THEIRS)
    refused = kya(*REPORT, "--subject", "bot@1", "--ledger", "copy", code=1)
    check(0, policy)
    kya(*advised(refused, "policy revoke", POLICY=policy))
    check(2, policy)


def test_a_build_that_is_unknown_is_blocked_before_it_arrives(kya, check):
    refused = kya(*REPORT, "--subject", "bot@2", *THEIRS, code=1)
    kya(*advised(refused, "policy revoke", POLICY="kya.toml"))
    kya("import", inspect_log("2.json", hours_ago(1)), "--agent=bot", "--agent-version=2", *THEIRS)
    assert "revoked" in check(2, subject="bot@2")
    check(0)


@pytest.mark.parametrize("subject", ["bot@2", "a" * 64, "mine.json", "robot"])
def test_an_unknown_subject_is_reported_under_its_agents_name(kya, check, subject):
    manifest = Path("theirs/agents/bot/manifest.json").read_text()
    Path("mine.json").write_text(manifest.replace('"version": "1"', '"version": "7"'))
    refused = kya(*REPORT, "--subject", subject, *THEIRS, code=1)
    assert "bot, version 1" in kya(*advised(refused, "log")).out
    assert "the agent's name alone as --subject" in refused.err
    kya(*REPORT, "--subject", "bot", *THEIRS)
    assert "incident-open" in check(2)


def test_a_mistake_of_another_kind_gets_no_such_advice(kya, check):
    kya(*REPORT, "--subject", "bot", "--id", "INC-1", *THEIRS)
    again = kya(*REPORT, "--subject", "bot", "--id", "INC-1", *THEIRS, code=1)
    assert len(again.err.splitlines()) == 1


@pytest.fixture
def granted(kya, check):
    def grant(file, name):
        key_id = kya("key", "new", "--out", f"{file}.key", "--json").json["key"]
        kya("key", "grant", f"{file}.pub", "--name", name, *THEIRS)
        return key_id

    return grant


def test_a_granted_name_serves_before_its_key_has_signed_anything(kya, granted):
    key_id = granted("me", "Acme Ltd")
    trust = "policy", "trust", "kya.toml", "Acme Ltd", "--role", "independent", *THEIRS
    assert "ask its owner for the .pub file" in kya(*trust, code=1).err
    assert key_id in kya("policy", "revoke", "kya.toml", "Acme Ltd", *THEIRS).out
    assert kya("key", "retire", "Acme Ltd", "--json", *THEIRS).json["key"] == key_id


@pytest.mark.parametrize("names", [("Acme", "Acme"), ("reviewer",)])
def test_a_name_that_two_keys_have_is_refused_with_their_ids(kya, granted, names):
    local = kya("key", "new", "reviewer", "--json", *THEIRS).json["key"]
    ids = [granted(f"key-{place}", name) for place, name in enumerate(names)]
    for command in ("key", "retire"), ("policy", "trust", "--role=self", "kya.toml"):
        assert all(each in kya(*command, names[0], *THEIRS, code=1).err for each in ids)
    assert local in kya("policy", "trust", "--role=self", "kya.toml", local, *THEIRS).out
