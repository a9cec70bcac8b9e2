"""Requirements in words: a row of the table for each, why it stands so, and what to do."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from ....ledger.format.times import DAY, HOUR, SECOND
from ...verdict.forms import (
    Exclusion,
    Flaw,
    OtherTaskJson,
    PoolJson,
    RequirementJson,
    RunJson,
    TallyJson,
)
from .layout import first_few, some_of

HEADINGS = ("task", "passed", "rate", "95% range", "bar", "runs", "status")

_RUNS_SHOWN = 3
_FLAWS: dict[Flaw, str] = {
    "broke-off": "it did not reach its end",
    "corrected": "a correction or a key compromise puts it in doubt",
    "other-version": "it is of another version",
    "future": "it is dated after now",
    "backdated": "it is dated before the age limit",
    "source": "it is undated, or the policy does not allow its source",
    "unplanned": "it was not planned in advance",
    "no-items": "it has no item results",
    "questions": "its questions are not the policy's",
    "too-few": "it has only {items} of the {least} items required",
    "skips": "it skipped items that may_skip does not allow",
    "no-threshold": "its results need another pass_score",
    "must-pass-absent": "a must_pass pattern matches none of its items",
    "outage": "every item ended in an error, and a later run shows that to be an outage",
}
_EXCLUSIONS: dict[Exclusion, str] = {
    "waived": "the policy waives it",
    "revoked": "the policy revokes its receipt",
    "other-signer": "its key does not have the role {by}",
    "repeat": "its results are counted already",
}
_FOR_A_FLAW: dict[Flaw, str] = {
    "no-items": "import the run's log, which has its item results",
    "source": "import an undated log with --ran-at",
    "unplanned": "plan the run before it starts",
    "questions": "run it so that its log shows its questions, as Inspect's does with its samples",
    "too-few": "run all of it, or lower min_items in {policy}",
    "skips": "run the skipped items, or list them under may_skip in {policy}",
    "no-threshold": "say what passes with pass_score in {policy}; a run that was recorded "
    "without its scores needs the --pass-score that it was imported with, or a lower one",
    "must-pass-absent": "run the items that must pass, or mend must_pass in {policy}",
}


def requirement_name(each: RequirementJson | OtherTaskJson) -> str:
    return f"{each['task']} ({each['scorer']})" if each["scorer"] else each["task"]


def requirement_label(each: RequirementJson) -> str:
    return ", ".join([requirement_name(each), *qualifiers(each)])


def qualifiers(each: RequirementJson) -> Iterator[str]:
    """One task may be required twice, as of the vendor and of a lab, and those must read apart."""
    if (pool := each["pool"]) and "questionSet" in pool:
        yield f"set {pool['questionSet'][:6]}"
    if pool and pool["by"]:
        yield f"{pool['by']} runs"


def requirement_row(each: RequirementJson) -> tuple[str, ...]:
    span = each["interval"]
    return (
        requirement_label(each),
        f"{each['passed']} of {each['counted']}" if each["counted"] else "-",
        rate_of(each) if each["counted"] else "-",
        f"{span['low'] // 10}-{-(-span['high'] // 10)}%" if span else "-",
        bar_of(each),
        str(each["runs"]),
        each["status"],
    )


def rate_of(tally: TallyJson) -> str:
    """Round down, so that no rate looks as if it had reached a bar that it missed."""
    return percent(Fraction(1000 * tally["passed"] // tally["counted"], 1000))


def percent(rate: Fraction) -> str:
    return f"{number(100 * rate)}%"


def number(value: Fraction) -> str:
    return f"{round(Decimal(value.numerator) / value.denominator, 4).normalize():f}"


def bar_of(each: RequirementJson) -> str:
    pool = each["pool"]
    least, sure = (pool["passScore"], pool["confidence"]) if pool else (None, None)
    return bar_words(each["passRate"], each["minScore"], least, sure)


def bar_words(
    pass_rate: str | None, min_score: float | None, pass_score: str | None, confidence: str | None
) -> str:
    words = percent(Fraction(pass_rate)) if pass_rate else f"score {min_score}"
    if pass_score:
        words += f", score {number(Fraction(pass_score))} or more"
    if confidence:
        words += f", {percent(Fraction(confidence))} sure"
    return words


def other_task_words(task: OtherTaskJson) -> str:
    runs = f"in {task['runs']} run(s)"
    if task["unrated"]:
        return f"{task['unrated']} score(s) {runs}, with no threshold to pass"
    if not task["counted"]:
        return f"no results {runs}"
    return f"{task['passed']} of {task['counted']} passed ({rate_of(task)}) {runs}"


def findings(each: RequirementJson) -> Iterator[str]:
    """Yield what the row does not show."""
    pool = each["pool"]
    if pool:
        yield from _cause(each, pool)
    elif not each["runs"]:
        yield "no run of this build fits the policy"
    if each["status"] != "met" and each["notPassed"] and not (pool and _only_by_others(pool)):
        names = [f"{item['id']} ({item['outcome']})" for item in each["notPassed"]]
        yield f"not passed: {some_of(names, each['itemsNotPassed'])}"
    if pool:
        yield from _runs_not_whole(pool)


def remedy(each: RequirementJson, policy: str, accept: str) -> str | None:
    """Say what to do, given the policy's file and the command that accepts changed questions."""
    pool = each["pool"]
    if each["otherChecks"]:
        return f"if the newest run's checks are the ones that you want: `{accept}`"
    # Other questions clear no failure, so they are no way out of one.
    if pool and (other := pool["otherQuestions"]) and each["status"] != "unmet":
        if other["items"] >= pool["minItems"]:
            return f"if the new questions are the ones that you want: `{accept}`"
        smaller = f"if {other['items']} items are enough in place of {pool['minItems']}: `{accept}`"
        return smaller if each["status"] == "met" else f"run all of it; or, {smaller}"
    if not pool or not pool["cause"]:
        return None
    bar = Fraction(each["passRate"] or 1)
    counted = (run for run in reversed(pool["runList"]) if not run["leftOut"])
    event = next((run["seq"] for run in counted if run["passed"] < bar * run["counted"]), "EVENT")
    waive = f"if a run itself was at fault, `kya policy waive {policy} {event} --reason TEXT`"
    if _only_by_others(pool):
        return f"have it run by a key that {policy} trusts as {pool['by']}"
    if each["status"] == "unmet" and _may_be_an_outage(each, pool):
        return f"if every item of its newest run ended in an error, have it run again; else {waive}"
    flaws = _root_flaws(pool["runList"][-1]) if pool["runList"] else []
    for_flaws = [_FOR_A_FLAW[flaw].format(policy=policy) for flaw in flaws if flaw in _FOR_A_FLAW]
    by = f" with a key whose role is {pool['by']}" if pool["by"] else ""
    again = "; ".join(for_flaws) or f"have it run again, to its end{by}"
    return {
        "no-run": f"have it run on this build{by}, or mend its name in {policy}",
        "several-scorers": f"name one with `scorer = ...` in {policy}",
        "no-whole-run": again if event == "EVENT" else f"{again}; {waive}",
        "must-pass": f"fix it in a new version; {waive}",
        "rate": f"fix it in a new version, as no rerun erases these runs; {waive}",
        "collapse": f"`kya history` shows when it fell; {waive}",
        "confidence": "have it run again, since every run adds to the evidence",
        "unfinished": f"have those tests run to their end{by}; if they are gone, "
        f"`kya policy waive {policy} EVENT --reason TEXT`",
        "total-items": f"have its other parts run{by}, or lower total_items in {policy}",
    }[pool["cause"]]


