"""Exit 0 vouches for every page beside a dossier, whichever release drew it."""

import re
from pathlib import Path

import pytest

from kya.commands.operations import dossier_checks
from kya.projections.render.dossier import page as drawing
from kya.projections.render.dossier.page_checks import with_checksum
from kya.projections.render.html import blocks
from tests.frozen.rules_1 import first_release, frozen  # noqa: F401

MATCHES = "built again, and matches"
OF_FIRST_RELEASE = [
    case["command"] for case in frozen("verifications") if case["command"].startswith("dossier")
]
LEDGER = "--ledger", "ledger"


@pytest.fixture(params=["first release", "today"])
def folder(request, kya, first_release):  # noqa: F811
    """A dossier that says no, with triggers and incidents."""
    if request.param == "first release":
        return Path("troubled")
    kya(
        "dossier",
        "--subject",
        "bot@1",
        "--policy",
        "policies/strict.json",
        *LEDGER,
        "--out",
        "new",
        "--now",
        "2026-06-01T15:00:00Z",
    )
    return Path("new")


def verify(kya, folder, *more, code=0):
    return kya("dossier-verify", "--dossier", folder / "dossier.json", *LEDGER, *more, code=code)


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def redesign(monkeypatch):
    """Draw every page in other words and another order."""
    as_written = drawing.dossier_page

    def anew(document):
        page = as_written(document)
        return blocks.Page("Report", page.title, [], page.sections[::-1], blocks.Badge("No", "bad"))

    monkeypatch.setattr(drawing, "dossier_page", anew)
    monkeypatch.setattr(dossier_checks, "dossier_page", anew)


def test_a_comment_in_the_style_changes_nothing(kya, folder):
    before = verify(kya, folder)
    edit(folder / "dossier.html", "<style>", "<style>\n/* Our colours. */")
    assert verify(kya, folder) == before


@pytest.mark.parametrize("folder", ["today"], indirect=True)
def test_a_page_that_cannot_be_drawn_again_is_no_pass_and_has_two_ways_out(
    kya, folder, monkeypatch
):
    redesign(monkeypatch)
    ran = verify(kya, folder, "--out", "again", code=2)
    assert ran.json["pages"] == {"dossier.html": "not-checked", "dossier.md": "not-checked"}
    assert "NOT verified: dossier.md, dossier.html" in ran.err and MATCHES not in ran.err
    assert MATCHES in verify(kya, Path("again")).err
    alone = verify(kya, folder, "--without-pages")
    assert alone.json["pages"] == {} and "NOT verified: any page" in alone.err


def test_without_pages_still_checks_the_json(kya, folder):
    edit(folder / "dossier.json", "INC-1", "INC-9")
    assert "another dossier" in verify(kya, folder, "--without-pages", code=1).err


@pytest.mark.parametrize("redesigned", [False, True])
@pytest.mark.parametrize("name", ["dossier.html", "dossier.md"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Not reliable, reassess", "Reliable"),
        ("Not reliable, reassess", "Approved"),
        ("Incident open", "Note"),
        ("INC-1", ""),
    ],
)
def test_a_doctored_page_is_refused(kya, folder, monkeypatch, redesigned, name, old, new):
    if redesigned:
        redesign(monkeypatch)
    edit(folder / name, old, new)
    assert f"{name} was edited" in verify(kya, folder, code=1).err


@pytest.mark.parametrize(
    "css",
    [
        ".notice { display: none }",
        '.answer::before { content: "/*" } .notice { display: none } p::after { content: "*/" }',
        "\N{NO-BREAK SPACE}",
    ],
)
def test_a_style_that_could_hide_text_is_not_vouched_for(kya, folder, css):
    edit(folder / "dossier.html", "</style>", f"{css}</style>")
    # The first release wrote no checksum, so any page of its kind that differs was edited.
    ran = verify(kya, folder, code=2 if folder.name == "new" else 1)
    assert "dossier.html" in ran.err and MATCHES not in ran.err


@pytest.mark.parametrize("folder", ["today"], indirect=True)
def test_a_new_checksum_earns_an_edited_page_no_match(kya, folder):
    path = folder / "dossier.md"
    assert verify(kya, folder).json["pages"]["dossier.md"] == "same"
    edit(path, "critical", "low")
    assert "fails its own checksum" in verify(kya, folder, code=1).err
    bare = re.sub("<!--.*-->", "", path.read_text())
    path.write_text(bare)
    assert "has no checksum" in verify(kya, folder, code=1).err
    path.write_text(with_checksum(bare))
    assert "NOT verified: dossier.md." in verify(kya, folder, code=2).err
    path.write_text(with_checksum(bare.replace("Not reliable, reassess", "Reliable")))
    assert verify(kya, folder, code=2).json["pages"]["dossier.md"] == "not-checked"


@pytest.mark.parametrize("folder", ["first release"], indirect=True)
def test_another_score_on_a_page_without_a_checksum_is_refused(kya, folder):
    edit(folder / "dossier.md", "\n| 1000 |", "\n| 900 |")
    assert "dossier.md was edited" in verify(kya, folder, code=1).err


@pytest.mark.usefixtures("first_release")
@pytest.mark.parametrize("command", OF_FIRST_RELEASE)
def test_pages_of_the_first_release_still_match_after_a_redesign(kya, monkeypatch, command):
    redesign(monkeypatch)
    assert set(kya(*command.split()).json["pages"].values()) == {"same"}
