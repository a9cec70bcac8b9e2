"""A ledger's universes as text: one of them, their tree, and two side by side."""

from collections.abc import Iterator

from ...ledger.canonical import Json
from .layout import completeness, head_row, indented, short, table
from .verdicts import blockers, score_words

_CAUSES_SHOWN = 5


def universe_text(result: Json) -> list[str]:
    as_of = result["asOf"]
    rows = [
        ("question", result["question"]),
        ("hypothesis", result["hypothesis"]),
        ("parent", result["parent"]),
        *(("invalidates", target) for target in result["invalidates"]),
        ("subject", result["subject"]),
        ("policy", result["policyDigest"]),
        ("asked of", f"{as_of['head']} (event {as_of['headSeq']})"),
        ("as of", as_of["now"]),
        ("signed by", f"{short(result['key'])}, at event {result['seq']}"),
        ("replay", "matches the signed result" if result["replayMatched"] else "DOES NOT MATCH"),
        head_row(result),
    ]
    return [
        f"Universe {result['universe']}",
        *indented([_answer(result), *indented(_reasons(result)), *_warnings(result)]),
        "",
        *table(rows),
        *completeness(result),
    ]


def list_text(result: Json) -> list[str]:
    lines = []
    for universe in result["universes"]:
        label = universe["hypothesis"] or universe["question"]
        entry = [
            f"{short(universe['universe'])}  {label}",
            *indented([_answer(universe), *_warnings(universe)]),
        ]
        lines += ["    " * universe["depth"] + line for line in entry]
    summary = f"{len(result['universes'])} universe(s)."
    if affected := len(result["affectedUniverses"]):
        summary += f" Corrections affect {affected}, with these assessments:"
    return [
        *lines,
        *([""] if lines else []),
        summary,
        *indented(result["affectedAssessments"]),
        *table([head_row(result)]),
        *completeness(result),
    ]


def comparison_text(result: Json) -> list[str]:
    if comparison := result["comparison"]:
        change = "changed" if comparison["decisionChanged"] else "is the same"
        lines = [f"Right minus left is {comparison['scoreDelta']:+}, and the decision {change}."]
        caveat = "This compares evidence under one policy. It does not show a cause."
    else:
        lines = [f"Not comparable: {result['reason']}: {result['detail']}."]
        caveat = "Each decision holds in its own universe. Their scores measure no change."
    for side in ("left", "right"):
        universe = result[side]
        label = universe["hypothesis"] or universe["question"]
        lines += ["", f"{side}: {short(universe['universe'])}  {label}"]
        lines += indented([_answer(universe), *indented(_reasons(universe)), *_warnings(universe)])
    return [*lines, "", caveat, *table([head_row(result)]), *completeness(result)]


def _answer(universe: Json) -> str:
    if not (report := universe["assessment"]):
        return "not computed"
    reliable = "reliable" if universe["reliable"] else "not reliable"
    return f"{report['agentId']}: {score_words(report)}; {reliable} as of {universe['asOf']['now']}"


def _reasons(universe: Json) -> Iterator[str]:
    if universe["assessment"]:
        yield from blockers(universe["assessment"])
        yield from (f"{trigger['id']}: {trigger['detail']}" for trigger in universe["triggers"])


def _warnings(universe: Json) -> Iterator[str]:
    if universe["problem"]:
        yield f"! does not replay: {universe['problem']}"
    for cause in universe["affectedBy"][:_CAUSES_SHOWN]:
        own = cause["through"] == universe["universe"]
        who = "it" if own else f"its ancestor {short(cause['through'])}"
        if cause["target"] != cause["through"]:
            who += f" rests on the {cause['targetType']} at event {cause['targetSeq']}, which"
        yield f"! {who} was marked {cause['kind']} at event {cause['seq']}: {cause['reason']}"
    if len(universe["affectedBy"]) > _CAUSES_SHOWN:
        yield "! and more, which --json lists"
