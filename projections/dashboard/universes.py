"""What-if questions: their tree, and one of them replayed."""

from collections.abc import Iterator, Mapping

from ...ledger.canonical import Json
from ..dossier.assessment_page import figures, objections, sections_of, synthetic
from ..dossier.verdict_page import standing
from ..dossier.words import cite, moment
from ..html import blocks as b
from ..text.verdicts import score_words
from ..universes.tree import Tree

_WHAT_IF = "A universe puts a question to an earlier head, under a policy of its maker's choice."


def tree_page(tree: Tree, replayed: Mapping[str, Json]) -> b.Page:
    """A universe that is not in `replayed` shows its question alone."""
    entries = []
    for name in tree.families(lambda _event: True):
        signed = tree.events[name].payload
        link = b.Link(signed["hypothesis"] or signed["question"], "/universe", {"id": name})
        answer = _answer(replayed[name]) if name in replayed else b.Aside("Open it to replay it.")
        entries.append((len(tree.lineage(name)) - 1, (link, " ", answer)))
    empty = b.Text(("There are none yet. ", b.Code("kya universe"), " makes one."))
    section = b.Section("Each fork under its parent", [b.Tree(entries) if entries else empty])
    return b.Page("What if", "Universes", [b.Text(_WHAT_IF)], [section])


def universe_page(universe: Json) -> b.Page:
    report, as_of, parent = universe["assessment"], universe["asOf"], universe["parent"]
    facts = [
        ("Question", universe["question"]),
        ("Asked of", (cite(as_of["headSeq"]), f", as of {moment(as_of['now'])}")),
        ("Signed at", cite(universe["seq"])),
        ("Parent", b.Link(b.Code(parent), "/universe", {"id": parent}) if parent else "none"),
    ]
    lead: list[b.Block] = [b.Text(_WHAT_IF), *(b.Notice("bad", w) for w in _warnings(universe))]
    sections = [b.Section("The question", [b.Facts(facts)])]
    if report:
        alarms = [b.Notice("bad", "{id}: {detail}".format_map(t)) for t in universe["triggers"]]
        lead += [*synthetic(report), *alarms, *objections(report), b.Figures(figures(report))]
        sections += sections_of(report)
    title = universe["hypothesis"] or universe["question"]
    return b.Page("What if", title, lead, sections, _badge(universe))


def _badge(universe: Json) -> b.Badge:
    """Never green: the answer holds in this universe, and says nothing about now."""
    if universe["problem"]:
        return b.Badge("Does not replay", "bad")
    return b.Badge("Reliable there") if universe["reliable"] else standing(universe)


def _answer(universe: Json) -> b.Inline:
    report = universe["assessment"]
    remarks = [f"{report['agentId']}: {score_words(report)}"] if report else []
    return _badge(universe), *map(b.Aside, (*remarks, *_warnings(universe)))


def _warnings(universe: Json) -> Iterator[b.Inline]:
    if universe["problem"]:
        yield universe["problem"]
    for cause in universe["affectedBy"]:
        marked = f"Something that it rests on was {cause['kind']} at "
        yield marked, cite(cause["seq"]), f": {cause['reason']}"
