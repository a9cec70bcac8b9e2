"""Runtime evidence as text: a listing for `detect`, and sentences for `ask`."""

from collections.abc import Iterator
from functools import partial

from ...runtime.forms import (
    DeclaredConduct,
    DetectionJson,
    DriftFindingJson,
    ImpactJson,
    RuntimeStatus,
    TaskEvalsJson,
)
from .layout import completeness, counted, first_few, head_row, indented, short, table

_SHOWN = 8
_some = partial(first_few, shown=_SHOWN)
_ANSWERS: dict[RuntimeStatus, str] = {
    "VERIFIED": "Yes. {name} behaved as it declared, in the runs that were recorded.",
    "NEEDS_REVIEW": "No. {name} needs review.",
    "UNVERIFIED": "Not shown. Nothing contradicts what {name} declared, but nothing verifies it.",
    "UNKNOWN": "Unknown. The catalog gave no answer about the data that {name} used.",
}


def claim_words(claim: DeclaredConduct) -> str:
    tools = [tool["id"] + ("" if tool["readOnly"] else " (writes)") for tool in claim["tools"]]
    datasets = claim["datasets"]
    words = [
        "read-only" if claim["readOnly"] else None,
        "canonical data only" if claim["canonicalOnly"] else None,
        f"tools: {_some(tools) or 'none'}",
        None if datasets is None else f"datasets: {_some(datasets) or 'none'}",
    ]
    return "; ".join(filter(None, words))


def detection_text(result: DetectionJson) -> Iterator[str]:
    yield f"{result['agent']} {result['version']}: {result['status']}"
    for finding in result["findings"]:
        yield f"  {finding['severity']} {finding['detector']}: {finding['detail']}"
        yield f"    {_evidence(finding)}"
        yield from indented(indented(_impact(finding["impact"])))
    yield from (f"  gap: {gap}" for gap in result["gaps"][:_SHOWN])
    yield from _more_gaps(result)
    yield from indented(_waivers(result))
    yield ""
    yield from table(_basis(result))
    yield from completeness(result)


def answer_text(result: DetectionJson) -> Iterator[str]:
    yield _ANSWERS[result["status"]].format(name=f"{result['agent']} {result['version']}")
    yield f"It declared: {claim_words(result['claim'])}."
    calls = sum(run["counts"]["calls"] for run in result["runs"])
    yield f"This rests on {calls} recorded call(s) in {len(result['runs'])} run(s)."
    for finding in result["findings"]:
        yield f"It {finding['detail']}. That is {finding['severity']}: {_evidence(finding)}."
        yield from indented(_impact(finding["impact"]))
    if result["gaps"]:
        yield "What else it did cannot be said:" if result["findings"] else "What is missing:"
        yield from indented(result["gaps"][:_SHOWN])
        yield from _more_gaps(result)
    else:
        yield f"That it made no other call stands on the rung {result['rung']}."
    yield from _waivers(result)
    yield f"Task evals: {_evals(result['evals'])}."
    yield f"Status {result['status']}, at head {result['head']}."
    yield from completeness(result)


def _basis(result: DetectionJson) -> Iterator[tuple[str, str]]:
    claim, runs = result["claim"], result["runs"]
    origin = f"event {claim['event']['seq']}" if claim["event"] else "from the manifest"
    yield "declared", f"{claim_words(claim)} ({origin})"
    states = (f"{name} {each['coverage']}" for name, each in result["coverage"].items())
    yield "coverage", ", ".join(states)
    yield "rung", result["rung"].replace("blocked", "none: no absence can be shown")
    for run in runs[-_SHOWN:]:
        how = f"{run['surface']}, {run['source']}, {run['class']}"
        yield "run", f"{run['run']} (event {run['seq']}; {how}): {counted(run['counts'])}"
    if len(runs) > _SHOWN:
        yield "", f"and {len(runs) - _SHOWN} earlier run(s)"
    yield from (("set aside", f"{n} run(s): {why}") for why, n in result["runsSetAside"].items())
    for catalog in result["catalogs"]:
        state = catalog["problem"] or f"as of {catalog['takenAt']}"
        yield "catalog", f"{catalog['name']}: {state}"
    yield "task evals", _evals(result["evals"])
    for review in result["reviews"][-_SHOWN:]:
        said = f"{review['opinion']} by {short(review['key'])}, rung {review['rung']}"
        yield "review", f"event {review['seq']}: {said}: {review['reason']}"
    yield "as of", result["at"]
    yield "subject", result["subject"]
    yield head_row(result)


def _more_gaps(result: DetectionJson) -> list[str]:
    return ["  and more gaps, which --json lists"] if len(result["gaps"]) > _SHOWN else []


def _evidence(finding: DriftFindingJson) -> str:
    events = _some([str(event["seq"]) for event in finding["events"]])
    return f"{finding['calls']} call(s), event {events}, rung {finding['rung']}"


def _impact(impact: ImpactJson | None) -> list[str]:
    if not impact:
        return []
    snapshot = impact["snapshot"]
    rows = [
        ("owners", _some(impact["owners"]) or None),
        ("replacement", impact["replacement"]),
        ("which feeds", _some(impact["affected"] or []) or None),
        ("catalog", f"event {snapshot['seq']}" if snapshot else None),
    ]
    return table(rows)


def _waivers(result: DetectionJson) -> Iterator[str]:
    for entry in result["waived"]:
        yield f"waived, event {entry['seq']}: {entry['reason']}; because: {entry['waiver']}"


def _evals(evals: TaskEvalsJson | None) -> str:
    if not evals:
        return "none under this policy's profile"
    failed = f", failed {_some(evals['failed'])}" if evals["failed"] else ""
    return f"{evals['decision']}, {evals['passed']} of {evals['checks']} checks passed{failed}"
