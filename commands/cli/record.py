"""`kya record`."""

from contextlib import closing
from typing import Any

import click
from click.core import ParameterSource

from ...ledger.machine.posix import require_posix
from ..operations.runtime.proxy import Proxy
from ..support.extras import require_extra
from . import progress
from .flags import option
from .invocation import Invocation, key_option, ledger_option, pass_invocation
from .options import subject_option
from .output import say
from .trace_options import trace_options
from .values import FileOrText

_OTLP_PORT = 4318


@click.command(context_settings={"allow_interspersed_args": False})
@subject_option
@option("--url", help="A Streamable HTTP MCP server, to stand in front of.")
@option("--otlp", is_flag=True, help="Take the agent's own traces, as producer_reported.")
@option("--port", help=f"It is on 127.0.0.1. With --otlp, {_OTLP_PORT} unless given.")
@option("--service", metavar="NAME", help="OTLP: the service to take.")
@trace_options("boundary_observed")
@option("--fail-closed", is_flag=True, help="Pass a call on only once it is in the ledger.")
@click.argument("command", type=FileOrText("program"), metavar="[-- PROGRAM ARG...]", nargs=-1)
@key_option
@ledger_option
@pass_invocation
def record(
    invocation: Invocation,
    /,
    command: tuple[str, ...],
    url: str | None,
    otlp: bool,
    port: int | None,
    **flags: Any,
) -> None:
    """Record an agent's tool calls, from MCP or its traces.

    Put this where the client's settings name a stdio server: bytes pass unchanged, and
    it exits as the server does. With --url or --otlp it listens until it is interrupted.

    \b
    kya record --subject analyst@1.2 -- python server.py
    kya record --subject analyst@1.2 --url http://127.0.0.1:8000/mcp --port 8001
    kya record --subject analyst@1.2 --otlp
    """
    require_posix("`kya record`")
    given = {name: value for name, value in flags.items() if value is not None}
    if bool(command) + (url is not None) + otlp != 1:
        raise click.UsageError("Give one of -- PROGRAM, --url and --otlp.")
    if "service" in given and not otlp:
        raise click.UsageError("--service goes with --otlp.")
    if otlp:
        _take_traces(invocation, _OTLP_PORT if port is None else port, given)
    elif (url is None) != (port is None):
        raise click.UsageError("--url needs --port, and a stdio server takes none.")
    elif url is not None and port is not None:
        _proxy_http(invocation, url, port, given)
    else:
        proxy = Proxy(invocation.ledger(), **given, surface="mcp-stdio", key=invocation.key())
        progress.end()
        raise click.exceptions.Exit(proxy.run_server(command))


def _proxy_http(invocation: Invocation, url: str, port: int, given: dict[str, Any]) -> None:
    require_extra("record", "aiohttp", "brotli", "fastapi", "uvicorn")
    from ..operations.runtime.http_recording import HttpRecording
    from ..server.connections import listen
    from ..server.recording.listening import HOST
    from ..server.recording.mcp_proxy import McpHttpProxy, upstream_at

    upstream, ledger = upstream_at(url), invocation.ledger()
    recording = HttpRecording(ledger, **given, surface="mcp-http", key=invocation.key())
    # The port comes first, so that one that is taken leaves no run.
    with closing(listen(HOST, port)) as listener, recording:
        McpHttpProxy(recording, upstream).serve(
            listener, lambda at: _announce(recording.run, f"Give the MCP client {at}")
        )


def _take_traces(invocation: Invocation, port: int, given: dict[str, Any]) -> None:
    require_extra("record", "brotli", "fastapi", "uvicorn", "opentelemetry", "opentelemetry.proto")
    from ..operations.runtime.otlp_recording import OtlpRecording
    from ..server.connections import listen
    from ..server.recording.listening import HOST
    from ..server.recording.otlp_endpoint import OtlpEndpoint

    if click.get_current_context().get_parameter_source("source_class") is ParameterSource.DEFAULT:
        del given["source_class"]
    recording = OtlpRecording(invocation.ledger(), **given, key=invocation.key())
    with closing(listen(HOST, port)) as listener, recording:
        OtlpEndpoint(recording).serve(
            listener,
            lambda at: _announce(
                recording.run, f"Give the agent OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={at}"
            ),
        )


def _announce(run: str, next_step: str) -> None:
    progress.end()
    say([f"Recording {run}, until Ctrl-C closes it. {next_step}"])
