"""What a team does each night, and its auditor each year, at two years of builds and at a tenth."""

import re
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from statistics import median
from urllib.request import urlopen

from tests.benchmarks.speed.limit import limit_seconds
from tests.benchmarks.speed.measures import Figure
from tests.benchmarks.speed.timing import KYA, process, processor_cost
from tests.benchmarks.speed.two_years import AGENT, Team, version
from tests.serving import serving

NIGHTS = 9


def two_years(scratch, builds):
    large = Team.founded(scratch / "large-team")
    large.grow_to(builds // 10)
    small = large.copied(scratch / "small-team")
    large.grow_to(builds)
    yield from figures(large, small)


def figures(large, small):
    at, peaks = f"at {large.builds:,} builds", {}
    versus = f"{at}, to {small.builds:,}"
    yield from _audits(large, small, at, versus)
    for how, is_served in (("", False), (" through a server", True)):
        seen = _nights(large, small, is_served, peaks)
        for command in ("check", "import"):
            ours, theirs = seen[command, large.folder], seen[command, small.folder]
            yield _ratio(f"`kya {command}`{how} {versus}", ours, theirs, 1.5)
        if not is_served:
            check = seen["check", large.folder]
            yield _ratio(f"`kya diff`, to `kya check`, {at}", seen["diff", large.folder], check, 2)
            yield _ratio(f"An agent's page, to `kya check`, {at}", _pages(large), check, 2)
    afresh = "env", f"XDG_CACHE_HOME={large.folder / 'new-cache'}"
    peaks["check with no cache"] = process(
        *afresh, *_check(large), "--ledger", large.folder / "ledger"
    )
    yield _peak(f"Peak memory of a night's commands {at}", peaks)
    yield from _reports(large, at)


def _audits(large, small, at, versus):
    per_build = {}
    for team in (small, large):
        there = ["--ledger", team.folder / "ledger"]
        with team.open() as ledger:
            head = ledger.view().head
        audit = processor_cost(KYA, "audit", *there)
        replay = processor_cost(KYA, "replay", head, "--without-logs", *there)
        per_build[team.folder] = replay.seconds / team.builds
    detail = f"{replay.seconds:.1f} against {audit.seconds:.1f} processor seconds"
    ratio = replay.seconds / audit.seconds
    yield Figure(f"`kya replay`, to the audit, {at}", ratio, "times", "at most", 3, detail)
    ours, theirs = per_build[large.folder], per_build[small.folder]
    detail = f"{ours * 1000:.1f} processor ms"
    yield Figure(
        f"`kya replay` of a build {versus}", ours / theirs, "times", "at most", 1.25, detail
    )
    rounds = [(limit_seconds(there[1]), process(KYA, "audit", *there)) for _ in range(3)]
    share = median(limit / cost.seconds for limit, cost in rounds)
    detail = f"{median(cost.seconds for _, cost in rounds):.1f} s"
    yield Figure(f"Audit {at}", share, "of the limit", "at least", 0.5, detail)


def _reports(team, at):
    """These go through all the history, and the last two hold an answer that lists every run."""
    with team.open() as ledger:
        there, head = ["--ledger", ledger.path], ledger.view().head
    gate = _check(team)[2:]
    commands = {
        "audit": ["audit"],
        "history": ["history", AGENT],
        "tables": ["export", "--format", "sqlite", "--out", team.folder / "tables.db"],
        "replay with logs": ["replay", head],
        "dossier": ["dossier", *gate, "--out", team.folder / "dossier"],
    }
    costs = {name: process(KYA, *words, *there) for name, words in commands.items()}
    yield _peak(f"Peak memory of a report on all the history {at}", costs)


def _peak(measure, costs):
    detail = "; ".join(
        f"{name} {cost.mebibytes:.0f} MiB in {cost.seconds:.1f} s" for name, cost in costs.items()
    )
    peak = max(cost.mebibytes for cost in costs.values())
    return Figure(measure, peak, "MiB", "at most", 100, detail)


def _nights(large, small, is_served, peaks):
    """Return the seconds of each command on each night. The first only fills the cache."""
    seen = defaultdict(list)
    with _ledger_of(large, is_served) as one, _ledger_of(small, is_served) as other:
        for night in range(NIGHTS + 1):
            for team, ledger in ((large, one), (small, other)):
                for command in _night(team):
                    home = f"KYA_HOME={team.folder / 'ledger'}"
                    cost = process("env", home, *command, "--ledger", ledger)
                    if night:
                        seen[command[1], team.folder].append(cost.seconds)
                    if night and team is large and not is_served:
                        peaks[command[1]] = cost
    return seen


def _night(team):
    logs, old, new = team.next_night(), version(team.builds - 2), version(team.builds - 1)
    yield [KYA, "import", *logs, "--agent", AGENT, "--agent-version", new, "--now", team.now]
    yield _check(team)
    yield [KYA, "diff", f"{AGENT}@{old}", f"{AGENT}@{new}"]


def _check(team):
    build, folder = f"{AGENT}@{version(team.builds - 1)}", team.folder
    gate = "--policy", folder / "kya.toml", "--pin", folder / "gate.pin"
    return [KYA, "check", "--subject", build, *gate, "--now", team.now]


@contextmanager
def _ledger_of(team, is_served):
    with team.open() as ledger:
        location = team.folder / "ledger"
        with serving(ledger) if is_served else nullcontext(location) as location:
            yield location


def _pages(team):
    words = [KYA, "ui", "--port", "0", "--policy", team.folder / "kya.toml"]
    words += ["--pin", team.folder / "gate.pin", "--ledger", team.folder / "ledger"]
    words += ["--now", team.now]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as ui:
        try:
            found = (re.search(r"http://[\d.:]+", line) for line in ui.stdout)
            url = next(filter(None, found))[0]
            return [_seconds_to_load(f"{url}/agent?id={AGENT}") for _ in range(NIGHTS)]
        finally:
            ui.terminate()


def _seconds_to_load(url):
    began = time.perf_counter()
    with urlopen(url) as response:
        assert b'class="answer good"' in response.read()
    return time.perf_counter() - began


def _ratio(measure, ours, theirs, target):
    ratio = median(one / other for one, other in zip(ours, theirs, strict=True))
    detail = f"{median(ours) * 1000:.0f} against {median(theirs) * 1000:.0f} ms"
    return Figure(measure, ratio, "times", "at most", target, detail)
