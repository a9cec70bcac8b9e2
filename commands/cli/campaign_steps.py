"""`kya campaign start`, `finish`, `error`, `abandon` and `retry`: the hooks for any harness."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from ...ledger.records.kya import OUTCOMES, SOURCES
from ..operations.campaigns.attempts import Run
from ..operations.campaigns.campaigns import CampaignWriter, NothingToStartError, Step
from ..support.committing import kept_original
from .flags import option
from .invocation import Invocation, writes
from .options import pairs, reason_option, together
from .output import warn
from .values import DIGEST, FILE

_attempt = together(click.argument("campaign", type=DIGEST), click.argument("attempt"))
_observed = together(
    option(
        "--result",
        "results",
        multiple=True,
        metavar="CHECK=OUTCOME",
        callback=pairs,
        help=f"One of {', '.join(OUTCOMES)}. A check left out is an error.",
    ),
    option(
        "--original",
        "originals",
        multiple=True,
        type=FILE,
        help="An original, such as a log, to keep beside the ledger.",
    ),
    option("--source", type=click.Choice(SOURCES), default="runtime"),
)


@click.command()
@click.argument("campaign", type=DIGEST)
@click.argument("attempt", required=False)
@writes
def start(invocation: Invocation, campaign: str, attempt: str | None) -> None:
    """Claim an attempt before running it, and print its id.

    Without ATTEMPT it takes the next unclaimed one, and exits 2 if none is left.

    \b
    attempt=$(kya campaign start CAMPAIGN)
    """
    try:
        step = _writer(invocation, campaign).start(attempt)
    except NothingToStartError as none_left:
        warn(f"kya: {none_left}")
        head = invocation.ledger().view().head
        invocation.show({"head": head, "campaign": campaign, "attempt": None}, [], yes=False)
    else:
        invocation.show(step.json, [step.attempt])


@click.command()
@_attempt
@_observed
@writes
def finish(
    invocation: Invocation,
    campaign: str,
    attempt: str,
    results: Mapping[str, str],
    originals: tuple[Path, ...],
    source: str,
) -> None:
    """End an attempt that ran to its end, pass or fail.

    \b
    kya campaign finish CAMPAIGN a-001 --result refuses=pass --original run.log
    """
    if not results:
        raise click.UsageError("Give a --result for each check, or use `kya campaign error`.")
    with _run(invocation, results, originals, source) as run:
        step = _writer(invocation, campaign).finish(attempt, run)
    _show(invocation, step)


@click.command()
@_attempt
@reason_option
@_observed
@writes
def error(
    invocation: Invocation,
    campaign: str,
    attempt: str,
    reason: str,
    results: Mapping[str, str],
    originals: tuple[Path, ...],
    source: str,
) -> None:
    """End an attempt that broke off.

    \b
    kya campaign error CAMPAIGN a-001 --reason "the sandbox did not start"
    """
    with _run(invocation, results, originals, source) as run:
        step = _writer(invocation, campaign).error(attempt, reason, run)
    _show(invocation, step)


@click.command()
@_attempt
@reason_option
@writes
def abandon(invocation: Invocation, campaign: str, attempt: str, reason: str) -> None:
    """Give up on an attempt, which still counts.

    \b
    kya campaign abandon CAMPAIGN a-002 --reason "out of budget"
    """
    _show(invocation, _writer(invocation, campaign).abandon(attempt, reason))


@click.command()
@_attempt
@writes
def retry(invocation: Invocation, campaign: str, attempt: str) -> None:
    """Plan another attempt after one that broke off.

    \b
    kya campaign retry CAMPAIGN a-001
    """
    _show(invocation, _writer(invocation, campaign).retry(attempt))


def _writer(invocation: Invocation, campaign: str) -> CampaignWriter:
    return CampaignWriter(invocation.ledger(), campaign, key=invocation.key())


@contextmanager
def _run(
    invocation: Invocation, results: Mapping[str, str], files: tuple[Path, ...], source: str
) -> Iterator[Run]:
    outcomes = {check: outcome.lower() for check, outcome in results.items()}
    with ExitStack() as kept:
        contents = [kept.enter_context(path.open("rb")) for path in files]
        originals = [kept.enter_context(kept_original(invocation.ledger(), c)) for c in contents]
        yield Run(outcomes, source=source, originals=originals)


def _show(invocation: Invocation, step: Step) -> None:
    lines = [f"Attempt {step.attempt} is {step.json['state']}.", f"head  {step.head}"]
    invocation.show(step.json, lines)
