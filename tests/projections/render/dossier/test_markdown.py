"""Others' text, in every kind of block, through GitHub's own Markdown renderer."""

import html
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kya.projections.render.dossier.markdown import as_markdown
from kya.projections.render.html import as_html
from kya.projections.render.html import blocks as b
from kya.projections.render.text.layout import printable
from tests.ledger.support import seeded
from tests.projections.answers.dossier.builders import HOSTILE

cmark = pytest.importorskip("cmarkgfm", reason="needs the cmarkgfm package")

PIECES = [
    *"`*_[]()<>|&~#$\\!-+=:.@ \n\t\u202e",
    "a",
    "1",
    "www.",
    "http://",
    "```",
    "amp;",
    "x.org",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def page_of(text):
    row = text, b.Code(text), (b.Badge("fail"), " ", text, b.Aside(text))
    blocks = [
        b.Paragraph(("A ", text)),
        b.Notice("bad", ("A ", text)),
        b.Items([("A ", text)]),
        b.Facts([("Name", text)]),
        b.Table(("One", "Two", "Three"), [row]),
        b.Chart("bounds", ("earned", "unproven"), [(text, b.Range(1, 1, 9), text)]),
        b.Listing([text]),
    ]
    return b.Page("Dossier", text, [], [b.Section("Part", blocks)], b.Badge("Blocked"))


def rendered(page):
    unsafe = cmark.cmark.Options.CMARK_OPT_UNSAFE  # or raw HTML would be dropped unseen
    return cmark.github_flavored_markdown_to_html(as_markdown(page), unsafe)


def tags(markup):
    return [tag for tag in re.findall(r"<([a-z!][^\s>]*)", markup) if tag != "code"]


@seeded(80)
@given(TEXTS)
@example(HOSTILE)
def test_text_adds_no_element_to_either_page(text):
    assert tags(rendered(page_of(text))) == tags(rendered(page_of("plain")))
    assert tags(as_html(page_of(text))) == tags(as_html(page_of("plain")))


@seeded(400)
@given(TEXTS.filter(str.strip))
@example(HOSTILE)
@example("1. one")
@example("1.")
@example("    indented")
def test_text_at_the_start_of_a_line_reads_as_it_was_written(text):
    markup = rendered(b.Page("Dossier", "Title", [b.Paragraph(text)]))
    assert tags(markup) == ["h1", "p"]
    shown = html.unescape(re.sub("<[^>]*>", "", markup.partition("<p>")[2]))
    assert shown.strip() == printable(text).strip()
