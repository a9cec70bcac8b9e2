"""`kya campaign plan`."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

from ...ledger.format.canonical import Json
from ...ledger.records.kya import MANIFEST_SHAPE, PROFILE_SHAPE
from ...projections.render.text.layout import table
from ..operations.campaigns.measures import Measure, by_harness, by_suite
from ..operations.campaigns.planning import as_deadline
from ..support.arguments import as_document
from .flags import option
from .importing import log_options
from .invocation import Invocation, writes
from .values import DURATION, FILE, KEY

# Each way to say what is measured, and the flags that belong to it.
_WAYS = {
    "--like": (
        "like",
        "task",
        "pass_rate",
        "scorers",
        "pass_score",
        "provider",
        "columns",
        "item_checks",
    ),
    "--evaluator or --evaluator-file": ("evaluator", "harness", "checks"),
    "--suite": ("suite", "holdout"),
}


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
        manifests = [
            measure.manifest_of(
                flags["agent"], flags["agent_version"], flags["model"], invocation.clock()
            )
        ]
    else:
        manifests = [as_document(path, MANIFEST_SHAPE, "manifest") for path in flags["manifests"]]
    result = measure.plan(
        ledger,
        manifests,
        attempts=flags["attempts"],
        policy=flags["policy"],
        name=flags["name"],
        deadline=deadline,
        assessors=list(map(invocation.public_key, flags["assessors"])),
        reuse_manifests=bool(flags["agent"]),
        key=key,
    ).json
    invocation.show(result, _text(result, measure, invocation))


def _measure(invocation: Invocation, flags: Mapping[str, Any]) -> Measure:
    ways = [way for way, names in _WAYS.items() if any(flags[name] for name in names)]
    if len(ways) > 1:
        raise click.UsageError(f"The flags of {ways[0]} do not go with those of {ways[1]}.")
    profile = flags["profile"] and as_document(flags["profile"], PROFILE_SHAPE, "profile")
    if ways == ["--like"]:
        return _like_a_log(flags, profile, invocation.clock())
    if ways == ["--evaluator or --evaluator-file"] or profile:
        return _of_another_harness(flags, profile)
    return by_suite(invocation.ledger(), flags["suite"], flags["holdout"])


def _like_a_log(flags: Mapping[str, Any], profile: Json | None, now: str) -> Measure:
    from ..operations.imports.choices import ImportChoices, as_terms
    from ..operations.imports.like_a_log import like_a_log

    if not flags["like"]:
        raise click.UsageError("The options of a log need --like LOG.")
    choices = ImportChoices(
        agent=flags["agent"],
        version=flags["agent_version"],
        profile=profile,
        item_checks=flags["item_checks"],
        terms=as_terms(flags["pass_rate"], flags["scorers"], flags["pass_score"]),
        task=flags["task"],
    )
    return like_a_log(
        flags["like"],
        choices,
        now,
        provider=flags["provider"],
        model=flags["model"],
        columns=flags["columns"],
    )


def _of_another_harness(flags: Mapping[str, Any], profile: Json | None) -> Measure:
    if bool(flags["evaluator"]) == bool(flags["harness"]):
        raise click.UsageError("Name the harness with either --evaluator-file or --evaluator.")
    if bool(profile) == bool(flags["checks"]):
        raise click.UsageError("Name its checks with either --check or --profile.")
    return by_harness(flags["evaluator"] or flags["harness"], profile, flags["checks"])


def _deadline(given: str, now: str) -> str:
    is_time = "-" in given[1:]
    return as_deadline(given if is_time else DURATION.convert(given, None, None), now)


def _text(result: Json, measure: Measure, invocation: Invocation) -> Iterator[str]:
    yield f"Planned {len(result['attempts'])} attempt(s), due {result['deadline']}."
    rows = [("campaign", result["campaign"])]
    for subject in result["subjects"]:
        rows += [("subject", subject["files"]["manifest"]), ("policy", subject["files"]["policy"])]
    yield from table([*rows, ("head", result["head"])])
    for key_id in result["untrustedAssessors"]:
        yield f"Note: the policy does not trust the assessor {key_id}; see `kya policy trust`."
    step, adapter = ("run", " --adapter ...") if measure.suite else ("start", "")
    yield f"Next: {invocation.suggest('campaign', step, result['campaign'])}{adapter}"
