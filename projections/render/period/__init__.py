"""A report for a period as a page. It reads nothing but the report's JSON."""

from collections.abc import Iterator
from fractions import Fraction

from ...answers.changes.forms import CountsJson
from ...answers.period.forms import PeriodBuildJson, PeriodReportJson, PeriodRunJson, PeriodTaskJson
from ...witnesses.timestamps import ProvenTimes, span_of
from ..dossier.words import aside, badge, count, counts, in_words, moment, table_or, when
from ..html import blocks as b
from ..text.layout import completeness, first_few, head_row, short, table
from ..text.timestamps import void_lines

_MOST_IDS = 200
_SCOPE = (
    "This is a record of tests, and no verdict. Of what Annex IV 2(g) of the EU AI Act lists, it "
    "supplies the tasks and their sizes, the metrics and thresholds, the dated results, the keys "
    "that signed them, and the digests of the test logs. It does not describe the test data or "
    "procedures, assess discriminatory impacts, cover pre-determined changes, or carry a "
    "responsible person's signature. It claims no compliance. Runs that nobody recorded are not "
    "here, and neither is what the agent did at run time."
)


def period_page(report: PeriodReportJson) -> b.Page:
    sections = [
        b.Section("Builds and tasks", [_overview(report)]),
        b.Section("Incidents", [_incidents(report)]),
        b.Section("Waivers", [_waivers(report)]),
        *(
            b.Section(f"Build {each['build']}", list(_build(each, report["timestamps"])))
            for each in report["builds"]
            if each["tasks"] or each["unfinished"]
        ),
        b.Section("Time", list(_time(report))),
        b.Section("What this supplies, and what it does not", [b.Paragraph(_SCOPE)]),
        b.Section("Check this report", list(_checking(report))),
    ]
    lead: list[b.Block] = [
        b.Paragraph(f"From {moment(report['start'])} to {moment(report['end'])}."),
        b.Figures(_figures(report)),
        *(b.Notice("warn", each) for each in _cautions(report)),
    ]
    return b.Page("Test report", report["agent"], lead, sections)


def period_text(report: PeriodReportJson, page: str) -> Iterator[str]:
    yield f"Wrote {page}: {report['agent']}, from {report['start']} to {report['end']}."
    yield from table(_figures(report))
    yield from _cautions(report)
    yield from void_lines(report["timestamps"]) if report["timestamps"] else ()
    yield from [*table([head_row(report)]), *completeness(report)]


def _figures(report: PeriodReportJson) -> list[tuple[str, str, str]]:
    builds = report["builds"]
    runs = [run for build in builds for task in build["tasks"] for run in task["runs"]]
    incidents = [each for build in builds for each in build["incidents"]]
    ran, below = {run["seq"] for run in runs}, {run["seq"] for run in runs if run["belowBar"]}
    first = {run["seq"] for run in runs if run["plan"] and run["plan"]["cameFirst"]}
    unfinished = sum(len(build["unfinished"]) for build in builds)
    still_open = sum(each["state"] == "open" for each in incidents)
    return [
        (
            "Builds tested",
            f"{sum(bool(each['tasks']) for each in builds):,}",
            f"{count(unfinished, 'attempt')} unfinished",
        ),
        ("Runs", f"{len(ran):,}", f"{len(below):,} below the bar"),
        ("Planned in advance", f"{len(first):,}", f"of {count(len(ran), 'run')}"),
        ("Incidents", f"{len(incidents):,}", f"{still_open:,} open"),
    ]


def _cautions(report: PeriodReportJson) -> Iterator[str]:
    if report["headAt"] < report["end"]:
        yield f"The ledger's head is from {moment(report['headAt'])}, before the period's end."
    if number := report["setAside"]:
        records = count(number, "result or incident", "results or incidents")
        yield f"Left out: {records} by keys that the policy does not trust."
    if waivers := report["waivers"]:
        yield f"The policy waives {count(len(waivers), 'record')}."
    if outside := report["datedOutside"]:
        listed = first_few([*map(str, outside)])
        yield f"Left out: runs recorded in the period but dated outside it, at event {listed}."


def _overview(report: PeriodReportJson) -> b.Block:
    rows: list[list[b.Inline]] = []
    for build in report["builds"]:
        about = [*build["models"], *(["revoked by the policy"] if build["revoked"] else [])]
        name: b.Inline = build["build"], aside(", ".join(about))
        for task in build["tasks"]:
            result = _result(task, task["belowBar"])
            rows.append([name, _task_name(task), str(len(task["runs"])), result, _bar(task)])
        rows += [[name, task, "0", b.Badge("not tested", "warn"), ""] for task in build["untested"]]
    columns = ["Build", "Task", "Runs", "Passed, pooled", "The policy's bar"]
    return table_or("No run by a trusted key is dated in this period.", columns, rows)


def _build(build: PeriodBuildJson, times: ProvenTimes | None) -> Iterator[b.Block]:
    for task in build["tasks"]:
        yield b.Heading(_task_name(task))
        columns = ["Ran", "Signed by", "Passed", "Bar on record", "Log"]
        yield b.Table(columns, [_run(run, times) for run in task["runs"]])
        if missed := [entry for run in task["runs"] for entry in _not_passed(run)]:
            yield b.Groups(missed)
    if unfinished := build["unfinished"]:
        yield b.Heading("Attempts without a result")
        rows: list[list[b.Inline]] = [
            [each["name"], each["attempt"], badge(each["state"]), when(each["at"], each["seq"])]
            for each in unfinished
        ]
        yield b.Table(["Campaign", "Attempt", "State", "Last record"], rows)


