"""`kya record`."""

from typing import Any

import click

from ..recording.proxy import Proxy
from . import progress
from .flags import option
from .invocation import Invocation, key_option, ledger_option, pass_invocation
from .options import subject_option
from .trace_options import trace_options
from .values import FileOrText


@click.command(context_settings={"allow_interspersed_args": False})
@subject_option
@trace_options("boundary_observed")
@option("--fail-closed", is_flag=True, help="Pass a call on only once it is on disk.")
@click.argument(
    "command", type=FileOrText("program"), metavar="-- PROGRAM ARG...", nargs=-1, required=True
)
@key_option
@ledger_option
@pass_invocation
def record(invocation: Invocation, /, command: tuple[str, ...], **flags: Any) -> None:
    """Run an MCP stdio server behind a recording proxy.

    Put this where the client's settings name the server. Bytes pass unchanged, and
    it exits as the server does.

    \b
    kya record --subject analyst@1.2 -- python server.py
    """
    given = {name: value for name, value in flags.items() if value is not None}
    proxy = Proxy(invocation.ledger(), **given, surface="mcp-stdio", key=invocation.key())
    progress.end()
    raise click.exceptions.Exit(proxy.run_server(command))
