"""A reader on Windows. No real Windows runs here: its gaps are made in a Python on Linux."""

import json
import subprocess
import sys
from pathlib import Path

import click
import pytest

from kya.commands.cli import kya as root
from kya.ledger import Ledger
from kya.ledger.format.errors import StorageError
from kya.ledger.machine import files
from tests.conftest import Ran
from tests.logs import hours_ago, inspect_log
from tests.serving import serving

SCRIPT = Path(__file__).with_name("without_posix.py")


def on_windows(*lines):
    given = json.dumps([line.split() for line in lines])
    done = subprocess.run([sys.executable, SCRIPT], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {line: Ran(*ran) for line, ran in zip(lines, json.loads(done.stdout), strict=True)}


def failures(ran):
    return {line: each.err or each.out for line, each in ran.items() if each.code}


def every_command(group, *words):
    yield " ".join(words)
    if isinstance(group, click.Group):
        for name in group.list_commands(None):
            yield from every_command(group.get_command(None, name), *words, name)


@pytest.fixture
def head(kya):
    kya("init", "theirs")
    for version in (1, 2):
        log = inspect_log(f"{version}.json", hours_ago(5 - version), task="refunds-返金")
        kya("import", log, "--agent", "bot", "--agent-version", version, "--ledger", "theirs")
    kya("export", "--out", "theirs.jsonl", "--with-originals", "--ledger", "theirs")
    return kya("head", "--json", "--ledger", "theirs").json["head"]


def reading(ledger, head):
    gate = "--subject bot@2 --policy kya.toml --pin gate.pin"
    lines = [
        "pin --out gate.pin",
        "policy draft --agent bot --out kya.toml",
        "policy show kya.toml",
        "policy trust kya.toml assessor --role independent",
        "policy revoke kya.toml --subject bot@1",
        f"check {gate}",
        f"currency {gate}",
        f"dossier {gate} --out dossier",
        "dossier-verify --dossier dossier/dossier.json",
        "dossier --subject bot --policy kya.toml --from 2020-01-01 --to 2999-01-01 --out period",
        "diff bot@1 bot@2",
        "history bot",
        "audit --since gate.pin",
        f"replay {head}",
        *("head", "log", "show 2", "key list", "campaign list"),
        "export --out again.jsonl --with-originals",
        "export --format sqlite --out results.db",
        "export --format csv --out results",
    ]
    return [f"{line} --ledger {ledger}" for line in lines]


def test_every_command_has_its_help(kya):
    assert not failures(on_windows(*(f"{words} --help" for words in every_command(root))))


def test_a_bundle_is_read_as_on_linux(kya, head):
    ran = on_windows(*reading("theirs.jsonl", head), "verifier --out v.html", "scan kya.toml")
    assert not failures(ran)
    assert "refunds-\\u8fd4\\u91d1" in ran["diff bot@1 bot@2 --ledger theirs.jsonl"].out
    kya("dossier-verify", "--dossier", "dossier/dossier.json", "--ledger", "theirs")
    kya("check", "--subject=bot@2", "--policy=kya.toml", "--pin=gate.pin", "--ledger=theirs")


def test_a_server_is_read_and_takes_an_incident(kya, head):
    kya("key", "new", "--out", "me.key")
    kya("key", "grant", "me.pub", "--name", "Customer", "--ledger", "theirs")
    report = "incident report --subject bot@2 --severity high --details Twice --key me.key"
    with Ledger("theirs") as ledger, serving(ledger) as url:
        assert not failures(on_windows(*reading(url, head), f"{report} --ledger {url}"))
    assert "incident" in kya("log", "--ledger", "theirs").out


def test_every_command_is_listed():
    assert not failures(on_windows("help"))


def test_what_cannot_work_is_refused_before_it_leaves_anything(kya, head):
    before = sorted(Path().rglob("*"))
    ran = on_windows(
        *("init", "demo", "serve", "witness serve theirs", "head --ledger theirs"),
        "mirror theirs.jsonl copy",
        "record --subject bot -- true",
        f"campaign run {head} --adapter command -- true",
    )
    for line, each in ran.items():
        assert (each.code, "does not work on Windows" in each.err) == (1, True), (line, each)
    assert "a bundle from `kya export`" in ran["head --ledger theirs"].err
    assert sorted(Path().rglob("*")) == before


def test_the_lock_that_stands_in_keeps_a_second_holder_out(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "IS_POSIX", False)
    monkeypatch.setattr(files, "_LOCK_SECONDS", 0)
    refused = pytest.raises(StorageError, match="cannot lock")
    with files.locked(tmp_path), refused, files.locked(tmp_path):
        pass
    with files.locked(tmp_path):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [".kya.lock"]
