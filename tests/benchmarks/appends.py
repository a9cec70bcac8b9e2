"""Acknowledged durable appends through `kya serve`, against V: bare verification on one core.

python -m tests.benchmarks.appends [--store sqlite|postgres] [--runs N] [--events N]

32 clients, each with a key, a subject and a connection of its own, send runs of 18 receipts that
were signed beforehand, and wait for each answer. Clients, server and database share the machine.
Processor time is given too, since other work on the machine lowers only the wall-clock figure.
Afterwards the ledger is audited, and must hold each acknowledged record where it was said to be.
"""

import argparse
import asyncio
import json
import os
import statistics
import tempfile
import time
import timeit
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from kya.ledger import Ledger, canon
from kya.ledger.format.times import system_clock
from tests import postgres
from tests.benchmarks.speed.timing import bare_verification
from tests.ledger.support import keep_key, receipt, stream
from tests.serving import grant, kya_serve

CLIENTS, RUN = 32, 18
WARM_UP = 3  # runs that are not timed, while the server starts its worker processes
TARGETS = {"sqlite": 0.6, "postgres": 0.4}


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


def processor_seconds(server, cluster):
    """Return what each party has used so far."""

    def used(*processes):
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    serving = psutil.Process(server.pid)
    seconds = {"server": used(serving), "checkers": used(*serving.children())}
    if cluster:
        postmaster = psutil.Process(int((cluster.data / "postmaster.pid").read_text().split()[0]))
        seconds["database"] = 0
        for backend in postmaster.children():
            with suppress(psutil.NoSuchProcess):  # autovacuum comes and goes
                seconds["database"] += used(backend)
    return {**seconds, "clients": time.process_time()}


def checking_client(url, home, server, cluster):
    """Our own client asks for proofs. Return its wait for an append, and the hosts' work on it."""
    runs = [[receipt(f"{run}-{n}", "b", "client-0") for n in range(RUN)] for run in range(20)]
    with Ledger(url, home=home / "client") as remote:
        before, began = processor_seconds(server, cluster), time.perf_counter()
        for records in runs:
            remote.append(records)
        seconds, after = time.perf_counter() - began, processor_seconds(server, cluster)
    # Not the checkers, which leave once they are idle and take their counts with them.
    serving = sum(after[name] - before[name] for name in after.keys() & {"server", "database"})
    return seconds / len(runs), serving / len(runs)


def confirm(ledger, answers, start):
    """Return the audit's events a second."""
    began = time.perf_counter()
    view = ledger.audit().view
    speed = (view.seal.seq + 1) / (time.perf_counter() - began)
    held = {seq: event.record for seq, event in enumerate(ledger.stored_events(view, start), start)}
    for records, answer, _ in answers:
        assert [held[seq] for seq in json.loads(answer)["seqs"]] == records
    return speed


def read_times(ledger, old):
    """Return the seconds that each kind of read takes, at best of three."""
    view = ledger.view()
    since, subject = view.seal.seq - old.seal.seq, [stream("client-0")]
    held = ledger.view(lambda _: subject).lengths()[subject[0]]
    reads = {
        "the head": ledger.view,
        f"a stream of {held:,} events": lambda: ledger.view(lambda _: subject),
        f"a head {since:,} events back": lambda: ledger.view(head=old.head),
        "a scan for a digest": lambda: ledger.source.search(old.head, view.seal.seq),
    }
    return {name: min(timeit.repeat(read, number=1, repeat=3)) for name, read in reads.items()}


def size_of(store, location):
    if store == "sqlite":
        return sum(path.stat().st_size for path in location.glob("ledger.db*"))
    return postgres.sql(location, "SELECT pg_database_size(current_database())")[0][0]


def measure(store, work, events):
    with ExitStack() as stack:
        location = home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(postgres.running()) if store == "postgres" else None
        if cluster:
            location = cluster.new_database()
        keep_key(home, "ledger")
        with Ledger.create(location, home=home, clock=system_clock) as ledger:
            grant(ledger, *(f"client-{number}" for number in range(CLIENTS)))
            ledger.append(receipt(number, number // 180) for number in range(events))
            old = ledger.view()
        v = bare_verification()
        with kya_serve(location, home, "--rate", "1000000") as (server, url):
            asyncio.run(load(url, [runs[:WARM_UP] for runs in work]))
            before = processor_seconds(server, cluster)
            answers, seconds = asyncio.run(load(url, [runs[WARM_UP:] for runs in work]))
            after = processor_seconds(server, cluster)
            wait, work_done = checking_client(url, home, server, cluster)
        v = max(v, bare_verification())
        with Ledger(location, home=home) as ledger:
            audit, total = confirm(ledger, answers, old.seal.seq), ledger.view().seal.seq + 1
            reads = read_times(ledger, old)
        speed, waits = len(answers) * RUN / seconds, sorted(wait for _, _, wait in answers)
        commits = len({json.loads(answer)["head"] for _, answer, _ in answers})
        costs = {name: (after[name] - before[name]) / len(answers) / RUN for name in after}
        shares = ", ".join(f"{name} {cost * 1e6:.0f}" for name, cost in costs.items())
        reading = "; ".join(f"{name} {took * 1000:.0f} ms" for name, took in reads.items())
        print(
            f"{store}: {speed:,.0f} records/s = {speed / v:.2f} V (target {TARGETS[store]} V; "
            f"V = {v:,.0f}/s)\n"
            f"  {len(answers):,} appends in {commits:,} commits; answered in "
            f"{statistics.median(waits) * 1000:.0f} ms (median), "
            f"{waits[len(waits) * 99 // 100] * 1000:.0f} ms (99%)\n"
            f"  processor microseconds a record: {shares}; in all {sum(costs.values()) * v:.2f} "
            f"verifications, on {sum(costs.values()) * speed:.2f} of {os.cpu_count()} cores\n"
            f"  one client that checks inclusion: {wait * 1000:.0f} ms an append, with "
            f"{work_done * 1000:.0f} ms of processor time for serving it\n"
            f"  {total:,} events, {size_of(store, location) / total:,.0f} bytes each; "
            f"audit {audit:,.0f} events/s; load average {os.getloadavg()[0]:.1f}\n"
            f"  reading: {reading}",
            flush=True,
        )
        return speed / v >= TARGETS[store]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", choices=TARGETS, help="default: both")
    parser.add_argument("--runs", type=int, default=100, help="runs that each client sends")
    parser.add_argument("--events", type=int, default=0, help="receipts in the ledger beforehand")
    flags = parser.parse_args()
    work = [signed_runs(number, flags.runs + WARM_UP) for number in range(CLIENTS)]
    met = [measure(store, work, flags.events) for store in TARGETS if flags.store in (None, store)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
