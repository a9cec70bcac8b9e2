"""The modes of `kya check`, and what it tells GitHub Actions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ...ledger.format.canonical import Json, digest
from ...ledger.format.errors import KyaError, VerificationError
from ...ledger.format.shapes import checked
from ...ledger.machine.files import read_json
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...profiles import core_profile
from ...projections.kya.file_gate import INPUTS_SHAPE, FileGate
from ...projections.kya.gate_outcome import SYSTEM_CLOCK, GateOutcome, Pins, showable
from ...projections.render.github import report as github
from ...projections.render.github.verdicts import outcome_of
from ..operations import verdicts
from ..operations.gates import ExpectedDigests, refuse_links
from ..operations.kya_files import kya_policy
from ..operations.scores import read_indented
from ..support.arguments import as_document, as_policy
from ..support.questions import read_assessment
from .advice import advised, ways_out
from .invocation import Invocation
from .kya_files import require_file_mode
from .modes import require_flags
from .output import (
    NOT_VERIFIED,
    REFUSED,
    answer_no_unless,
    append_for_runner,
    as_json,
    in_github,
    say,
    tell_runner,
)

_PINNING = ("expect_policy_digest", "expect_evaluator_digest", "require_pins")
_EITHER_FILE_MODE = (*_PINNING, "incidents", "fail_on", "allow_fixture")
_OF_A_QUESTION = ("evaluator", "profile", "head", "pin", "rules")
_OF_FILES = ("manifest", "evidence", "incidents", "assessment_inputs")

Flags = dict[str, Any]


def run_gate(invocation: Invocation, flags: Flags) -> None:
    try:
        if flags["subject"] or not any(flags[name] for name in _OF_FILES):
            outcome, lines = _over_a_ledger(invocation, flags)
        else:
            outcome = _over_files(invocation, flags)
            lines = _json_lines(outcome.summary)
    except (KyaError, click.UsageError) as error:
        code = NOT_VERIFIED if isinstance(error, VerificationError) else REFUSED
        _tell_github(invocation, github.report_failure(str(error), code))
        raise
    _tell_github(invocation, github.report_outcome(outcome))
    say(lines)
    answer_no_unless(outcome.passes)


def _over_a_ledger(invocation: Invocation, flags: Flags) -> tuple[GateOutcome, list[str]]:
    optional = [*_PINNING, *_OF_A_QUESTION, "assessment"]
    require_flags(flags, "A gate over a ledger", ["subject", "policy"], optional)
    policy = as_policy(flags["policy"])
    question = {name: flags[name] for name in _OF_A_QUESTION}
    pins, question["evaluator"] = _expected(flags).hold(policy, flags["evaluator"])
    if flags["assessment"]:
        question["assessment"] = showable(read_assessment(flags["assessment"]))
    verdict = verdicts.check(
        invocation.ledger(), flags["subject"], policy.document, **question, now=invocation.now
    )
    ways = list(ways_out(invocation, verdict.members, flags["policy"]))
    outcome = outcome_of(verdict, pins, "flag" if invocation.now else SYSTEM_CLOCK, ways)
    if invocation.as_json:
        return outcome, _json_lines(verdict.json)
    return outcome, advised(invocation, verdict.members, flags["policy"])


def _over_files(invocation: Invocation, flags: Flags) -> GateOutcome:
    if flags["assessment"]:
        own = ["expect_assessment_digest", "allow_unpinned_assessment"]
        _take(invocation, flags, ["assessment", "manifest", "policy"], own)
        pins = _expected(flags).pins("policy", "evaluator", "assessment")
        return _gate(invocation, flags, pins, None).currency_only(
            read_assessment(flags["assessment"]),
            as_document(flags["manifest"], MANIFEST_SHAPE, "manifest"),
            kya_policy(flags["policy"]),
            _incidents(flags),
        )
    inputs = _inputs(invocation, flags)
    gate = _gate(invocation, flags, _expected(flags).pins("policy", "evaluator"), inputs.get("now"))
    return gate.assess_and_currency(inputs, _incidents(flags))


def _inputs(invocation: Invocation, flags: Flags) -> Json:
    if path := flags["assessment_inputs"]:
        _take(invocation, flags, ["assessment_inputs"], ["allow_inputs_clock"])
        inputs: Json = checked(INPUTS_SHAPE, read_indented(path), str(path))
        return inputs
    _take(invocation, flags, ["manifest", "profile", "policy", "evidence", "evaluator"], [])
    return {
        "manifest": as_document(flags["manifest"], MANIFEST_SHAPE, "manifest"),
        "profile": as_document(flags["profile"], PROFILE_SHAPE, "profile"),
        "policy": kya_policy(flags["policy"]),
        "evidence": read_json(flags["evidence"]),
        "evaluatorDigest": flags["evaluator"],
    }


def _incidents(flags: Flags) -> Any:
    return read_json(flags["incidents"]) if flags["incidents"] else []


def _take(invocation: Invocation, flags: Flags, needed: Sequence[str], own: Sequence[str]) -> None:
    require_file_mode(invocation, flags, needed, [*_EITHER_FILE_MODE, *own])
    for value in flags.values():
        if isinstance(value, Path):
            refuse_links(value)


def _expected(flags: Flags) -> ExpectedDigests:
    given = {kind: flags[f"expect_{kind}_digest"] for kind in ("policy", "evaluator", "assessment")}
    return ExpectedDigests(given, flags["require_pins"])


def _gate(invocation: Invocation, flags: Flags, pins: Pins, inputs_now: str | None) -> FileGate:
    now, source = _expected(flags).time(invocation.now, inputs_now, flags["allow_inputs_clock"])
    return FileGate(
        pins=pins,
        fail_on=flags["fail_on"] or "unreliable",
        allow_fixture=flags["allow_fixture"],
        allow_unpinned_assessment=flags["allow_unpinned_assessment"],
        now=now,
        clock_source=source,
        core_profile=digest(core_profile()),
    )


def _json_lines(value: Json) -> list[str]:
    return as_json(value).split("\n")


def _tell_github(invocation: Invocation, report: github.StepReport) -> None:
    # The outputs go last: they must not say "reliable" for a step that then fails.
    append_for_runner("GITHUB_STEP_SUMMARY", [report.markdown])
    append_for_runner(
        "GITHUB_OUTPUT", (f"{name}={value}\n" for name, value in report.outputs.items())
    )
    if in_github():
        # With --json, stdout stays one JSON value; the runner reads stderr too.
        tell_runner(report.annotations, on_stderr=invocation.as_json)
