"""`kya dossier`, `diagnose` and `dossier-verify`, as their users run them."""

import json
import re
import shlex
from pathlib import Path

import pytest

from kya.projections.answers.dossier.findings import large_digest
from tests.commands.ui.support import saved
from tests.ledger.support import edit_database, snapshot
from tests.projections.answers.dossier.builders import (
    hostile_past,
    run_scenarios,
    with_core_scenarios,
)

ASKED = "dossier", "--subject", "bot", "--policy", "policy.json"
VERIFY = "dossier-verify", "--dossier", "out/dossier.json"
FROZEN = "--inputs", "out/inputs.json", "--observations", "out/observations.json"


@pytest.fixture
def written(kya, world, monkeypatch):
    with_core_scenarios(world)
    run_scenarios(world, "gaming")
    world.report()
    monkeypatch.setenv("KYA_LEDGER", str(world.folder))
    saved(Path("policy.json"), world.policy)
    return kya(*ASKED, "--now", world.clock(), "--out", "out", "--json").json


def reseal(dossier):
    del dossier["dossierDigest"]
    dossier["dossierDigest"] = large_digest(dossier)


def test_the_commands_printed_in_a_dossier_reproduce_it(kya, world, written, monkeypatch):
    run_scenarios(world, "careful")
    monkeypatch.chdir("out")
    printed = re.findall(r"```\nkya (.*?)\n```", Path("dossier.md").read_text(), re.DOTALL)
    verify, again = (shlex.split(text.replace("\\\n", "")) for text in printed)
    verified = kya(*verify).json
    assert verified["pages"] == {"dossier.html": "same", "dossier.md": "same"}
    assert verified["eventsSince"] > 0
    assert kya(*again, "--json").json == {**written, "completeness": "checked"}


def test_a_change_to_any_member_fails(kya, written):
    changes = {"reliable": True, "triggers": [], "attempts": [], "incidents": [], "extra": 1}
    changes |= {"campaigns": {}, "drift": {"status": "VERIFIED"}}
    others = written.keys() - changes.keys() - {"completeness"}
    for name, value in {**dict.fromkeys(others, "edited"), **changes}.items():
        saved(Path("out/dossier.json"), {**written, name: value})
        assert kya(*VERIFY, code=1).err, name


def test_resealing_an_edit_does_not_help(kya, written):
    written["dossier"]["failureModes"] = []
    saved(Path("out/dossier.json"), written)
    assert "was edited" in kya(*VERIFY, code=1).err
    reseal(written["dossier"])
    saved(Path("out/dossier.json"), written)
    assert "differs in failureModes" in kya(*VERIFY, code=1).err


def test_an_edited_page_fails_though_its_json_is_sound(kya, written):
    page = Path("out/dossier.html")
    page.write_text(page.read_text(), "utf-8-sig", newline="\r\n")
    assert kya(*VERIFY).json["pages"]["dossier.html"] == "same"
    page.write_text(page.read_text().replace("Not reliable", "Reliable"))
    assert "dossier.html was edited" in kya(*VERIFY, code=1).err


def test_a_copy_without_originals_verifies_only_in_part(kya, written):
    kya("export", "--out", "bare.jsonl")
    kya("export", "--with-originals", "--out", "full.jsonl")
    assert kya(*VERIFY, "--ledger", "full.jsonl").json["notChecked"] == []
    assert "dossier.strengths" in kya(*VERIFY, "--ledger", "bare.jsonl", code=2).json["notChecked"]


def test_a_slice_gives_the_same_verdict(kya, world, written):
    kya("export", "--subject", "bot", "--out", "slice.jsonl")
    flags = "--ledger", "slice.jsonl", "--now", world.clock(), "--out", "sliced", "--json"
    sliced = kya(*ASKED, *flags).json
    assert (sliced["triggers"], sliced["attempts"]) == (written["triggers"], written["attempts"])
    verify = "dossier-verify", "--dossier", "sliced/dossier.json"
    assert kya(*verify, "--ledger", "slice.jsonl").json["madeWithout"] == []
    beside_the_whole = kya(*verify, code=2).json
    assert beside_the_whole["replayMatched"]
    assert "disclosures" in beside_the_whole["madeWithout"]
    assert len(beside_the_whole["madeWithout"]) > 1


def test_another_policy_or_ledger_is_refused_and_a_damaged_one_fails(kya, world, written):
    saved(Path("other.json"), {**world.policy, "minScore": 1})
    assert "another policy" in kya(*VERIFY, "--policy", "other.json", code=1).err
    kya("init", "elsewhere")
    assert "but elsewhere is" in kya(*VERIFY, "--ledger", "elsewhere", code=1).err
    edit_database(world.folder, f"DELETE FROM events WHERE seq = {world.latest('incident').seq}")
    kya(*VERIFY, code=3)
    kya(*ASKED, "--out", "never", code=3)
    assert not Path("never").exists()


def test_nothing_is_overwritten(kya, written):
    before = snapshot(Path("out"))
    assert "already exists" in kya(*ASKED, "--out", "out", code=1).err
    assert snapshot(Path("out")) == before


def test_frozen_inputs_give_the_same_bytes(kya):
    kya("diagnose", "--mode", "gaming", "--with-benchmarks", "true", "--out", "out")
    files = *FROZEN, "--benchmarks", "out/benchmark-run.json"
    kya("dossier", *files, "--out", "again")
    for name in ("dossier.json", "dossier.md", "dossier.html"):
        assert Path("out", name).read_bytes() == Path("again", name).read_bytes()
    assert "16 of 16 gave their known result" in Path("out/dossier.md").read_text()
    assert "benchmarks" in kya(*VERIFY, *FROZEN, code=1).err


def test_an_edited_dossier_of_frozen_inputs_never_verifies(kya):
    kya("diagnose", "--mode", "gaming", "--out", "out")
    assert kya(*VERIFY, *FROZEN).json["replayMatched"]
    edited = json.loads(Path("out/dossier.json").read_text())
    edited["failureModes"] = []
    reseal(edited)
    saved(Path("out/dossier.json"), edited)
    kya(*VERIFY, *FROZEN, code=1)
    edited["assessorSourceDigest"] = "0" * 64  # posing as another program's earns no yes
    reseal(edited)
    saved(Path("out/dossier.json"), edited)
    assert "failureModes" in kya(*VERIFY, *FROZEN, code=2).json["notChecked"]


@pytest.mark.parametrize(
    "content", ["", "[]", "{", '{"schema": "kya.dossier/v1"}', "[" * 100_000], ids=len
)
def test_what_is_no_dossier_is_refused(kya, content):
    kya("diagnose", "--out", "out")
    Path("out/dossier.json").write_text(content)
    assert kya(*VERIFY, *FROZEN, code=1).err


def test_hostile_text_makes_no_markup_in_markdown(kya, world):
    cmark = pytest.importorskip("cmarkgfm", reason="needs the cmarkgfm package")
    hostile_past(world)
    saved(Path("policy.json"), world.policy)
    kya(*ASKED, "--ledger", world.folder, "--now", world.clock(), "--out", "out")
    text = Path("out/dossier.md").read_text()
    markup = cmark.github_flavored_markdown_to_html(text, cmark.cmark.Options.CMARK_OPT_UNSAFE)
    assert markup.count("&lt;script&gt;alert(1)") >= 3
    assert not re.search("<(script|img|a)\\b|\u202e", markup)
