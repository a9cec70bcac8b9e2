"""The manifest, profile and evaluator that a log is held to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from fractions import Fraction

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.records.campaign import PASS_RATE_EVALUATOR
from ...projections.campaigns.items import population_digest
from ..starting.starters import UNSPECIFIED, starter_manifest, starter_profile
from .logs import EvalLog, Reading, Scored, one_line


def _as_number(given: str | float | Fraction, flag: str) -> Fraction:
    """Take 0.6, 60% or 3/5 exactly: as a float, 0.6 of 5 items would not be 3."""
    text = str(given).strip()
    try:
        if len(text) > 40 or ("e" in text.lower() and isinstance(given, str)):
            raise ValueError(text)
        return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise RefusedError(
            f"{flag}: expected a number like 0.6, 60% or 3/5, got {text!r:.60}"
        ) from None


def as_reading(
    scorers: Sequence[str], pass_score: str | float | Fraction | None, provider: str | None
) -> Reading:
    least = None if pass_score is None else _as_number(pass_score, "--pass-score")
    return Reading(scorers, least, provider)


def as_pass_rate(given: str | float | Fraction) -> Fraction:
    rate = _as_number(given, "--pass-rate")
    if not 0 < rate <= 1:
        raise RefusedError(f"--pass-rate is above 0 and at most 1, such as 0.6; got {given}")
    return rate.limit_denominator(10**12)


def evaluator_for(log: EvalLog, pass_rate: Fraction) -> Json:
    """Everything that decides an outcome is in here, so changing any of it is visible."""
    checks = [
        {
            "id": name,
            "rule": scored.rule,
            "planned": len(scored.items),
            "itemsDigest": population_digest(scored.items),
        }
        for name, scored in sorted(log.checks.items())
    ]
    return {
        "schema": PASS_RATE_EVALUATOR,
        "format": log.format,
        "task": log.task,
        "taskDigest": log.task_digest,
        "passRate": str(pass_rate),
        "checks": checks,
    }


def profile_for(evaluator: Json) -> Json:
    """The profile names the evaluator, so a policy cannot be met at an easier rate."""
    share = "all" if evaluator["passRate"] == "1" else evaluator["passRate"]
    titles = {
        check["id"]: one_line(f"For {share} of {check['planned']} items, {check['rule']}", 250)
        for check in evaluator["checks"]
    }
    return starter_profile(evaluator["task"], digest(evaluator)[:32], titles)


def manifest_for(log: EvalLog, agent: str, version: str | None, issued_at: str) -> Json:
    return starter_manifest(
        agent,
        issued_at,
        version=version or UNSPECIFIED,
        model=log.model,
        harness=log.format,
        harness_version=log.harness_version,
        config=log.config,
    )


def mapped(log: EvalLog, profile: Json, patterns: Mapping[str, str]) -> EvalLog:
    """Regroup the items under a profile's checks. None is dropped: that could hide a failure."""
    known = [check["id"] for check in profile["checks"]]
    if unknown := sorted(set(patterns.values()) - set(known)):
        raise RefusedError(f"--map: the profile has no check {unknown[0]}")
    if len(log.checks) > 1:
        raise RefusedError("items can be mapped to a profile for one --scorer at a time")
    [scored] = log.checks.values()
    groups: dict[str, list[Json]] = {}
    for item in scored.items:
        name = item["id"]
        matched = (check for pattern, check in patterns.items() if _matches(name, pattern))
        own = [log.labels.get(name), name]
        check = next((entry for entry in own if entry in known), None) or next(matched, None)
        if not check:
            raise RefusedError(
                f"the item {name} belongs to no check of the profile; give it a check_id, "
                "or add --map 'PATTERN=CHECK'"
            )
        groups.setdefault(check, []).append(item)
    return replace(log, checks={name: Scored(scored.rule, groups[name]) for name in sorted(groups)})


def _matches(name: str, pattern: str) -> bool:
    """Test names are full of brackets, so only * and ? are special."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))
