"""`kya ui`."""

import os
from contextlib import suppress
from pathlib import Path

import click

from ...ledger.stores.sqlite import DATABASE
from ..ui.dashboard import Dashboard
from ..ui.server import DashboardServer
from .flags import option
from .invocation import Invocation, ledger_option, now_option, pass_invocation
from .options import pin_option
from .output import say, warn


@click.command()
@option(
    "--policy",
    "policies",
    multiple=True,
    help="Give one for each profile. Without any, nothing shows as reliable.",
)
@pin_option
@option("--port", default=4173)
@now_option
@ledger_option
@pass_invocation
def ui(invocation: Invocation, policies: tuple[Path, ...], pin: Path | None, port: int) -> None:
    """Browse a ledger in a read-only dashboard, on this machine only.

    Without a ledger, it shows five synthetic reference cases.

    \b
    kya ui --policy policy.json --pin my.pin
    """
    is_meant = invocation.ledger_flag or os.environ.get("KYA_LEDGER") or policies or pin
    ledger = invocation.ledger() if is_meant or (invocation.location / DATABASE).exists() else None
    with DashboardServer(Dashboard(ledger, policies, pin, invocation.now), port) as server:
        say([f"Open {server.url}"])
        absence = "" if ledger else "There is no ledger here, so it shows the reference cases. "
        warn(f"{absence}Press Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
