"""Each figure, from interleaved rounds. A ratio is taken within a round, and then the median."""

import sys
from statistics import median
from typing import NamedTuple

from kya.ledger import Ledger
from kya.ledger.format.times import system_clock
from tests.benchmarks.speed import workloads
from tests.benchmarks.speed.limit import limit_seconds
from tests.benchmarks.speed.timing import (
    IMPORTS_ONLY,
    KYA,
    bare_commits,
    bare_verification,
    process,
    rate,
)
from tests.ledger.support import NOW, new_ledger, receipt, remove_ledger

RECORDS, SMALL = 100_000, 10_000
SINGLE_APPENDS = 300
SHORT_ROUNDS = 15


class Figure(NamedTuple):
    measure: str
    value: float
    unit: str
    bound: str
    target: float
    detail: str

    @property
    def holds(self):
        return self.value >= self.target if self.bound == "at least" else self.value <= self.target


def bulk(scratch, rounds):
    """Append 100,000 records and audit them, then audit again with 1% more."""
    size = workloads.write_receipts(scratch / "bulk.jsonl", 0, RECORDS)
    folder, pin, seen, shares = scratch / "bulk", scratch / "bulk.pin", [], []
    for _ in range(rounds):
        remove_ledger(folder)
        pin.unlink(missing_ok=True)
        with new_ledger(folder) as ledger:
            ledger.pin(pin)
        speeds = [bare_verification()]
        append = process(KYA, "append", scratch / "bulk.jsonl", "--ledger", folder).seconds
        disk = sum(path.stat().st_size for path in folder.glob("ledger.db*"))
        speeds.append(bare_verification())
        limit = limit_seconds(folder)
        audit = process(KYA, "audit", "--pin", pin, "--ledger", folder).seconds
        speeds.append(bare_verification())
        with Ledger(folder) as ledger:
            ledger.append(workloads.receipts(RECORDS, RECORDS + RECORDS // 100))
        since = process(KYA, "audit", "--since", pin, "--ledger", folder).seconds
        v = median(speeds)
        shares.append((limit / audit, limit / append, limit))
        seen.append(
            (RECORDS / audit / v, RECORDS / append / v, audit / since, audit, append, since, v)
        )
    audit_v, append_v, gain, audit, append, since, v = map(median, zip(*seen, strict=True))
    yield Figure(
        "Full audit of 100,000 records",
        audit_v,
        "V",
        "at least",
        2,
        f"{audit:.1f} s; V is {v:,.0f} a second",
    )
    yield Figure(
        "Bulk append of 100,000 records", append_v, "V", "at least", 1.7, f"{append:.1f} s"
    )
    audit_share, append_share, limit = map(median, zip(*shares, strict=True))
    yield Figure(
        "Full audit of 100,000 records, to the limit",
        audit_share,
        "of the limit",
        "at least",
        0.65,
        f"{audit:.1f} against {limit:.1f} s",
    )
    yield Figure(
        "Bulk append of 100,000 records, to the limit",
        append_share,
        "of the limit",
        "at least",
        0.5,
        f"{append:.1f} against {limit:.1f} s",
    )
    yield Figure(
        "`kya audit --since`, 1% new, against a full audit",
        gain,
        "times as fast",
        "at least",
        8,
        f"{since:.2f} s",
    )
    yield Figure(
        "Disk, to record bytes",
        disk / size,
        "times",
        "at most",
        1.6,
        f"{disk / RECORDS:,.0f} bytes for a record of {size / RECORDS:.0f}",
    )


def single_append(scratch):
    with new_ledger(scratch / "single") as ledger:
        pairs = [
            (_appends(ledger.path, number), bare_commits(scratch / "bare.db", SINGLE_APPENDS))
            for number in range(SHORT_ROUNDS)
        ]
    ratio, ours, bare = _compared(pairs)
    detail = f"{ours:,.0f} against {bare:,.0f} a second"
    yield Figure(
        "Durable single append, to a bare SQLite commit", ratio, "times", "at least", 0.3, detail
    )


def currency(scratch):
    few, many = (_currency(scratch / f"{days}-days", days) for days in (10, 730))
    ratio, ours, bare = _race(few, [sys.executable, "-c", IMPORTS_ONLY])
    detail = f"{ours * 1000:.0f} against {bare * 1000:.0f} ms"
    yield Figure(
        "`kya currency` on 10 runs, to a Python that only imports",
        ratio,
        "times",
        "at most",
        2.5,
        detail,
    )
    ratio, ours, _ = _race(many, few)
    yield Figure(
        "`kya currency` on 730 daily runs, to 10",
        ratio,
        "times",
        "at most",
        3,
        f"{ours * 1000:.0f} ms",
    )


def growth(scratch, events):
    """The same subject, in a ledger of 10,000 events and in a large one."""
    folders, questions, peaks = [scratch / "large", scratch / "small"], [], {}
    for folder, size in zip(folders, (events, SMALL), strict=True):
        questions.append(_currency(folder, 10))
        workloads.write_receipts(filler := scratch / "filler.jsonl", 0, size)
        peaks.setdefault("append", process(KYA, "append", filler, "--ledger", folder, "--now", NOW))
        filler.unlink()
    versus = f"at {events:,} events, to {SMALL:,}"
    ratio, large, _ = _race(*questions)
    yield Figure(
        f"`kya currency` {versus}", ratio, "times", "at most", 1.25, f"{large * 1000:.0f} ms"
    )
    sizes = [
        _slice_bytes(folder, question) for folder, question in zip(folders, questions, strict=True)
    ]
    yield Figure(
        f"One subject's slice {versus}",
        sizes[0] / sizes[1],
        "times",
        "at most",
        1.5,
        f"{sizes[0]:,} bytes",
    )
    peaks["currency"] = process(*questions[0])
    rates = [[_appends(folder, number) for folder in folders] for number in range(SHORT_ROUNDS)]
    ratio, large, _ = _compared(rates)
    yield Figure(
        f"A single append {versus}", 1 / ratio, "times", "at most", 1.25, f"{1000 / large:.2f} ms"
    )
    bundle, there = scratch / "large.jsonl", ["--ledger", folders[0]]
    peaks["audit"] = process(KYA, "audit", *there)
    peaks["export"] = process(KYA, "export", "--out", bundle, *there)
    peaks["bundle audit"] = process(KYA, "audit", "--ledger", bundle)
    detail = "; ".join(
        f"{name} {cost.mebibytes:.0f} MiB in {cost.seconds:.1f} s" for name, cost in peaks.items()
    )
    peak = max(cost.mebibytes for cost in peaks.values())
    yield Figure(
        f"Peak memory of any process at {events:,} events", peak, "MiB", "at most", 100, detail
    )


def _currency(folder, days):
    return [KYA, "currency", *workloads.daily_runs(folder, days), "--ledger", folder]


def _slice_bytes(folder, question):
    subject, out = question[question.index("--subject") + 1], folder / "slice.jsonl"
    process(KYA, "export", "--subject", subject, "--out", out, "--ledger", folder)
    process(*question[:-1], out)
    return out.stat().st_size


def _appends(folder, number):
    """Return appends a second, each of one record and its seal, spread over 50 subjects."""
    records = [receipt(f"single-{number}-{n}", n % 50) for n in range(SINGLE_APPENDS + 1)]
    with Ledger(folder, clock=system_clock) as ledger:
        ledger.append([records.pop()])  # as with the bare commits, opening is not timed
        return rate(len(records), lambda: [ledger.append([record]) for record in records])


def _race(one, other):
    return _compared(
        [(process(*one).seconds, process(*other).seconds) for _ in range(SHORT_ROUNDS)]
    )


def _compared(pairs):
    return median(one / other for one, other in pairs), *map(median, zip(*pairs, strict=True))
