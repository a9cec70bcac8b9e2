"""A replay as a report: the answer, what needs a look, and then every run by agent and build."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ...answers.replay_forms import ReplayedCampaign, ReplayedSubject, ReplayJson
from ...campaigns.rereading import RereadJson, stands_against
from ...campaigns.summary_forms import AttemptSummary
from .layout import counted, first_few, head_row, indented, short, table
from .rereadings import ADVICE, differences, finding_words
from .verdicts import blockers, decision_words, reasons, verdict_words

_SHOWN = 5
_HEADINGS = ("ran", "run", "results", "by", "log", "under its plan's policy", "campaign")
# In the order in which an auditor should read them.
_KINDS = (
    *("contradicted", "unaccounted", "conflict", "not judged", "misread", "incident"),
    *("edited", "corrected", "rerun", "broke off", "set aside"),
)
_OF_IMPORTS = "a plan asks for every item unless it got a --pass-rate; `kya check` applies yours"
_OF_A_LOG = {"no-original": "not here", "unreadable": "not read"}

# A campaign, one of its attempts, and that attempt's subject.
_Run = tuple[ReplayedCampaign, AttemptSummary, ReplayedSubject]


def replay_report(result: ReplayJson) -> Iterator[str]:
    builds: dict[str, dict[str, list[_Run]]] = {}
    runs = _without_announcements([run for each in result["campaigns"] for run in _runs_of(each)])
    for run in sorted(runs, key=_time):
        builds.setdefault(run[2]["agent"], {}).setdefault(run[2]["build"], []).append(run)
    yield from _answer(result)
    if notes := [*_to_look_at(result, builds), *_unplanned(runs)]:
        yield from ["", "Look first at", *indented(notes)]
    for agent, of_agent in sorted(builds.items()):
        yield from ["", f"{agent}: {len(of_agent)} build(s)"]
        rows = iter(table([_HEADINGS, *(_row(run) for each in of_agent.values() for run in each)]))
        yield f"    {next(rows)}"
        for build, of_build in of_agent.items():
            yield f"  {build}"
            yield from (f"    {next(rows)}" for _ in of_build)
            judged = (subject for campaign, _, subject in of_build if not campaign["announced"])
            why = (line for subject in judged for line in _why(subject))
            yield from indented(indented(indented(dict.fromkeys(why))))
    keys = (
        f"{short(key['id'])} ({'revoked' if key['revoked'] else key['role']})"
        for campaign in result["campaigns"]
        for key in campaign["trustedKeys"]
    )
    trusted = f"by the plans' own policies: {', '.join(dict.fromkeys(keys)) or 'no key'}"
    bars = _OF_IMPORTS if any(attempt["imported"] for _, attempt, _ in runs) else None
    yield ""
    yield from table(
        [
            ("trusted", trusted if runs else None),
            ("bars", bars),
            ("as of", result["at"]),
            head_row(result),
        ]
    )


def _answer(result: ReplayJson) -> Iterator[str]:
    count, logs = len(result["campaigns"]), result["logs"]
    if not count:
        yield "There is no campaign to replay."
    elif result["complete"]:
        yield f"Replayed {count} campaign(s). Every planned attempt is accounted for."
    else:
        yield f"Replayed {count} campaign(s), but not all are complete."
    if not result["everyCampaign"]:
        yield "This head may hold other campaigns, which were not replayed."
    if total := sum(logs.values()):
        read = {name: logs[name] for name in ("replayed", "contradicted", "misread") if logs[name]}
        found = f": {counted(read)}" if read else ""
        yield f"Read {sum(read.values())} of {total} imported log(s) again{found}."
        yield from (advice for finding, advice in ADVICE.items() if logs[finding])


def _runs_of(campaign: ReplayedCampaign) -> Iterator[_Run]:
    subjects = {each["subject"]: each for each in campaign["subjects"]}
    return ((campaign, each, subjects[each["subject"]]) for each in campaign["attempts"])


def _without_announcements(runs: list[_Run]) -> list[_Run]:
    """One that went well is no run of its own, if the runs that it names are here to be shown."""
    recorded = {
        attempt["ending"]["record"]
        for campaign, attempt, _ in runs
        if attempt["ending"] and attempt["id"] not in campaign["announced"]
    }

    def only_announced(campaign: ReplayedCampaign, attempt: AttemptSummary) -> bool:
        named = campaign["announced"].get(attempt["id"])
        return named is not None and attempt["state"] == "completed" and recorded >= set(named)

    return [run for run in runs if not only_announced(*run[:2])]


def _time(run: _Run) -> str:
    campaign, attempt, _ = run
    step = attempt["start"] or attempt["ending"]
    if attempt["imported"]:
        return str(attempt["imported"]["startedAt"])
    return step["at"] if step else campaign["createdAt"]


def _name(campaign: ReplayedCampaign, attempt: AttemptSummary | None = None) -> str:
    name = campaign["task"] or campaign["name"]
    return f"{name} {attempt['id']}" if attempt and len(campaign["attempts"]) > 1 else name


def _log_of(campaign: ReplayedCampaign, attempt: AttemptSummary) -> RereadJson | None:
    return next((each for each in campaign["logs"] if each["attempt"] == attempt["id"]), None)


def _row(run: _Run) -> tuple[str, ...]:
    campaign, attempt, subject = run
    log = _log_of(campaign, attempt)
    verdict = "-" if attempt["id"] in campaign["announced"] else _verdict(subject, attempt)
    return (
        _time(run)[:16].replace("T", " ") if attempt["start"] else "not run",
        _name(campaign, attempt),
        _results(attempt),
        short(attempt["assessor"] or "-"),
        _OF_A_LOG.get(log["finding"], log["finding"]) if log else "-",
        "in doubt: its log differs" if log and stands_against(log) else verdict,
        short(campaign["campaign"]),
    )


def _counts(attempt: AttemptSummary) -> Mapping[str, int]:
    return attempt["items"] or Counter[str](attempt["checks"].values())


def _is_faultless(attempt: AttemptSummary) -> bool:
    outcomes = {name for name, number in _counts(attempt).items() if number} - {"planned"}
    return attempt["state"] == "completed" and outcomes == {"pass"}


def _results(attempt: AttemptSummary) -> str:
    counts = _counts(attempt)
    total = counts.get("planned") or sum(counts.values())
    others = {
        "scored" if name == "abstain" and attempt["imported"] else name: number
        for name, number in counts.items()
        if number and name not in ("planned", "pass")
    }
    parts = [
        attempt["state"] if attempt["state"] != "completed" else "",
        f"{counts.get('pass', 0)} of {total} passed" if total else "",
        counted(others),
        *(source for source in attempt["sources"] if source != "runtime"),
    ]
    return ", ".join(filter(None, parts))


def _verdict(subject: ReplayedSubject, attempt: AttemptSummary) -> str:
    if subject["problem"]:
        return "not judged"
    if subject["assessedAsOf"]:
        report = subject["assessment"]
        is_assessed = report["selectedRunId"] in (attempt["runId"], None)
        return f"{report['decision']} then, aged since" if is_assessed else "superseded, aged since"
    return verdict_words(subject)


def _why(subject: ReplayedSubject) -> Iterator[str]:
    if subject["problem"]:
        return
    if subject["assessedAsOf"]:
        yield from blockers(subject["assessment"])
    else:
        if "assessment" in subject and subject["assessment"]["decision"] != "qualified":
            yield f"assessed as {decision_words(subject)}"
        yield from reasons(subject)


def _to_look_at(result: ReplayJson, builds: dict[str, dict[str, list[_Run]]]) -> Iterator[str]:
    found: dict[str, dict[tuple[str, ...], None]] = {kind: {} for kind in _KINDS}
    for campaign in result["campaigns"]:
        of = first_few(list(dict.fromkeys(each["build"] for each in campaign["subjects"])), 3)
        for kind, text, *more in _about_campaign(campaign):
            where = f"{of}, {_name(campaign)} (campaign {campaign['campaign']})"
            found[kind][f"{kind}: {where}", *indented([text, *more])] = None
    for build, runs in (each for of_agent in builds.values() for each in of_agent.items()):
        for kind, text in _about_build(runs):
            found[kind][f"{kind}: {build}, {text}",] = None
    return (line for notes in found.values() for note in notes for line in note)


def _about_campaign(campaign: ReplayedCampaign) -> Iterator[tuple[str, ...]]:
    if left := [each["id"] for each in campaign["attempts"] if not each["ending"]]:
        due = campaign["deadline"]
        yield "unaccounted", f"{len(left)} attempt(s) never ended, due {due}: {first_few(left)}"
    for log in campaign["logs"]:
        if log["finding"] in ("contradicted", "misread"):
            yield (
                log["finding"],
                f"{log['attempt']} {finding_words(log)}",
                *differences(log, _SHOWN),
            )
    for conflict in campaign["conflicts"]:
        yield "conflict", f"event {conflict['seq']}: {conflict['problem']}"
    for subject in campaign["subjects"]:
        if problem := subject["problem"]:
            yield "not judged", f"{short(subject['subject'])}: {problem}"
    for attempt in campaign["attempts"]:
        name = attempt["id"]
        if attempt["editedItems"]:
            yield "edited", f"{name}: {attempt['editedItems']} score(s) were edited after the run"
        for entry in attempt["corrections"]:
            where = f"by {short(entry['key'])} at event {entry['seq']}"
            yield "corrected", f"{name}: corrected {where}: {entry['reason']}"
        if attempt["state"] in ("errored", "abandoned"):
            yield (
                "broke off",
                f"{name} {attempt['state']}: {attempt['reason'] or 'no reason given'}",
            )
    if count := campaign["setAside"]:
        yield "set aside", f"{count} record(s) by keys that the plan does not name"


def _about_build(runs: list[_Run]) -> Iterator[tuple[str, str]]:
    """Repeats that one plan fixed in advance are no reruns, and faultless ones hide nothing."""
    by_name: dict[str, list[_Run]] = {}
    for run in runs:
        for report in run[2].get("openIncidents", ()):
            yield (
                "incident",
                f"{report['id']} is open ({report['severity']}, event {report['seq']})",
            )
        if run[1]["start"]:
            by_name.setdefault(_name(run[0]), []).append(run)
    for name, alike in by_name.items():
        campaigns = {campaign["campaign"] for campaign, _, _ in alike}
        is_rerun = len(campaigns) > 1 or any(attempt["retryOf"] for _, attempt, _ in alike)
        if is_rerun and not all(_is_faultless(attempt) for _, attempt, _ in alike):
            results = [_results(attempt) for _, attempt, _ in alike]
            more = f"; and {len(results) - _SHOWN} more" if len(results) > _SHOWN else ""
            yield "rerun", f"{name} ran {len(alike)} times: {'; '.join(results[:_SHOWN])}{more}"


def _unplanned(runs: list[_Run]) -> Iterator[str]:
    late = [subject["build"] for _, attempt, subject in runs if attempt["afterTheFact"]]
    if late:
        yield (
            f"unplanned: {len(late)} of {len(runs)} run(s) were recorded after the fact, so "
            f"nothing shows that none was left out: {first_few(list(dict.fromkeys(late)))}"
        )
