"""Checkpoints, receipts and forks, and the witnesses who were asked to cosign."""

from collections.abc import Iterator
from typing import TypedDict

from ....ledger.format.canonical import Json
from ....ledger.log.forks import ForkProof
from .layout import table
from .witnesses import witness_rows


class FollowedLog(TypedDict):
    origin: str
    keys: list[str]
    audits: str | None
    size: int


class WitnessState(TypedDict):
    key: str
    logs: list[FollowedLog]
    forkProofs: list[str]


def verified_text(result: Json, met: bool) -> Iterator[str]:
    yield "Verified." if met else "Signed by the log, but not by the policy's witnesses."
    rows = [("log", result["origin"]), ("tree", "{size} events, root {root}".format_map(result))]
    if event := result.get("event"):
        rows.append(("event", "{seq}: {type}, at {at}".format_map(event["header"])))
        rows.append(("record", event["header"]["record"]))
    elif "index" in result:
        rows.append(("entry", str(result["index"])))
    yield from table([*rows, *(witness_rows(result["witnesses"]) if "witnesses" in result else ())])
    if "index" in result:
        yield "A receipt proves presence, and not that its event is the latest or the only one."
    if "witnesses" not in result:
        yield "Cosignatures not checked: give --policy."


def fork_text(proof: ForkProof) -> str:
    return (
        f"{proof.origin} forked: its keys signed two heads, at events {proof.earlier.last} "
        f"and {proof.later.last}, that no one history holds."
    )


def gathered_text(result: Json) -> Iterator[str]:
    tally = result["witnesses"]
    yield f"The policy's demand for witnesses is {'met' if tally['met'] else 'not met'}."
    failures = [
        ("CONFLICT" if failure["conflict"] else "failed", "{name}: {reason}".format_map(failure))
        for failure in result["failures"]
    ]
    yield from table([*witness_rows(tally), *failures, ("head", result["head"])])


def witness_state_text(state: WitnessState) -> list[str]:
    rows = [("key", state["key"])]
    for log in state["logs"]:
        how = f"audits {log['audits']}" if log["audits"] else "checks only that it grows"
        rows.append(("follows", f"{log['origin']}: {how}; {log['size']} event(s) cosigned"))
    return table([*rows, *(("FORK", path) for path in state["forkProofs"])])
