"""Time the dashboard's pages on a ledger of a million events.

python tests/benchmarks/large_dashboard.py FOLDER [AGENTS [RUNS]]

The ledger is built in FOLDER unless it is there already. It takes about 1.5 GB.
"""

import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

from kya.commands.attempts import AttemptRecords, Run
from kya.commands.planning import Contract
from kya.commands.starters import starter_manifest, starter_policy, starter_profile
from kya.ledger import Ledger, digest, sign
from kya.ledger.times import HOUR, later, system_clock
from kya.projections.policy import Policy

KYA = Path(sys.executable).with_name("kya")
CHECKS = [f"check-{number}" for number in range(16)]


def one_run(contract, key, now):
    """A plan, a start, 16 receipts and an ending."""
    plan = sign(contract.plan("nightly", 1, [key.id], now, later(now, HOUR)), key)
    records = AttemptRecords(key, digest(plan), plan["payload"], "a-001", contract.manifests[0])
    ending = records.ending("completed", None, Run(dict.fromkeys(CHECKS, "pass")), now)
    return [plan, records.start(now), *ending]


def build(folder, agents, runs):
    with Ledger.create(folder) as ledger:
        key, profile = ledger.keys.load(), starter_profile("checks", "1", {c: c for c in CHECKS})
        policy = Policy(starter_policy(profile, "evaluation", [key.public]))
        manifests = [starter_manifest(f"agent-{n:03}", system_clock()) for n in range(agents)]
        contracts = [Contract([each], profile, digest("judge"), policy) for each in manifests]
        ledger.append(record for each in contracts for record in each.documents(key))
        for _ in range(runs):
            for first in range(0, agents, 50):
                now, batch = system_clock(), contracts[first : first + 50]
                ledger.append(record for each in batch for record in one_run(each, key, now))


def timed(url):
    began = time.perf_counter()
    with urlopen(url) as response:
        page = response.read().decode()
    return time.perf_counter() - began, page


def measure(folder):
    with Ledger(folder) as ledger:
        last = ledger.view().seal.seq
    print(f"{last + 1:,} events")
    command = [KYA, "ui", "--ledger", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, began = server.stdout.readline().split()[-1], time.perf_counter()
            while "Still searching" in timed(url)[1]:
                pass
            print(f"{time.perf_counter() - began:6.2f} s  from the start to a whole list of agents")
            for path in (
                "",
                "agent?id=agent-007",
                "events",
                f"events?before={last // 2}",
                "events?type=incident",
                "events?agent=agent-007",
                f"event?ref={last // 2}",
                f"?at={last - 10_000}",
                f"agent?id=agent-007&at={last // 2}",
            ):
                print(f"{min(timed(url + path)[0] for _ in range(3)):6.2f} s  /{path}", flush=True)
        finally:
            server.terminate()


def main(folder, agents=500, runs=106):
    if not Path(folder).exists():
        build(folder, int(agents), int(runs))
    measure(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
