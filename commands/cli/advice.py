"""What a verdict's reader may want to know next, which is no part of the verdict."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.ledger import Ledger
from ...ledger.streams import agent_stream
from ...projections.text.layout import indented
from ..arguments import as_subject

_PIN = "Next: `kya pin --head HEAD --out gate.pin` on this ledger, then add --pin gate.pin"
_AGAIN = "ask again without --assessment"
_WAIVE = "`kya policy waive {policy} EVENT --reason TEXT`"
_RESOLVE = (
    "another key runs `kya incident resolve`; "
    "it counts after `kya policy trust {policy} KEY --role independent`"
)
WAYS_OUT = {
    "incident-open": _RESOLVE,
    "related-incident": _RESOLVE,
    "subject-changed": "have this manifest measured; "
    "if it was, under other checks, `kya policy set {policy} --profile FILE` accepts those",
    "assessment-expired": "have the agent measured again",
    "assessment-aged": "have the agent measured again",
    "policy-changed": _AGAIN,
    "newer-evidence": _AGAIN,
    "clock-regression": "check the clock, and --now",
    "attempts-unaccounted": f"the assessor ends them (see `kya campaign list`), or {_WAIVE}",
    "unplanned-run": f"have it run after `kya campaign plan`, or {_WAIVE}",
    "evidence-corrected": f"have the agent measured again, or {_WAIVE}",
    "record-conflict": f"it ages out, or {_WAIVE}",
    "drift": f"see `kya detect`; it ages out, or {_WAIVE}",
    "runtime-unverified": "`kya detect` says what the recordings lack",
    "unwitnessed": "the operator runs `kya witness gather`",
    "head-stale": "get a newer head (the operator runs `kya seal`), "
    "or `kya policy set {policy} --max-head-age DURATION`",
}


def ways_out(verdict: Json, policy: Path) -> list[str]:
    """Say what would clear each trigger, or that only a pin is missing."""
    fired = [trigger["id"] for trigger in verdict["triggers"] if trigger["id"] in WAYS_OUT]
    file = shlex.quote(str(policy))
    ways = [f"{name}: {WAYS_OUT[name].format(policy=file)}" for name in fired]
    if ways:
        return ["", "Ways out:", *indented(ways)]
    holds = verdict["assessment"]["decision"] == "qualified" and not verdict["triggers"]
    return [_PIN] if holds and not verdict["reliable"] else []


def passed_over(ledger: Ledger, given: str, result: Json) -> Iterator[str]:
    """A name skips manifests with no run that the policy takes, which may be the newest build."""
    about = as_subject(given)
    if not about.agent:
        return
    stream = agent_stream(about.agent)
    manifests = about.candidates(ledger.view(lambda _view: [stream], head=result["head"]))
    newest = [*manifests][-1]
    if newest != result["subject"]:
        used, later = (
            manifests[each].claimed["agent"]["version"] for each in (result["subject"], newest)
        )
        yield (
            f"Note: this is about version {used}. The newest manifest, {newest[:12]} of version "
            f"{later}, has no run by this policy's keys under its profile."
        )
