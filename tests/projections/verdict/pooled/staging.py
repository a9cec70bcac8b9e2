"""Put a history into a real ledger as log files, and ask about it with a real TOML file."""

import json
import tomllib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from kya import commands
from kya.ledger.format.times import HOUR, later
from tests.ledger.support import NOW, key
from tests.logs import inspect_log
from tests.projections.verdict.pooled.histories import TESTS
from tests.projections.verdict.pooled.oracle import (
    EDITED,
    ERROR,
    FAIL,
    PASS,
    SKIP,
    Answer,
    Run,
    item_name,
    origin,
)
from tests.world import World

_KEYS = {"self": "assessor", "independent": "reviewer", "stranger": "stranger"}
_JUNIT = {PASS: "", FAIL: '<failure message="no"/>', ERROR: "<error/>", SKIP: "<skipped/>"}
_INSPECT = {ERROR: None, EDITED: {"value": "C", "history": [{"value": "I"}, {"value": "C"}]}}


class StagedHistory:
    """Every build has a run of a task that no bar names, so that it can always be asked about."""

    def __init__(self, folder):
        self.world, self.folder, self._endings = World(folder / "ledger"), folder, {}

    def __enter__(self):
        self.add(Run(2, (PASS,), 1, task="smoke"))
        return self

    def __exit__(self, *_):
        self.world.ledger.close()

    def add(self, *runs):
        for run in runs:
            log = (_junit if run.task == TESTS else _inspect)(self.folder, run)
            named = {"agent": "bot", "agent_version": run.version, "key": key(_KEYS[run.signer])}
            self.world.wait()
            commands.import_log(self.world.ledger, log, **named)
            if run not in self._endings:
                self._endings[run] = ending = self.world.latest("attempt-end")
                if run.corrected:
                    self.world.correct(ending.seq)
        return self

    def policy(self, bars):
        roles = ("self", "independent")
        document = {
            "trust": [{"role": role, "key": key(_KEYS[role]).public.pem} for role in roles],
            "require": list(map(_requirement, bars)),
        }
        if waived := [each.record_digest for run, each in self._endings.items() if run.waived]:
            document["waive"] = [{"record": record, "reason": "known"} for record in waived]
        (path := self.folder / "kya.toml").write_text(tomlkit.dumps(document))
        return path

    def verdict(self, bars, version="2", ledger=None):
        return commands.currency(ledger or self.world.ledger, f"bot@{version}", self.policy(bars))

    def answers(self, bars):
        """A verdict lists requirements in an order of its own, so each is asked for alone."""
        return [answer_in(self.verdict([bar])) for bar in bars]


def answer_in(verdict):
    [found] = verdict.json["requirements"]
    assert (verdict.reliable, verdict.triggers) == (found["status"] == "met", [])
    return Answer(*(found[name] for name in Answer._fields))


def _requirement(bar):
    members = {**vars(bar), "questions": bar.questions and _digest_of(bar.task, *bar.questions)}
    members["max_age"] = f"{members.pop('max_days')}d"
    for name in ("pass_rate", "pass_score", "confidence"):
        if members[name] and "/" not in members[name]:
            members[name] = tomlkit.value(members[name])
    return {name: value for name, value in members.items() if value}


@cache
def _digest_of(task, questions, size):
    """As a user learns it: from a draft."""
    with TemporaryDirectory() as folder, StagedHistory(Path(folder)) as staged:
        staged.add(Run(1, (PASS,) * size, size, task=task, questions=questions))
        draft = tomllib.loads(commands.draft_policy(staged.world.ledger, "bot").text)
    return next(each["questions"] for each in draft["require"] if each["task"] == task)


def _time_of(run):
    return later(NOW, -run.hours_ago * HOUR)


def _inspect(folder, run):
    first = run
    while first.resumes:
        first = first.resumes
    scores = [_INSPECT.get(result, result) for result in run.results]
    terms = {"task": run.task, "planned": run.planned, "asking": run.questions}
    path = inspect_log(
        folder / "log.json", _time_of(run), scores, **terms, task_id=f"task{first.hours_ago}"
    )
    log = json.loads(path.read_text())
    for place, sample in enumerate(log["samples"]):
        sample["uuid"] = f"ran{origin(run, place).hours_ago}at{place}"
    path.write_text(json.dumps(log))
    return path


def _junit(folder, run):
    cases = "".join(
        f'<testcase name="{item_name(place)}">{_JUNIT[result]}</testcase>'
        for place, result in enumerate(run.results)
    )
    counts = {"failures": FAIL, "errors": ERROR, "skipped": SKIP}
    counted = " ".join(f'{name}="{run.results.count(mark)}"' for name, mark in counts.items())
    suite = f'name="{TESTS}" tests="{run.planned}" {counted} timestamp="{_time_of(run)}" time="1"'
    path = folder / "junit.xml"
    path.write_text(f"<testsuites><testsuite {suite}>{cases}</testsuite></testsuites>")
    return path
