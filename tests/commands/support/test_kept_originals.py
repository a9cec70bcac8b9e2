"""An original goes wherever its record goes, and is never left without one."""

from pathlib import Path
from unittest import mock

import pytest

from kya.ledger import Ledger, OutcomeUnknownError, StorageError
from kya.ledger.stores.originals import Originals
from tests.samples import recent


def held(folder=".kya"):
    return sorted(p.name for p in Path(folder, "originals").glob("*") if p.name != ".gitignore")


@pytest.fixture
def importing(kya):
    kya("init")
    Path("junit.xml").write_text(recent("junit-mixed.xml"))
    return lambda **options: kya("import", "junit.xml", "--agent", "bot", **options)


def test_a_mirror_of_an_export_has_its_originals(kya, importing):
    importing()
    kya("export", "--out", "bare.jsonl")
    kya("export", "--out", "full.jsonl", "--with-originals")
    assert kya("mirror", "bare.jsonl", "copy", "--json").json["originals"] == 0
    assert "1 original(s)" in kya("mirror", "full.jsonl", "copy").out
    assert kya("mirror", "bare.jsonl", "copy", "--json").json["originals"] == 0
    (original,) = held("copy")
    assert Originals(Path("copy/originals")).read(original) == Path("junit.xml").read_bytes()
    assert Path("copy/originals", original).stat().st_mode & 0o777 == 0o600


def test_a_mirror_takes_no_stray_original_and_follows_an_erasure(kya, importing):
    importing()
    (original,) = held()
    Originals(Path(".kya/originals")).put(b"another ledger's")
    with Ledger(".kya") as follower:
        assert follower.mirror("copy").originals == 1
        kya("erase", original, "--reason", "asked")
        follower.mirror("copy")
    assert held("copy") == []


def test_a_mirror_refuses_an_altered_original(kya, importing):
    importing()
    Path(".kya/originals", *held()).write_text("other")
    assert "was altered" in kya("mirror", ".kya", "copy", code=3).err
    assert held("copy") == []


def test_an_export_says_how_many_originals_it_lacks(kya, importing):
    importing()
    export = ("export", "--out", "all.jsonl", "--with-originals")
    assert kya(*export, "--json").json["originalsLacking"] == 0
    Path(".kya/originals", *held()).unlink()
    assert "lacks 1 original(s)" in kya(*export).out


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError, StorageError("disk full")])
@pytest.mark.parametrize(
    "place", ["write.writer._seal", "write.writer.take_in", "stores.originals.sync_folder"]
)
def test_an_import_that_fails_before_its_commit_leaves_no_original(importing, place, failure):
    with mock.patch(f"kya.ledger.{place}", side_effect=failure):
        assert importing(code=None).code
    assert held() == []


@pytest.mark.parametrize(
    ("place", "failure"),
    [
        ("write.high_water.HeadMarks.advance", KeyboardInterrupt),
        ("stores.sqlite._commit", OutcomeUnknownError("no answer")),
    ],
)
def test_an_import_that_may_have_landed_keeps_its_original(importing, place, failure):
    with mock.patch(f"kya.ledger.{place}", side_effect=failure):
        assert importing(code=None).code
    assert len(held()) == 1
