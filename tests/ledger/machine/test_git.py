"""A ledger inside a real git repository, and marks that outlive a checkout or a copied folder."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from kya.commands.support.evaluators import load_suite
from kya.ledger.machine.files import write_json


def git(*words):
    who = ("-c", "user.name=A", "-c", "user.email=a@example.org")
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *who, *words], env=env, text=True)


def staged():
    git("init", "-q")
    git("add", "-A")
    return set(git("ls-files", "-z").split("\0")[:-1])


def is_refused(kya, *flags):
    ran = kya("seal", *flags, code=None)
    return ran.code == 3 and "kya accept-loss" in ran.err


@pytest.mark.parametrize("name", ["recovery.key", "new/deep/k", "#a [b]*.key ", "!x\\y\n.key"])
def test_git_stages_no_private_key(kya, name):
    Path(".gitignore").write_text("build/\n!*.key")
    kya("key", "new", "--out", name)
    files = staged()
    assert str(Path(name).with_suffix(".pub")) in files
    assert not [file for file in files if "PRIVATE" in Path(file).read_text()]
    assert Path(".gitignore").read_text().startswith("build/\n!*.key")


def test_git_stages_the_documents_and_nothing_that_a_checkout_must_not_touch(kya, tmp_path_factory):
    suite = tmp_path_factory.mktemp("private") / "suite.json"
    write_json(suite, load_suite("incidents").suite)
    kya("init")
    kya("holdout", "commit", suite, "--out", "opening.json")
    kya("mirror", ".kya", "backup")
    kya("witness", "init", "witness", "--name", "example.org/w")
    documents = {f".kya/{name}.json" for name in ("manifest", "profile", "policy", "evidence")}
    assert {file for file in staged() if not file.endswith(".gitignore")} == documents


def test_a_folder_without_the_rules_gets_them_with_its_next_write(kya):
    kya("init")
    kya("seal")
    Path(".kya/.gitignore").unlink()
    kya("head")
    assert not Path(".kya/.gitignore").exists()
    kya("seal")
    assert not [file for file in staged() if "ledger.db" in file or "marks" in file]


def test_a_checkout_of_a_tracked_ledger_stops_the_next_write(kya):
    kya("init")
    kya("seal")
    git("init", "-q")
    git("add", "-f", ".kya/ledger.db", ".kya/marks")
    git("commit", "-qm", "ledger")
    kya("append", ".kya/manifest.json")
    git("checkout", "-q", ".")
    git("clean", "-qfx", ".kya/marks")
    assert is_refused(kya)
    kya("accept-loss")
    kya("seal")


def test_a_folder_that_is_copied_back_is_refused_and_a_new_ledger_there_is_not(kya):
    kya("init")
    shutil.copytree(".kya", "saved")
    kya("seal")
    shutil.rmtree(".kya")
    shutil.copytree("saved", ".kya")
    Path("link").symlink_to(".kya")
    assert is_refused(kya)
    assert is_refused(kya, "--ledger", "link")
    shutil.rmtree(".kya")
    kya("init")
    kya("seal")


def test_a_move_and_two_copies_raise_no_alarm(kya):
    kya("init", "one")
    shutil.copytree("one", "two")
    for name in "one", "one", "two":
        kya("seal", "--ledger", name)
    Path("one").rename("moved")
    kya("seal", "--ledger", "moved")
    Path("moved").rename("one")
    kya("seal", "--ledger", "one")


def test_without_a_home_to_write_in_the_marks_in_the_folder_still_hold(kya, monkeypatch):
    Path("home").write_text("a file, in which not even root can make a folder")
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    kya("init")
    shutil.copy(".kya/ledger.db", "old.db")
    assert kya("seal").err == ""
    shutil.copy("old.db", ".kya/ledger.db")
    assert is_refused(kya)
    kya("accept-loss")
    kya("seal")
