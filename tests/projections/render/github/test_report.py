"""Others' text, put through GitHub's own Markdown parser."""

from xml.etree import ElementTree

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from kya.projections.kya.gate_outcome import GateOutcome
from kya.projections.render.github.report import report_outcome
from tests.commands.cli.gate.support import commands_in

PIECES = [
    *"\\`*_[]()<>&!|~#$@:%,-=+ \n\r\x1b\x85\u2028\u202e\ud800a",
    *("**", "~~", "<b>", "<!--", "&lt;", "&#42;", "[a](b)", "![a](b)", "%0A", "::error::", "##[x]"),
    *("www.example.org", "https://example.org", "me@example.org", "mailto:me@example.org"),
]


def reported(text):
    report = {
        "agentId": "bot",
        "agentName": text,
        "scopeId": "scope",
        "decision": "blocked",
        "coverage": 1,
        "independentCoverage": 0,
        "evidenceMode": "runtime",
        "blockers": [text],
        "score": {"earned": 0, "possible": 1000, "upperBound": 0},
    }
    outcome = GateOutcome(report, False, False, [], [], "now", "flag", [], {"name": text})
    return report_outcome(outcome)


def rendered(markdown):
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
    return ElementTree.fromstring(f"<body>{html}</body>")


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_shows_as_itself_and_adds_no_markup(middle):
    text = f"x {middle} y"
    shown = "".join(char if char.isprintable() else " " for char in text)
    step = reported(text)
    page, plain = rendered(step.markdown), rendered(reported("plain").markdown)
    tags = [node.tag for node in page.iter() if node.tag != "code"]  # which keeps a link inert
    assert tags == [node.tag for node in plain.iter()]
    assert "".join(page.findall(".//td")[1].itertext()) == f"bot / {shown}"
    assert "".join(page.find(".//li").itertext()).partition(": ")[2] == shown
    assert commands_in("\n".join(step.annotations))[1:] == [("error", "KYA: Blocker", shown)]
    assert all(value.isascii() and value.isprintable() for value in step.outputs.values())
