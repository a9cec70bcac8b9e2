"""Whether the pages beside a verified report can be believed.

Nobody signs a page, so one is vouched for only if it is drawn again alike from the verified JSON.
Its checksum earns it nothing. That only tells a careless edit from another version's page.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ....ledger.format.canonical import sha256
from ....ledger.format.errors import RefusedError
from ..html import as_html
from ..html.blocks import Page
from .markdown import as_markdown

PageState = Literal["same", "not-checked"]

PAGE_FORMATS = {"dossier.md": as_markdown, "dossier.html": as_html}

_CHECKSUM = re.compile(r"<!-- kya-ledger page checksum ([0-9a-f]{64}) -->\s*\Z")
_STYLE = re.compile(r"<style>([^<]*)</style>")
# Read from left to right, so that a comment's marks inside a string open no comment.
_STRING_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?<=[ \t\n;{}])/\*.*?(?:\*/|\Z)""", re.S)
_CSS_SPACE = re.compile(r"[ \t\n]+")


class Edition(NamedTuple):
    """A report as one release drew it. `style` is the digest of its CSS, if that is not today's."""

    page: Page
    style: str | None = None


def page_files(page: Page) -> dict[str, str]:
    return {name: with_checksum(draw(page)) for name, draw in PAGE_FORMATS.items()}


def with_checksum(page: str) -> str:
    """End a page with a checksum of all but its style, which shows an edit to any later version."""
    return f"{page.rstrip()}\n\n<!-- kya-ledger page checksum {_checksum(page)} -->\n"


def check_page(name: str, found: str, editions: Iterable[Edition]) -> PageState:
    """Compare a file with each edition of the verified report. Raise if it was plainly edited."""
    stated, page = _CHECKSUM.search(found), _CHECKSUM.sub("", found)
    shown = _as_shown(name, page)
    if any(shown == _as_shown(name, PAGE_FORMATS[name](e.page), e.style) for e in editions):
        return "same"
    if stated and stated[1] == _checksum(page):
        return "not-checked"
    how = (
        "it fails its own checksum" if stated else "no release draws it so, and it has no checksum"
    )
    raise RefusedError(
        f"the JSON is sound, but {name} was edited: {how}. Do not rely on that page; "
        "remove it, and draw a true one with `kya dossier-verify --out`"
    )


def _as_shown(name: str, page: str, style: str | None = None) -> str:
    if not name.endswith(".html"):
        return _lines(page)
    return _STYLE.sub(lambda css: f"<style>{style or _style_digest(css[1])}</style>", _lines(page))


def _style_digest(css: str) -> str:
    """Leave out comments and the spaces around them, and no more: any rule could hide text."""
    if "\\" not in css:  # an escape could move the end of a string
        bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", f" {css}")
        css = _CSS_SPACE.sub(" ", bare).strip(" ")
    return sha256(css.encode()).hex()


def _checksum(page: str) -> str:
    return sha256(_STYLE.sub("", _lines(page)).encode()).hex()


def _lines(page: str) -> str:
    return page.replace("\r\n", "\n").rstrip()
