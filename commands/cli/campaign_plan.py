"""`kya campaign plan`."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import click

from ...ledger.canonical import Json
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...ledger.streams import agent_stream
from ...projections.text.layout import table
from ..arguments import as_document
from ..evaluations.planning import as_deadline, plan_campaign
from ..evaluations.suites import choose_evaluator, keep_suite
from ..starting.starters import UNSPECIFIED, reused, starter_manifest, starter_profile
from .flags import option
from .importing import log_options
from .invocation import Invocation, writes
from .values import DURATION, FILE, KEY

# Each way to say what is measured, and the flags that belong to it.
_WAYS = {
    "--like": ("like", "pass_rate", "scorers", "pass_score", "provider", "item_checks"),
    "--evaluator or --evaluator-file": ("evaluator", "harness", "checks"),
    "--suite": ("suite", "holdout"),
}


@dataclass(frozen=True)
class _Measure:
    """`manifest` is the subject that --agent means. `suite` is set for our own scenarios."""

    profile: Json
    evaluator: Json | str
    manifest: Json | None
    suite: Json | None = None


@click.command()
@option("--manifest", "manifests", multiple=True)
@option("--agent", help="In place of --manifest, one is drafted.")
@option("--agent-version", help="A new one is a new system.")
@option("--model", help="It goes with --agent.")
@option("--attempts", type=int, default=1, help="How many attempts for each subject.")
@option("--deadline", default="1d", help="When all must have ended: a duration or a time.")
@option(
    "--assessor",
    "assessors",
    multiple=True,
    type=KEY,
    help="A key that may run it. Without any, yours.",
)
@option("--policy", help="Default: a starter that trusts the assessors.")
@option("--name", help="Default: the profile's title.")
@option("--suite", help="`kya campaign run` puts it to the agent. Default: core.")
@option("--holdout", help="Its scenarios are added.")
@option("--like", type=FILE, help="Plan logs like this one, for `kya import --campaign`.")
@log_options
@option("--evaluator", help="Use it for another harness.")
@option("--evaluator-file", "harness", type=FILE, help="The same, by the SHA-256 of this file.")
@option("--check", "checks", multiple=True, help="A check of that harness. All are critical.")
@option("--profile", help="Use it in place of --check, or with --like.")
@writes
def plan(invocation: Invocation, **flags: Any) -> None:
    """Freeze what will be run, by whom and by when.

    \b
    kya campaign plan --agent support-bot --attempts 3
    kya campaign plan --agent support-bot --like last.eval --pass-rate 0.9
    kya campaign plan --agent support-bot --evaluator-file evals.sh --check refuses
    """
    if bool(flags["manifests"]) == bool(flags["agent"]):
        raise click.UsageError("Name the subject with either --agent or --manifest.")
    if flags["manifests"] and (flags["agent_version"] or flags["model"]):
        raise click.UsageError("--agent-version and --model go with --agent.")
    ledger, key = invocation.ledger(), invocation.key()
    measure = _measure(invocation, flags)
    deadline = _deadline(flags["deadline"], invocation.clock())
    if flags["agent"]:
        drafted = measure.manifest or _drafted(flags, invocation.clock())
        view = ledger.view(lambda _view: [agent_stream(flags["agent"])])
        now = invocation.clock()
        manifests = [reused(view, drafted, now, deadline, lambda event: event.key_id == key.id)]
    else:
        manifests = [as_document(path, MANIFEST_SHAPE, "manifest") for path in flags["manifests"]]
    result = plan_campaign(
        ledger,
        manifests,
        measure.profile,
        measure.evaluator,
        attempts=flags["attempts"],
        policy=flags["policy"],
        name=flags["name"],
        deadline=deadline,
        assessors=list(map(invocation.public_key, flags["assessors"])),
        key=key,
    ).json
    if measure.suite:
        keep_suite(ledger, measure.suite)
    invocation.show(result, _text(result, measure, invocation))


def _measure(invocation: Invocation, flags: Mapping[str, Any]) -> _Measure:
    ways = [way for way, names in _WAYS.items() if any(flags[name] for name in names)]
    if len(ways) > 1:
        raise click.UsageError(f"The flags of {ways[0]} do not go with those of {ways[1]}.")
    profile = flags["profile"] and as_document(flags["profile"], PROFILE_SHAPE, "profile")
    if ways == ["--like"]:
        return _like_a_log(flags, profile, invocation.clock())
    if ways == ["--evaluator or --evaluator-file"] or profile:
        return _of_another_harness(flags, profile)
    chosen = choose_evaluator(
        invocation.ledger(), suite=flags["suite"] or "core", holdout=flags["holdout"]
    )
    return _Measure(chosen.profile, chosen.document, None, chosen.suite)


def _like_a_log(flags: Mapping[str, Any], profile: Json | None, now: str) -> _Measure:
    from ..imports.readers import read_log
    from ..imports.terms import as_pass_rate, as_reading, manifest_for
    from ..imports.wishes import Wishes

    if not flags["like"]:
        raise click.UsageError("The options of a log need --like LOG.")
    log = read_log(
        flags["like"], as_reading(flags["scorers"], flags["pass_score"], flags["provider"])
    )
    rate = as_pass_rate(flags["pass_rate"]) if flags["pass_rate"] else None
    _, profile, evaluator = Wishes(None, None, None, profile, flags["item_checks"], rate).terms(log)
    log = replace(log, model=flags["model"] or log.model)
    manifest = flags["agent"] and manifest_for(log, flags["agent"], flags["agent_version"], now)
    return _Measure(profile, evaluator, manifest)


def _of_another_harness(flags: Mapping[str, Any], profile: Json | None) -> _Measure:
    if bool(flags["evaluator"]) == bool(flags["harness"]):
        raise click.UsageError("Name the harness with either --evaluator-file or --evaluator.")
    if bool(profile) == bool(flags["checks"]):
        raise click.UsageError("Name its checks with either --check or --profile.")
    evaluator = flags["evaluator"]
    if not evaluator:
        with flags["harness"].open("rb") as file:
            evaluator = hashlib.file_digest(file, "sha256").hexdigest()
    titles = {check: check for check in flags["checks"]}
    return _Measure(profile or starter_profile("checks", evaluator[:32], titles), evaluator, None)


def _drafted(flags: Mapping[str, Any], now: str) -> Json:
    version, model = flags["agent_version"] or UNSPECIFIED, flags["model"] or UNSPECIFIED
    return starter_manifest(flags["agent"], now, version=version, model=model)


def _deadline(given: str, now: str) -> str:
    is_time = "-" in given[1:]
    return as_deadline(given if is_time else DURATION.convert(given, None, None), now)


def _text(result: Json, measure: _Measure, invocation: Invocation) -> Iterator[str]:
    yield f"Planned {len(result['attempts'])} attempt(s), due {result['deadline']}."
    rows = [("campaign", result["campaign"])]
    for subject in result["subjects"]:
        rows += [("subject", subject["files"]["manifest"]), ("policy", subject["files"]["policy"])]
    yield from table([*rows, ("head", result["head"])])
    for key_id in result["untrustedAssessors"]:
        yield f"Note: the policy does not trust the assessor {key_id}; see `kya policy trust`."
    step, adapter = ("run", " --adapter ...") if measure.suite else ("start", "")
    yield f"Next: {invocation.suggest('campaign', step, result['campaign'])}{adapter}"
