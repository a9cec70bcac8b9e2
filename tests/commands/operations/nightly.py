"""A vendor's nightly imports and a policy with requirements, on the command line."""

import json
from pathlib import Path

from kya.ledger.machine.keyfiles import load_public_key
from tests.logs import hours_ago, inspect_log
from tests.requirements import policy_of, requiring


class Nightly:
    def __init__(self, kya):
        self.kya, self._hours = kya, 48
        kya("init")
        self.require()

    def require(self, *requirements, name="needs.json", **members):
        trusted = {load_public_key(next(Path(".kya").rglob("assessor.pub"))): "self"}
        policy = policy_of(trusted, *(requirements or [requiring()]), **members)
        Path(name).write_text(json.dumps(policy))

    def run(self, passed, version="1", **members):
        """Of 20 items. Return the event of the run, as the verdict lists it."""
        self._hours -= 1
        scores = "C" * passed + "I" * (20 - passed)
        log = inspect_log("log.json", hours_ago(self._hours), scores, **members)
        self.kya("import", log, "--agent", "bot", "--agent-version", version)
        return self.verdict(version)["requirements"][0]["pool"]["runList"][-1]

    def verdict(self, version="1"):
        return self.kya("currency", *self.about(version), "--json", code=None).json

    @staticmethod
    def about(version="1"):
        return "--subject", f"bot@{version}", "--policy", "needs.json"
