"""KYA's files for one passing run, and a stand-in for what a GitHub runner reads."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

from kya.ledger import digest, sign
from tests.ledger.support import NOW, hashed, key
from tests.world import EVALUATOR, PASSING

AT = ("--now", NOW)
FILES = (
    *("--manifest", "manifest.json", "--profile", "profile.json", "--policy", "policy.json"),
    *("--evidence", "evidence.json", "--evaluator", EVALUATOR),
)
IN_HAND = ("--assessment", "report.json", "--manifest", "manifest.json", "--policy", "policy.json")


def save(name, value):
    Path(f"{name}.json").write_text(json.dumps(value))
    return f"{name}.json"


class Case:
    """Change the world's documents, then `write` them again."""

    def __init__(self, world):
        self.world = world
        self.write()

    def write(self, outcomes=PASSING, sources=("runtime", "runtime")):
        world = self.world
        receipts = zip(world.receipts("run", outcomes), sources, strict=True)
        self.inputs = {
            "manifest": world.manifest,
            "profile": world.profile,
            "policy": world.policy,
            "evidence": [sign({**r, "source": source}, key("assessor")) for r, source in receipts],
        }
        for name, value in self.inputs.items():
            save(name, value)

    def frozen(self, **more):
        return save("inputs", {**self.inputs, "evaluatorDigest": EVALUATOR, **more})

    def incident(self):
        payload = {
            "schema": "kya.incident/v1",
            "id": "INC-1",
            "kind": "report",
            "severity": "high",
            "refId": None,
            "subjectDigest": self.world.subject,
            "detailsDigest": hashed(1),
            "reportedAt": NOW,
        }
        return sign(payload, key("assessor"))

    @property
    def pins(self):
        policy = digest(self.world.policy)
        return "--expect-policy-digest", policy, "--expect-evaluator-digest", EVALUATOR


class Runner:
    def __init__(self, folder):
        self._outputs, self._summary = folder / "outputs", folder / "summary"
        self.environment = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_OUTPUT": str(self._outputs),
            "GITHUB_STEP_SUMMARY": str(self._summary),
        }

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in self._outputs.read_text().splitlines())

    @property
    def summary(self):
        return self._summary.read_text()


def commands_in(log):
    """Return every line that a runner would obey, as (command, title, message)."""
    found = []
    for line in re.split("[\r\n]", log):
        if command := re.fullmatch(r"\s*::([\w-]+)(?: title=(.*?))?::(.*)", line):
            found.append((command[1], unquote(command[2] or ""), unquote(command[3])))
        elif older := re.search(r"##\[(.*?)\](.*)", line):
            found.append((older[1], "", older[2]))
    return found