def _may_be_an_outage(each: RequirementJson, pool: PoolJson) -> bool:
    newest = pool["runList"][-1]
    has_errors = any(item["outcome"] == "error" for item in each["notPassed"])
    return has_errors and newest["counted"] > 1 and not (newest["passed"] or newest["flaws"])


def _cause(each: RequirementJson, pool: PoolJson) -> Iterator[str]:
    cause, age = pool["cause"], _age(pool["maxAgeSeconds"] * SECOND)
    if _only_by_others(pool):
        yield f"no {pool['by']} key ran it on this build in the last {age}"
    elif cause == "no-run":
        others = f"; its scorers are {first_few(pool['scorers'])}" if any(pool["scorers"]) else ""
        yield f"no trusted key ran it on this build in the last {age}{others}"
    elif cause == "several-scorers":
        yield f"it has several scorers, and the policy names none: {first_few(pool['scorers'])}"
    elif cause == "no-whole-run":
        yield f"no run in the last {age} is whole"
    elif cause == "unfinished":
        yield "a run left tests without a result, and no other run has one for them"
    elif cause == "total-items" and (total := pool["total"]):
        yield f"its runs together have only {total['items']} of the {total['required']} items"
    elif fall := pool["collapse"]:
        result = f"{fall['passed']} of {fall['counted']} ({rate_of(fall)})"
        yield f"the newest {fall['runs']} run(s) passed {result}, too far below the bar for chance"
    elif cause == "confidence" and pool["confidence"]:
        odds, needed = f"{pool['evidence']} to 1", number(1 / (1 - Fraction(pool["confidence"])))
        yield f"the odds that it beats the bar are {odds}, and must reach {needed} to 1"
    if pool["mustPassFailed"]:
        yield f"must pass, and did not: {first_few(pool['mustPassFailed'])}"
    if pool["tookRerun"]:
        yield "it took a rerun to reach the bar"
    if other := pool["otherQuestions"]:
        yield f"the questions have changed: event {other['seq']} asks {other['items']} other ones"


def _only_by_others(pool: PoolJson) -> bool:
    by_others = all(run["leftOut"] == "other-signer" for run in pool["runList"])
    return pool["cause"] == "no-whole-run" and by_others


def _runs_not_whole(pool: PoolJson) -> Iterator[str]:
    odd = [run for run in pool["runList"] if run["flaws"] or run["leftOut"]]
    for run in odd[-_RUNS_SHOWN:]:
        fate = "is left out" if run["leftOut"] else "can only harm, and counts"
        scored = (
            f"{run['passed']} of {run['counted']}" if run["counted"] else "no results of its own"
        )
        where = f"event {run['seq']}, {run['ranAt'][:16].replace('T', ' ')}"
        yield f"the run at {where} ({scored}) {fate}: {_why(run, pool)}"
    shown = sum(bool(run["leftOut"]) for run in odd[-_RUNS_SHOWN:])
    if pool["runsLeftOut"] > shown:
        yield f"{pool['runsLeftOut'] - shown} earlier run(s) are left out too"


def _why(run: RunJson, pool: PoolJson) -> str:
    if run["leftOut"] and run["leftOut"] in _EXCLUSIONS:
        return _EXCLUSIONS[run["leftOut"]].format(by=pool["by"])
    return "; ".join(
        _FLAWS[flaw].format(items=run["items"], least=pool["minItems"]) for flaw in _root_flaws(run)
    )


def _root_flaws(run: RunJson) -> list[Flaw]:
    """A run that broke off, or that has no results, has many flaws and one cause."""
    causes: list[Flaw] = [flaw for flaw in run["flaws"] if flaw in ("broke-off", "no-items")]
    return causes[:1] or run["flaws"]


def _age(length: int) -> str:
    return f"{length // DAY} day(s)" if length % DAY == 0 else f"{length / HOUR:.4g} hour(s)"
