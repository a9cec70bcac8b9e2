"""How a verdict's unmet requirements and its triggers can be cleared."""

from collections.abc import Iterator

from ...verdict.forms import VerdictJson
from ..dossier.words import in_words, with_code
from ..html import blocks as b
from ..text.requirements import remedy, requirement_label


def ways_out(verdict: VerdictJson) -> Iterator[b.Section]:
    accept = f"kya policy accept POLICY --subject {verdict['build']}"
    ways = [
        (requirement_label(each), with_code(words))
        for each in verdict["requirements"]
        if (words := remedy(each, "POLICY", accept))
    ]
    ways += [(in_words(t["id"]).capitalize(), with_code(t["remedy"])) for t in verdict["triggers"]]
    if ways:
        yield b.Section("Ways out", [b.Facts(ways)])
