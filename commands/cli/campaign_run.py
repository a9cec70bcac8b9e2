"""`kya campaign run`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any, cast

import click
from tqdm import tqdm

from ...ledger.machine.posix import require_posix
from ...projections.campaigns.summary_forms import CampaignRunJson, RanAttempt
from ...projections.render.text.runs import attempt_text, run_text
from ..operations.campaigns.runner import MAX_JOBS, Watcher, run_campaign
from . import progress
from .adapter_options import adapter_options
from .flags import option
from .invocation import Invocation, writes
from .output import INTERRUPTED, say
from .values import DIGEST


@click.command()
@click.argument("campaign", type=DIGEST)
@option(
    "--jobs", type=click.IntRange(1, MAX_JOBS), default=1, help="How many checks to run at a time."
)
@option("--limit", help="It counts attempts.")
@option("--subject", help="Needed if the plan has several.")
@option("--suite", help="Needed if the ledger's folder lacks the plan's.")
@option("--holdout", help="Give the file if the ledger's folder lacks it.")
@adapter_options
@writes
def run(invocation: Invocation, campaign: str, **flags: Any) -> None:
    """Run an agent through a plan's open attempts.

    Exits 0 if every attempt of the plan has run to its end, pass or fail. Ctrl-C ends the
    attempts in flight as errored; the same command then carries on with the rest.

    \b
    kya campaign run CAMPAIGN --adapter command -- ./agent --json
    kya campaign run CAMPAIGN --adapter python --function agent.py:respond --jobs 4
    kya campaign run CAMPAIGN --adapter chat --url URL --model NAME
    """
    require_posix("`kya campaign run`")
    ledger, key = invocation.ledger(), invocation.key()
    with _stop_on_signal() as stop, _watching(quiet=invocation.as_json) as watcher:
        result = run_campaign(ledger, campaign, **flags, key=key, stop=stop, watcher=watcher).json
    lines = run_text(cast(CampaignRunJson, result), invocation.suggest)
    invocation.show(result, lines, yes=result["allCompleted"] or stop.is_set())
    if stop.is_set():
        raise click.exceptions.Exit(INTERRUPTED)


@contextmanager
def _stop_on_signal() -> Iterator[Event]:
    """A signal only raises a flag, so it cannot land between a start and its bookkeeping."""
    stop = Event()
    # One that the caller ignores, as nohup does, stays ignored.
    stopping = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    heeded = [each for each in stopping if signal.getsignal(each) is not signal.SIG_IGN]
    earlier = {each: signal.signal(each, lambda *_: stop.set()) for each in heeded}
    try:
        yield stop
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


@contextmanager
def _watching(*, quiet: bool) -> Iterator[Watcher]:
    progress.end()  # this bar knows its total, and goes on between attempts
    with tqdm(unit=" checks", leave=False, disable=not sys.stderr.isatty()) as bar:

        def ended(attempt: RanAttempt) -> None:
            if not quiet:
                with bar.external_write_mode():
                    say(attempt_text(attempt))

        yield Watcher(bar.reset, bar.update, ended)
