"""Run real harnesses in processes of their own, and ask the gate about what they left."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from kya.ledger import Ledger
from kya.ledger.machine.keyfiles import KeyFolder

BUILD = {"KYA_AGENT": "bot", "KYA_AGENT_VERSION": "1"}
KYA_RUN = [sys.executable, "-m", "kya.commands.cli", "run", "--agent=bot", "--agent-version=1"]


def start(*command, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    return subprocess.Popen(
        list(map(str, command)),
        env={**inherited, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finish(process, code):
    output, _ = process.communicate(timeout=300)
    assert code in (None, process.returncode), output
    return output


def run(*command, code=0, **variables):
    return finish(start(*command, **variables), code)


def when_waiting(process):
    """The command makes the file `waiting` once it has scored what it will."""
    while not Path("waiting").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    Path("waiting").unlink()
    return process


def check(kya, task, *flags, code, bar=""):
    key = KeyFolder(Path(".kya/keys"), lambda: None).load().public.pem
    trust = f'[[trust]]\nrole = "self"\nkey = """{key}"""'
    Path("kya.toml").write_text(f'planned = true\n{trust}\n[[require]]\ntask = "{task}"\n{bar}\n')
    head = kya("head", "--json").json["head"]
    asked = "--subject", "bot@1", "--policy", "kya.toml", "--head", head
    return kya("check", *asked, *flags, code=code)


def standing(kya, task, *, code, bar=""):
    """Return the requirement's status, passes, counted items and runs, and then any triggers."""
    verdict = check(kya, task, "--json", code=code, bar=bar).json
    [found] = verdict["requirements"]
    figures = (found[name] for name in ("status", "passed", "counted", "runs"))
    return (*figures, *(trigger["id"] for trigger in verdict["triggers"]))


def payloads(kind):
    with Ledger(".kya") as ledger:
        events = sorted(ledger.history(ledger.view()), key=lambda event: event.seq)
        return [event.payload for event in events if f".{kind}/" in event.type]


def outcomes():
    """Return each result table's letters: C or P passed, I or F failed, M missing, K skipped."""
    return [table["outcomes"] for table in payloads("result-table")]


def rereadings(kya):
    """Replay the ledger, and return what reading each stored log again found."""
    kya("replay", kya("head", "--json").json["head"])
    imports = (ending for ending in payloads("attempt-end") if ending["imported"])
    campaigns = {
        ending["campaign"] for ending in imports if ending["imported"]["format"] != "python"
    }
    reports = (kya("campaign", "rejudge", each, "--json").out for each in campaigns)
    of_an_attempt = re.compile(r'"attempt": "([^"]+)"[^{}]*"finding": "([a-z-]+)"')
    return [finding for each in reports for finding in dict(of_an_attempt.findall(each)).values()]
