"""A verdict's text, with what its reader can do next, spelt for their own files."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ...projections.render.text.layout import indented
from ...projections.render.text.requirements import remedy, requirement_label
from ...projections.render.text.verdicts import build_of, verdict_text
from ...projections.verdict.answer import meets_requirements
from ...projections.verdict.forms import VerdictJson
from ...projections.verdict.triggers import WAYS_OUT
from .invocation import Invocation

_PIN = "Next: `kya pin --head HEAD --out gate.pin` on this ledger, then add --pin gate.pin"


def advised(invocation: Invocation, verdict: VerdictJson, policy: Path) -> list[str]:
    lines = verdict_text(verdict)
    if ways := [f"{name}: {way}" for name, way in ways_out(invocation, verdict, policy)]:
        return [*lines, "", "Next:" if verdict["reliable"] else "Ways out:", *indented(ways)]
    return [*lines, _PIN] if meets_requirements(verdict) and not verdict["reliable"] else lines


def ways_out(
    invocation: Invocation, verdict: VerdictJson, policy: Path
) -> Iterator[tuple[str, str]]:
    build, file = build_of(verdict), shlex.quote(str(policy))
    accept = invocation.suggest("policy", "accept", policy, "--subject", build)
    for each in verdict.get("requirements", ()):
        if way := remedy(each, file, accept):
            yield requirement_label(each), way
    is_absent = any(each["status"] == "absent" for each in verdict.get("requirements", ()))
    if is_absent and verdict["setAside"]["runs"]:
        signers = invocation.suggest("key", "list")
        trust = invocation.suggest("policy", "trust", policy, "KEY", "--role", "self")
        yield "set aside", f"if a new key ran it, find it with `{signers}`, vet it, then `{trust}`"
    for trigger in verdict["triggers"]:
        yield trigger["id"], WAYS_OUT[trigger["id"]].format(policy=file, build=shlex.quote(build))
