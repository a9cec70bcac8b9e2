"""What-if questions: their tree, and one of them replayed."""

from collections.abc import Iterator, Mapping

from ...answers.dossier.conclusions import rates_items
from ...answers.universes.forms import UniverseJson
from ...answers.universes.tree import UniverseTree
from ..dossier.assessment_page import figures, objections, sections_of, synthetic
from ..dossier.tasks_page import requirements_table
from ..dossier.words import cite, moment
from ..html import blocks as b
from ..text.universes import answer_words

_WHAT_IF = "A universe puts a question to an earlier head, under a policy of its maker's choice."


def tree_page(tree: UniverseTree, replayed: Mapping[str, UniverseJson]) -> b.Page:
    """A universe that is not in `replayed` shows its question alone."""
    entries = []
    for name in tree.families(lambda _event: True):
        signed = tree.events[name].payload
        link = b.Link(signed["hypothesis"] or signed["question"], "/universe", {"id": name})
        answer = _answer(replayed[name]) if name in replayed else b.Aside("Open it to replay it.")
        entries.append((len(tree.lineage(name)) - 1, (link, " ", answer)))
    empty = b.Paragraph(("There are none yet. ", b.Code("kya universe"), " makes one."))
    section = b.Section("Each fork under its parent", [b.Tree(entries) if entries else empty])
    return b.Page("What if", "Universes", [b.Paragraph(_WHAT_IF)], [section])


def universe_page(universe: UniverseJson) -> b.Page:
    report, as_of, parent = universe["assessment"], universe["asOf"], universe["parent"]
    facts: list[tuple[str, b.Inline]] = [
        ("Question", universe["question"]),
        ("Asked of", (cite(as_of["headSeq"]), f", as of {moment(as_of['now'])}")),
        ("Signed at", cite(universe["seq"])),
        ("Parent", b.Link(b.Code(parent), "/universe", {"id": parent}) if parent else "none"),
    ]
    lead: list[b.Block] = [
        b.Paragraph(_WHAT_IF),
        *(b.Notice("bad", w) for w in _warnings(universe)),
    ]
    sections = [b.Section("The question", [b.Facts(facts)])]
    requirements = universe.get("requirements", [])
    lead += requirements_table(requirements, is_yes=False)
    lead += [b.Notice("bad", f"{t['id']}: {t['detail']}") for t in universe["triggers"] or ()]
    if report:
        lead += [*synthetic(report), *objections(report)]
    if report and not rates_items(requirements):
        lead.append(b.Figures(figures(report)))
        sections += sections_of(report)
    title = universe["hypothesis"] or universe["question"]
    return b.Page("What if", title, lead, sections, _badge(universe))


def _badge(universe: UniverseJson) -> b.Badge:
    """Never green: the answer holds in this universe, and says nothing about now."""
    if universe["problem"]:
        return b.Badge("Does not replay", "bad")
    return (
        b.Badge("Reliable there") if universe["reliable"] else b.Badge("Not reliable there", "bad")
    )


def _answer(universe: UniverseJson) -> b.Inline:
    remarks = [] if universe["reliable"] is None else [answer_words(universe)]
    return _badge(universe), *map(b.Aside, (*remarks, *_warnings(universe)))


def _warnings(universe: UniverseJson) -> Iterator[b.Inline]:
    if universe["problem"]:
        yield universe["problem"]
    for cause in universe["affectedBy"]:
        marked = f"Something that it rests on was {cause['kind']} at "
        yield marked, cite(cause["seq"]), f": {cause['reason']}"
