"""`kya ui`."""

import os
from contextlib import closing, suppress
from pathlib import Path

import click

from ...ledger.stores.sqlite import DATABASE
from ..ui.dashboard import Dashboard
from ..ui.reopening import Reopener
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
    help="An agent must meet all that apply to it. Without any, nothing shows as reliable.",
)
@pin_option
@option("--port", default=4173)
@now_option
@ledger_option
@pass_invocation
def ui(invocation: Invocation, policies: tuple[Path, ...], pin: Path | None, port: int) -> None:
    """Browse a ledger in a read-only dashboard.

    It listens on this machine only.
    Without a ledger, it shows five synthetic reference cases. Pages show what incidents
    say only under the address that this prints, with its token.

    \b
    kya ui --policy kya.toml --pin my.pin
    """
    is_meant = invocation.ledger_flag or os.environ.get("KYA_LEDGER") or policies or pin
    source = None
    if is_meant or (invocation.location / DATABASE).exists():
        source = Reopener(invocation.address, invocation.ledger)
        click.get_current_context().with_resource(closing(source))
    with DashboardServer(Dashboard(source, policies, pin, invocation.now), port) as server:
        say([f"Open {server.url}?token={server.dashboard.token}"])
        absence = "" if source else "There is no ledger here, so it shows the reference cases. "
        warn(f"{absence}Press Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