def _run(run: PeriodRunJson, times: ProvenTimes | None) -> list[b.Inline]:
    notes = [
        *map(in_words, run["flaws"]),
        *([f"not pooled: {in_words(run['leftOut'])}"] if run["leftOut"] else []),
    ]
    recorded = b.Aside(f"event {run['seq']}, recorded {moment(run['recordedAt'])}")
    return [
        (moment(run["ranAt"]), recorded, _proven(times, run["seq"])),
        (run["signer"] if run["signer"] != run["key"] else "", b.Aside(b.Code(short(run["key"])))),
        (_result(run, run["belowBar"]), aside(", ".join(notes))),
        _on_record(run, times),
        tuple(b.Aside(b.Code(short(log))) for log in run["logs"]) or "none",
    ]


def _on_record(run: PeriodRunJson, times: ProvenTimes | None) -> b.Inline:
    policy = b.Aside(f"policy: {'before' if run['policyCameFirst'] else 'not before'} the run")
    if not (plan := run["plan"]):
        return "no plan", policy
    bar = (
        _percent(plan["passRate"]) if plan["passRate"] else f"evaluator {short(plan['evaluator'])}"
    )
    if not plan["cameFirst"]:
        return f"assessor's {bar}: not before the run", policy
    return (
        f"assessor's {bar}: before the run",
        b.Aside(f"event {plan['seq']}"),
        _proven(times, plan["seq"]),
        policy,
    )


def _proven(times: ProvenTimes | None, seq: int) -> b.Inline:
    span = times and span_of(times, seq)
    return b.Aside(f"existed by {moment(span['by'])}") if span else ""


def _not_passed(run: PeriodRunJson) -> Iterator[tuple[b.Inline, list[b.Inline]]]:
    for grade, ids in sorted(run["notPassed"].items()):
        distinct = list(dict.fromkeys(ids))
        shown: list[b.Inline] = [*map(b.Code, distinct[:_MOST_IDS])]
        if len(distinct) > _MOST_IDS:
            shown.append(f"and {len(distinct) - _MOST_IDS:,} more, in dossier.json")
        yield (badge(grade), f" in event {run['seq']}"), shown


def _incidents(report: PeriodReportJson) -> b.Block:
    rows: list[list[b.Inline]] = []
    for build in report["builds"]:
        for each in build["incidents"]:
            answers = [
                b.Aside(f"{one['kind']} by {one['signer']}, {moment(one['at'])}")
                for one in each["answers"]
            ]
            reported = (
                when(each["reportedAt"], each["seq"]),
                _proven(report["timestamps"], each["seq"]),
            )
            named = each["id"], b.Aside(each["severity"])
            rows.append(
                [named, build["build"], reported, each["signer"], (badge(each["state"]), *answers)]
            )
    columns = ["Incident", "Build", "Reported", "By", "At the head"]
    return table_or("No trusted key's incident was reported or open in this period.", columns, rows)


def _waivers(report: PeriodReportJson) -> b.Block:
    rows: list[list[b.Inline]] = [
        [
            b.Code(short(each["record"])) if each["seq"] is None else f"event {each['seq']}",
            each["reason"],
        ]
        for each in report["waivers"]
    ]
    return table_or("The policy waives nothing.", ["Record", "Reason"], rows)


def _time(report: PeriodReportJson) -> Iterator[b.Block]:
    yield b.Paragraph(
        "When a run ran is its signer's word, and when it was recorded is the operator's. "
        'Only "existed by" comes from a timestamp authority.'
    )
    if not (times := report["timestamps"]):
        yield b.Paragraph("No authority's root was given, so no timestamp was checked.")
        return
    rows = [
        [f"{e['first']} to {e['last']}", moment(e["by"]), e["authority"]] for e in times["spans"]
    ]
    yield table_or("No timestamp proves anything.", ["Events", "Existed by", "Authority"], rows)
    yield from (b.Notice("warn", line) for line in void_lines(times))
    yield b.Facts([("Trusted root", b.Code(root)) for root in times["roots"]])


def _checking(report: PeriodReportJson) -> Iterator[b.Block]:
    yield b.Paragraph("In this folder, with KYA_LEDGER naming a copy of the ledger:")
    root = " --timestamp-root ROOT.pem" if report["timestamps"] else ""
    yield b.Listing([f"kya dossier-verify --dossier dossier.json{root}"])
    kept = report["policyOnRecord"]
    recorded = (
        f"on record since event {kept['seq']}, {moment(kept['at'])}" if kept else "not on record"
    )
    sealed = f"event {report['headSeq']}, {moment(report['headAt'])}"
    yield b.Facts(
        [
            ("Policy", (b.Code(report["policy"] or ""), b.Aside(recorded))),
            ("Trusted keys", ", ".join(report["signers"]) or "none"),
            ("Ledger", b.Code(report["ledger"])),
            ("Head", (b.Code(report["head"]), b.Aside(sealed))),
        ]
    )


def _result(of: CountsJson, is_below: bool) -> b.Inline:
    rest = {"failed": of["failed"], "errored or missing": of["errors"], "skipped": of["skipped"]}
    mark: b.Inline = (" ", b.Badge("below the bar", "bad")) if is_below else ""
    return _passed(of), mark, aside(counts({**rest, "without a threshold": of["ungraded"]}))


def _passed(of: CountsJson) -> str:
    return f"{of['passed']} of {of['counted']}"


def _task_name(task: PeriodTaskJson) -> str:
    return f"{task['task']} ({task['scorer']})" if task["scorer"] else task["task"]


def _bar(task: PeriodTaskJson) -> b.Inline:
    score = task["passScore"] and f"an item passes at {float(Fraction(task['passScore'])):g}"
    return _percent(task["passRate"]) if task["passRate"] else "none", aside(score)


def _percent(rate: str) -> str:
    return f"{float(Fraction(rate) * 100):g}%"
