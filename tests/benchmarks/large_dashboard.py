"""Time the dashboard's pages on a ledger of a million events.

python -m tests.benchmarks.large_dashboard FOLDER [AGENTS [RUNS]]

The ledger is built in FOLDER unless it is there already. It takes about 1.5 GB.
Each page shows the best of three loads: the time waited, and the processor time.
"""

import sys
import time
from pathlib import Path

from kya.commands.operations.campaigns.attempts import AttemptRecords, Run
from kya.commands.operations.campaigns.planning import Contract
from kya.commands.support.starters import starter_manifest, starter_policy, starter_profile
from kya.ledger import Ledger, digest, sign
from kya.ledger.format.times import HOUR, later, system_clock
from kya.projections.evidence.policy import Policy
from tests.commands.ui.support import showing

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


def timed(work, *arguments):
    began, spent = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - began, time.process_time() - spent


def find_agents(site):
    while "Still searching" in site.get("/?name=nobody").text:
        pass


def measure(folder):
    with Ledger(folder) as ledger, showing(ledger) as site:
        last, line = ledger.view().seal.seq, "{:6.2f} s {:6.2f} s  {}"
        print(f"{last + 1:,} events")
        print(line.format(*timed(find_agents, site), "finding the agents, once"))
        for path in (
            "/",
            "/agent?id=agent-007",
            dict(site.get("/agent?id=agent-007").links)["nightly"],
            "/events",
            f"/events?before={last // 2}",
            "/events?type=incident",
            "/events?agent=agent-007",
            f"/event?ref={last // 2}",
            f"/?at={last // 2}",
            f"/agent?id=agent-007&at={last // 2}",
        ):
            print(line.format(*min(timed(site.get, path) for _ in range(3)), path), flush=True)
        for path in ("/events?type=incident&search=1", "/?all=1"):
            print(line.format(*timed(site.get, path), f"{path}, once"), flush=True)


def main(folder, agents=500, runs=106):
    if not Path(folder).exists():
        build(folder, int(agents), int(runs))
    measure(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
