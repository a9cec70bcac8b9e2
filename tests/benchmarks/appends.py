"""Acknowledged durable appends through `kya serve`, against V: bare verification on one core.

python -m tests.benchmarks.appends [--store sqlite|postgres] [--runs N] [--events N]

32 clients, each with a key, a subject and a connection of its own, send runs of 18 receipts that
were signed beforehand, and wait for each answer. Clients, server and database share the machine.
Afterwards the ledger is audited, and must hold each acknowledged record where it was said to be.
"""

import argparse
import asyncio
import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from kya.ledger import Ledger, canon
from kya.ledger.envelopes import signing_input
from kya.ledger.times import system_clock
from tests import postgres
from tests.ledger.support import keep_key, key, receipt
from tests.serving import grant, kya_serve

CLIENTS, RUN = 32, 18
TARGETS = {"sqlite": 0.6, "postgres": 0.4}


def bare_verification():
    """Return signatures a second of processor time, so that a busy machine cannot lower V."""
    message, private = signing_input(receipt(0)["payload"]), key("assessor").private
    signature, public = private.sign(message), private.public_key()
    began = time.process_time()
    for _ in range(5000):
        public.verify(signature, message)
    return 5000 / (time.process_time() - began)


def signed_runs(client, count):
    name = f"client-{client}"
    return [
        [canon(receipt(f"{run}-{n}", name, name, runId=f"run-{run}")) for n in range(RUN)]
        for run in range(count)
    ]


async def client(url, runs, answers):
    """A bare HTTP/1.1 client, which leaves the cores to the server."""
    place = urlsplit(url)
    reader, writer = await asyncio.open_connection(place.hostname, place.port)
    for records in runs:
        body, began = b'{"records":[%b]}' % b",".join(records), time.perf_counter()
        writer.write(
            b"POST /v1/records HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        )
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
        assert head.startswith(b"HTTP/1.1 200"), answer
        answers.append((records, answer, time.perf_counter() - began))
    writer.close()


async def load(url, work):
    answers, began = [], time.perf_counter()
    await asyncio.gather(*(client(url, runs, answers) for runs in work))
    return answers, time.perf_counter() - began


def confirm(ledger, answers, start):
    """Return the audit's events a second."""
    began = time.perf_counter()
    view = ledger.audit().view
    speed = (view.seal.seq + 1) / (time.perf_counter() - began)
    held = {seq: event.record for seq, event in enumerate(ledger.stored_events(view, start), start)}
    for records, answer, _ in answers:
        assert [held[seq] for seq in json.loads(answer)["seqs"]] == records
    return speed


def size_of(store, location):
    if store == "sqlite":
        return sum(path.stat().st_size for path in location.glob("ledger.db*"))
    return postgres.sql(location, "SELECT pg_database_size(current_database())")[0][0]


def measure(store, work, events):
    with ExitStack() as stack:
        location = home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if store == "postgres":
            location = stack.enter_context(postgres.running()).new_database()
        keep_key(home, "ledger")
        with Ledger.create(location, home=home, clock=system_clock) as ledger:
            grant(ledger, *(f"client-{number}" for number in range(CLIENTS)))
            ledger.append(receipt(number, number // 180) for number in range(events))
            start = ledger.view().seal.seq
        v = bare_verification()
        with kya_serve(location, home, "--rate", "1000000") as (_, url):
            asyncio.run(load(url, [runs[:1] for runs in work]))  # the server loads its modules
            answers, seconds = asyncio.run(load(url, [runs[1:] for runs in work]))
        v = max(v, bare_verification())
        with Ledger(location, home=home) as ledger:
            audit, total = confirm(ledger, answers, start), ledger.view().seal.seq + 1
        speed, waits = len(answers) * RUN / seconds, sorted(wait for _, _, wait in answers)
        commits = len({json.loads(answer)["head"] for _, answer, _ in answers})
        print(
            f"{store}: {speed:,.0f} records/s = {speed / v:.2f} V (target {TARGETS[store]} V; "
            f"V = {v:,.0f}/s)\n"
            f"  {len(answers):,} appends in {commits:,} commits; answered in "
            f"{statistics.median(waits) * 1000:.0f} ms (median), "
            f"{waits[len(waits) * 99 // 100] * 1000:.0f} ms (99%)\n"
            f"  {total:,} events, {size_of(store, location) / total:,.0f} bytes each; "
            f"audit {audit:,.0f} events/s; load average {os.getloadavg()[0]:.1f}"
        )
        return speed / v >= TARGETS[store]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", choices=TARGETS, help="default: both")
    parser.add_argument("--runs", type=int, default=100, help="runs that each client sends")
    parser.add_argument("--events", type=int, default=0, help="receipts in the ledger beforehand")
    flags = parser.parse_args()
    work = [signed_runs(number, flags.runs + 1) for number in range(CLIENTS)]
    met = [measure(store, work, flags.events) for store in TARGETS if flags.store in (None, store)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
