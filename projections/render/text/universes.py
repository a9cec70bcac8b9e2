"""A ledger's universes as text: one of them, their tree, and two side by side."""

from collections.abc import Iterator

from ...answers.second_opinion import objection
from ...answers.universes.answers import ComparedUniverses, ListedUniverses, ShownUniverse
from ...answers.universes.forms import DifferenceJson, UniverseJson
from .layout import completeness, head_row, indented, short, table
from .requirements import HEADINGS, findings, requirement_label, requirement_row
from .verdicts import blockers

_CAUSES_SHOWN = 5


def universe_text(result: ShownUniverse) -> list[str]:
    universe = result.members
    as_of = universe["asOf"]
    rows = [
        ("question", universe["question"]),
        ("hypothesis", universe["hypothesis"]),
        ("parent", universe["parent"]),
        *(("invalidates", target) for target in universe["invalidates"]),
        ("subject", universe["subject"]),
        ("policy", universe["policyDigest"]),
        ("asked of", f"{as_of['head']} (event {as_of['headSeq']})"),
        ("as of", as_of["now"]),
        ("signed by", f"{short(universe['key'])}, at event {universe['seq']}"),
        ("replay", "matches the signed result" if universe["replayMatched"] else "DOES NOT MATCH"),
        head_row(universe),
    ]
    return [
        f"Universe {universe['universe']}",
        *indented(_in_full(universe)),
        "",
        *table(rows),
        *completeness(universe),
    ]


def list_text(result: ListedUniverses) -> list[str]:
    listed, lines = result.members, []
    for universe in listed["universes"]:
        entry = [_title(universe), *indented([answer_words(universe), *_warnings(universe)])]
        lines += ["    " * universe["depth"] + line for line in entry]
    summary = f"{len(listed['universes'])} universe(s)."
    if affected := len(listed["affectedUniverses"]):
        end = ", with these assessments:" if listed["affectedAssessments"] else "."
        summary += f" Corrections affect {affected}{end}"
    return [
        *lines,
        *([""] if lines else []),
        summary,
        *indented(listed["affectedAssessments"]),
        *table([head_row(listed)]),
        *completeness(listed),
    ]


def comparison_text(result: ComparedUniverses) -> list[str]:
    compared = result.members
    if difference := compared["comparison"]:
        lines = _difference(difference)
        caveat = "This compares evidence under one policy. It does not show a cause."
    else:
        lines = [f"Not comparable: {compared['reason']}: {compared['detail']}."]
        caveat = "Each decision holds in its own universe. Their scores measure no change."
    for side, universe in (("left", compared["left"]), ("right", compared["right"])):
        lines += ["", f"{side}: {_title(universe)}", *indented(_in_full(universe))]
    return [*lines, "", caveat, *table([head_row(compared)]), *completeness(compared)]


def answer_words(universe: UniverseJson) -> str:
    if universe["reliable"] is None:
        return "not computed"
    report, requirements = universe["assessment"], universe.get("requirements", [])
    found: list[str] = [report["decision"]] if report else []
    if any(each["pool"] for each in requirements):
        met = sum(each["status"] == "met" for each in requirements)
        found = [f"{met} of {len(requirements)} requirement(s) met"]
    reliable = "reliable" if universe["reliable"] else "not reliable"
    words = "; ".join([*found, f"{reliable} as of {universe['asOf']['now']}"])
    name = universe.get("build") or (report and report["agentId"])
    return f"{name}: {words}"


def _difference(difference: DifferenceJson) -> list[str]:
    change = "changed" if difference["decisionChanged"] else "is the same"
    if "scoreDelta" in difference:
        delta = difference["scoreDelta"]
        return [f"Right minus left is {delta:+} in KYA's score, and the decision {change}."]
    rows = [
        (each["task"], f"{each['rateDelta'] / 10:+} points", f"{each['left']} -> {each['right']}")
        for each in difference["requirements"]
    ]
    heading = f"The decision {change}." + " Pass rates, right minus left:" * bool(rows)
    return [heading, *indented(table(rows))]


def _title(universe: UniverseJson) -> str:
    return f"{short(universe['universe'])}  {universe['hypothesis'] or universe['question']}"


def _in_full(universe: UniverseJson) -> list[str]:
    return [answer_words(universe), *indented(_reasons(universe)), *_warnings(universe)]


def _reasons(universe: UniverseJson) -> Iterator[str]:
    if requirements := universe.get("requirements", []):
        yield from table([HEADINGS, *map(requirement_row, requirements)])
    if universe["assessment"]:
        yield from blockers(universe["assessment"])
    for each in requirements:
        yield from (f"{requirement_label(each)}: {text}" for text in findings(each))
    yield from (f"{each['id']}: {each['detail']}" for each in universe["triggers"] or ())


def _warnings(universe: UniverseJson) -> Iterator[str]:
    if universe["problem"]:
        yield f"! does not replay: {universe['problem']}"
    for sentence in objection(bool(universe["reliable"]), universe.get("underNewestRules")):
        yield f"! {sentence}"
    for cause in universe["affectedBy"][:_CAUSES_SHOWN]:
        own = cause["through"] == universe["universe"]
        who = "it" if own else f"its ancestor {short(cause['through'])}"
        if cause["target"] != cause["through"]:
            who += f" rests on the {cause['targetType']} at event {cause['targetSeq']}, which"
        yield f"! {who} was marked {cause['kind']} at event {cause['seq']}: {cause['reason']}"
    if len(universe["affectedBy"]) > _CAUSES_SHOWN:
        yield "! and more, which --json lists"
