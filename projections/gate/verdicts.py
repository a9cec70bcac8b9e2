"""The gate over a ledger: a verdict, as an outcome."""

from collections.abc import Iterator

from ...ledger.canonical import Json
from .outcome import Outcome, Pins, fixture_warnings

_RECORDS_NAMED = 3


def outcome_of(verdict: Json, pins: Pins, clock_source: str) -> Outcome:
    report = verdict["assessment"]
    return Outcome(
        report=report,
        reliable=verdict["reliable"],
        passes=verdict["reliable"],
        reason_codes=[] if verdict["completeness"] == "checked" else ["HISTORY_NOT_PINNED"],
        triggers=[{**entry, "detail": _with_records(entry)} for entry in verdict["triggers"]],
        now=verdict["at"],
        clock_source=clock_source,
        warnings=[*pins.warnings(), *fixture_warnings(report), *_let_pass(verdict)],
        summary={
            **{name: v for name, v in verdict.items() if name not in ("assessment", "currency")},
            **{name: report[name] for name in ("decision", "score", "reportDigest")},
        },
        head=verdict["head"],
    )


def _with_records(trigger: Json) -> str:
    named = ("event {seq}: {reason}".format_map(r) for r in trigger["records"][:_RECORDS_NAMED])
    return "; ".join([trigger["detail"].removesuffix("."), *named])


def _let_pass(verdict: Json) -> Iterator[tuple[str, str]]:
    for entry in verdict["waived"]:
        yield "Waived", "{trigger}, event {seq}: {reason}. Because: {waiver}".format_map(entry)
    for entry in verdict["tolerated"]:
        yield "Allowed by the policy", "event {seq}: {reason}".format_map(entry)
    if count := verdict["openAttempts"]:
        yield "Open attempts", f"{count} planned attempt(s) have not ended"
