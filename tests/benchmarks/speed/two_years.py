"""A team's ledger, made by the real import: builds of four tasks, incidents and heartbeats."""

import random
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from kya.commands import check, draft_policy, import_log, report_incident, resolve_incident
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, HOUR, later
from tests.ledger.support import key
from tests.logs import inspect_log, junit_log

AGENT = "support-bot"
BUILDS = 2000
ITEMS = 200
EVAL_TASKS = ("refunds", "injection", "routing")
BETWEEN_BUILDS = 730 * DAY // BUILDS
BUILDS_TO_AN_INCIDENT = 100
CHECKED_EVERY = 50  # builds, which is within the policy's 30 days
REVIEWER = key("reviewer")
START = "2024-12-01T00:00:00.000Z"


def version(number):
    return f"{random.Random(number).getrandbits(40):010x}"


def time_of(number):
    return later(START, (number + 1) * BETWEEN_BUILDS)


def write_logs(folder, number):
    """Write a build's logs: three evals at a true 95%, and a test suite that passes."""
    folder.mkdir(parents=True, exist_ok=True)
    chance, ran_at = random.Random(number), later(time_of(number), -HOUR // 2)
    return [
        *(
            inspect_log(
                folder / f"{task}.json", ran_at, chance.choices("CI", (95, 5), k=ITEMS), task=task
            )
            for task in EVAL_TASKS
        ),
        junit_log(folder / "junit.xml", ran_at, passed=ITEMS),
    ]


@dataclass
class Team:
    """Adds one build after another, with a heartbeat each hour in between."""

    folder: Path
    builds: int = 0
    now: str = START

    @classmethod
    def founded(cls, folder):
        Ledger.create(folder / "ledger", clock=lambda: START).close()
        return cls(folder)

    def copied(self, folder):
        return replace(self, folder=shutil.copytree(self.folder, folder))

    def open(self):
        return Ledger(self.folder / "ledger", clock=lambda: self.now)

    def next_night(self):
        """Return the logs of one more build, for the caller to import."""
        with self.open() as ledger:
            self._beat_until(ledger, time_of(self.builds))
        self.builds += 1
        return write_logs(self.folder / "logs", self.builds - 1)

    def grow_to(self, builds):
        with self.open() as ledger:
            for number in range(self.builds, builds):
                self._beat_until(ledger, time_of(number))
                logs = write_logs(self.folder / "logs", number)
                import_log(ledger, logs, agent=AGENT, agent_version=version(number))
                if not number:
                    self._set_up_gate(ledger)
                if number % BUILDS_TO_AN_INCIDENT == BUILDS_TO_AN_INCIDENT // 2:
                    self._incident(ledger, number)
                if number % CHECKED_EVERY == 0 or number == builds - 1:
                    self._gate(ledger, number)
        self.builds = builds

    def _set_up_gate(self, ledger):
        policy = self.folder / "kya.toml"
        draft_policy(ledger, AGENT, pass_rate=0.85, out=policy)
        trust = (
            f'[[trust]]\nname = "reviewer"\nrole = "independent"\nkey = """{REVIEWER.public.pem}"""'
        )
        policy.write_text(f"{policy.read_text()}\n{trust}\n")
        ledger.pin(self.folder / "gate.pin")

    def _gate(self, ledger, number):
        """So that the pin holds all that a team's would."""
        policy, pin = self.folder / "kya.toml", self.folder / "gate.pin"
        verdict = check(ledger, f"{AGENT}@{version(number)}", policy, pin=pin)
        assert verdict.reliable, verdict.json

    def _beat_until(self, ledger, time):
        while (hour := later(self.now, HOUR)) < time:
            self.now = hour
            ledger.append([])
        self.now = time

    def _incident(self, ledger, number):
        build = f"{AGENT}@{version(number)}"
        filed = report_incident(ledger, build, "high", "It refunded an order twice.")
        self.now = later(self.now, HOUR // 2)
        resolve_incident(ledger, build, filed.id, "Refunds are idempotent.", key=REVIEWER)
