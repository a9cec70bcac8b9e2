"""Whether the pages beside a verified dossier can be believed.

Only a page that this version draws alike is vouched for. Any other was either drawn by another
version or doctored, and since nobody signs a page, only some doctoring can be told apart: a page
that fails its own checksum, or that lacks a fact which every version shows.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from ....ledger.format.canonical import sha256
from ....ledger.format.errors import RefusedError
from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.frozen_words import answer_is_no, answer_is_yes, shows_score
from ...evidence.rules import rules_numbered

PageState = Literal["same", "not-checked"]

_CHECKSUM = re.compile(r"<!-- kya-ledger page checksum ([0-9a-f]{64}) -->\s*\Z")
_STYLE = re.compile(r"<style>([^<]*)</style>")
# Read from left to right, so that a comment's marks inside a string open no comment.
_STRING_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?<=[\s;{}])/\*.*?(?:\*/|\Z)""", re.S)
_HEADLINES = re.compile(r'\A# .*|<title>[^<]*(?=</title>\s*<style>)|class="answer[^"<]*">[^<]*')
_TAG = re.compile(r"<[^<>]*>")


def with_checksum(page: str) -> str:
    """End a page with a checksum of all but its style, which shows an edit to any later version."""
    return f"{page.rstrip()}\n\n<!-- kya-ledger page checksum {_checksum(page)} -->\n"


def check_page(name: str, found: str, drawn: str, verified: Dossier) -> PageState:
    """`drawn` is this version's page for the `verified` dossier. Raise if `found` was edited."""
    stated = _CHECKSUM.search(found)
    page = _CHECKSUM.sub("", found)
    if _as_shown(page) == _as_shown(_CHECKSUM.sub("", drawn)):
        return "same"
    if stated and stated[1] != _checksum(page):
        raise _edited(name, "it fails its own checksum")
    rules = rules_numbered(verified.ledger["rules"] if verified.ledger else 1)
    if not stated and not rules.commits_to_words:
        raise _edited(name, "its checksum was removed")
    shown = _shown_words(name, page)
    for problem in _false_claims(page, shown, verified, old=not stated):
        raise _edited(name, problem)
    return "not-checked"


def check_by_facts(
    name: str, found: str, drawn: str, facts: Iterable[tuple[str, str]]
) -> PageState:
    """As `check_page`, for a page with no answer. `facts` name what every version of it shows."""
    stated, page = _CHECKSUM.search(found), _CHECKSUM.sub("", found)
    if _as_shown(page) == _as_shown(_CHECKSUM.sub("", drawn)):
        return "same"
    if not stated or stated[1] != _checksum(page):
        raise _edited(name, "it fails its own checksum")
    shown = _shown_words(name, page)
    for what, fact in facts:
        if _words(fact) not in shown:
            raise _edited(name, f"it does not show the {what} {fact}")
    return "not-checked"


def _shown_words(name: str, page: str) -> str:
    return _words(_TAG.sub(" ", _STYLE.sub("", page)) if name.endswith(".html") else page)


def _false_claims(page: str, shown: str, verified: Dossier, *, old: bool) -> Iterator[str]:
    """An `old` page is the first release's, whose answer and score are known word for word."""
    is_yes, headlines = verified.is_yes, _HEADLINES.findall(page)
    if not is_yes and any(map(answer_is_yes, headlines)):
        yield "it says yes, and the dossier says no"
    if old and not (headlines and all(map(answer_is_yes if is_yes else answer_is_no, headlines))):
        yield "it does not give the dossier's answer"
    if old and not shows_score(shown, verified.report["score"]["earned"]):
        yield "it does not give the dossier's score"
    for what, fact in _always_shown(verified):
        if _words(fact) not in shown:
            yield f"it does not show the {what} {fact}"


def _always_shown(dossier: Dossier) -> Iterator[tuple[str, str]]:
    if dossier.kya:
        yield "report", dossier.report["reportDigest"]
    if scored := dossier.scored:
        yield from (("failed check", entry["checkId"]) for entry in scored["failureModes"])
    if ledger := dossier.ledger:
        yield "head", ledger["head"]
        yield from (("trigger", trigger["id"]) for trigger in ledger["triggers"])
        yield from (("incident", row["id"]) for row in dossier.reports)
        for each in ledger.get("requirements", ()):
            if each["counted"]:
                yield "result", f"{each['passed']} of {each['counted']}"


def _words(text: str) -> str:
    """Leave out case, punctuation and escapes, in which pages may differ."""
    return f" {' '.join(re.findall('[a-z0-9]+', text.lower()))} "


def _as_shown(page: str) -> str:
    """Leave out the comments in a style, and the spaces around them. Any rule could hide text."""

    def bare(style: re.Match[str]) -> str:
        if "\\" in style[0]:  # an escape could move the end of a string
            return style[0]
        css = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", f" {style[1]}")
        return f"<style>{' '.join(css.split())}</style>"

    return _STYLE.sub(bare, _lines(page))


def _checksum(page: str) -> str:
    return sha256(_STYLE.sub("", _lines(page)).encode()).hex()


def _lines(page: str) -> str:
    return page.replace("\r\n", "\n").rstrip()


def _edited(name: str, how: str) -> RefusedError:
    return RefusedError(
        f"the JSON is sound, but {name} was edited: {how}. Do not rely on that page; "
        "remove it, and draw a true one with `kya dossier-verify --out`"
    )
