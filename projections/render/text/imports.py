"""What an import of logs recorded."""

from collections import Counter
from collections.abc import Iterator

from ...campaigns.import_forms import ImportedLog, ImportReport, ImportStatus
from .layout import counted, first_few, indented, table
from .verdicts import share_words

_OPENINGS: dict[ImportStatus, str] = {
    "imported": "Imported {task} ({format}) for {agent}",
    "retried": "Imported a retry of {task} ({format}) for {agent}",
    "repeated": "Nothing changed: this run of {task} is already in the ledger",
    "conflict": "Conflict: this run of {task} is already in the ledger with other outcomes",
}
_IN_A_ROW: dict[ImportStatus, str] = {
    "imported": "new",
    "retried": "retry",
    "repeated": "already recorded",
    "conflict": "conflict",
}
_COLUMNS = {
    "planned": "items",
    "pass": "pass",
    "fail": "fail",
    "abstain": "scored",
    "error": "error",
    "missing": "missing",
}
_IN_DOUBT = "The first import stands, and a correction now puts it in doubt."
_SHOWN = 3


def import_text(report: ImportReport) -> Iterator[str]:
    logs = report["logs"]
    if len(logs) == 1:
        yield from _one_log(logs[0], report["head"])
    else:
        yield from _several_logs(report)
    if passed_over := report["passedOver"]:
        yield f"Passed over {len(passed_over)} log(s) that are not this build's:"
        yield from indented([f"{each['path']}: {each['reason']}" for each in passed_over[-_SHOWN:]])
        if len(passed_over) > _SHOWN:
            yield f"  and {len(passed_over) - _SHOWN} more, which --json lists"
    if others := report["otherFiles"]:
        yield f"Not read, since they hold no results: {first_few(others, _SHOWN)}"


def _one_log(log: ImportedLog, head: str) -> Iterator[str]:
    opening = _OPENINGS[log["status"]].format_map(log)
    if log["conflicts"]:
        yield f"{opening}."
        yield from indented(log["conflicts"][:10])
        yield _IN_DOUBT
        yield f"head  {head}"
        return
    yield f"{opening}{', after the fact' if log['afterTheFact'] and log['original'] else ''}."
    scorers = log["scorers"] if len(log["scorers"]) > 1 else []
    rate = f"(--pass-rate asks for {share_words(log['passRate'])})"
    bars = {"abstain": "(its scores have no threshold; a policy's pass_score gives one)"}
    yield from table(
        [
            ("items", counted(log["counts"])),
            *(("scorer", f"{each['scorer']}: {counted(each['counts'])}") for each in scorers),
            *(
                ("check", f"{name}: {outcome} {bars.get(outcome, rate)}")
                for name, outcome in log["checks"].items()
            ),
            ("attempt", log["brokeOff"] and f"errored: {log['brokeOff']}"),
            *(("note", note) for note in log["notes"]),
            ("subject", log["subject"]),
            ("manifest", log["files"].get("manifest")),
            ("policy", log["files"].get("policy")),
            ("campaign", log["campaign"]),
            ("head", head),
        ]
    )


def _several_logs(report: ImportReport) -> Iterator[str]:
    logs = sorted(report["logs"], key=lambda log: log["task"])
    repeats = sum(log["status"] == "repeated" for log in logs)
    if repeats == len(logs):
        yield f"Nothing changed: these {repeats} logs are already in the ledger."
    else:
        also = f"; {repeats} more were already in the ledger" if repeats else ""
        yield f"Imported {len(logs) - repeats} log(s) for {report['build']}{also}."
        logs = [log for log in logs if log["status"] != "repeated"]
    found = {name for log in logs for each in log["scorers"] for name in each["counts"]}
    columns = [name for name in _COLUMNS if name in found]
    rows = [
        (
            log["task"],
            each["scorer"] or "-",
            *(each["counts"].get(name, 0) for name in columns),
            _IN_A_ROW[log["status"]] + (", broke off" if log["brokeOff"] else ""),
        )
        for log in logs
        for each in log["scorers"]
    ]
    yield from table([("task", "scorer", *map(_COLUMNS.__getitem__, columns), "run"), *rows])
    for log in (log for log in logs if log["conflicts"]):
        yield f"Conflict: {log['path']} is already in the ledger with other outcomes."
        yield from indented(log["conflicts"][:10])
        yield _IN_DOUBT
    for task, note in Counter((log["task"], note) for log in logs for note in log["notes"]):
        yield f"Note on {task}: {note}"
    yield f"head  {report['head']}"
