"""`kya serve`."""

import gc
import os
import re
from contextlib import closing
from datetime import timedelta

import click

from ...ledger.format.errors import RefusedError
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.machine.posix import require_posix
from ...projections.evidence.results import place
from ..server.settings import Settings
from ..support.extras import require_extra
from ..support.loopback import is_loopback
from .flags import option
from .invocation import Invocation, reads
from .values import DURATION

_USUAL = Settings()


@click.command()
@option("--port", default=8750)
@option("--host", default="127.0.0.1")
@option("--public", is_flag=True, help="Let anyone read, without a token.")
@option("--read-only", is_flag=True, help="Take no appends, as on a replica or a mirror.")
@option(
    "--heartbeat",
    type=DURATION,
    default="1h",
    help="Seal whenever the head is this old. 0s never does.",
)
@option(
    "--max-body",
    type=click.IntRange(1, 1024),
    default=_USUAL.max_body >> 20,
    metavar="MIB",
    help="The largest request.",
)
@option(
    "--rate",
    type=click.IntRange(1, 10**9),
    default=int(_USUAL.rate),
    metavar="N",
    help="New records a second for each key.",
)
@reads
def serve(
    invocation: Invocation,
    port: int,
    host: str,
    public: bool,
    read_only: bool,
    heartbeat: timedelta,
    max_body: int,
    rate: int,
) -> None:
    """Serve the ledger over HTTP, to readers and granted keys.

    With KYA_TOKEN set, every request needs that token. Beyond loopback, either that or
    --public is required. Put a proxy with TLS in front.

    \b
    kya serve --port 8750
    kya serve --ledger postgresql://kya@db/evidence --host 0.0.0.0 --public
    """
    require_posix("`kya serve`")
    require_extra("server", "fastapi", "uvicorn", "prometheus_client")
    from ..server.allocator import return_freed_memory
    from ..server.app import create_app
    from ..server.connections import listen, serve_until_stopped, url_of

    return_freed_memory()
    token = _token(host, public)
    settings = Settings(token, public, read_only, max_body << 20, rate, heartbeat.total_seconds())
    ledger = invocation.ledger()
    app, view = create_app(ledger, settings), ledger.view()
    if not read_only:
        _require_sealing(ledger, view)
    with closing(listen(host, port)) as listener:
        url = url_of(host, listener)
        lines = [f"Serving {ledger.name} at {url}{', read-only' * read_only}."]
        if not read_only and not view.authority.writers:
            grant = invocation.suggest("key", "grant", "KEY", "--name", "NAME")
            lines.append(f"No key may write yet. Grant one: {grant}")
        invocation.show({**place(view), "url": url}, lines)
        gc.freeze()  # or each full collection would walk all that the libraries have loaded
        serve_until_stopped(app, listener)


def _token(host: str, public: bool) -> str | None:
    token = os.environ.get("KYA_TOKEN", "").strip() or None
    if token and public:
        raise click.UsageError("KYA_TOKEN is set, and --public would let anyone read; choose one.")
    if token and not re.fullmatch("[!-~]{16,}", token):
        raise RefusedError("KYA_TOKEN needs 16 or more ASCII characters: `openssl rand -hex 32`")
    if not (token or public or is_loopback(host)):
        raise RefusedError(
            f"listening on {host!r} lets other hosts read; set KYA_TOKEN, or give --public"
        )
    return token


def _require_sealing(ledger: Ledger, view: View) -> None:
    """Ask for a passphrase now, and not in the middle of someone's append."""
    try:
        ledger.sealing_key(view.authority.ledger_key)
    except RefusedError as error:
        raise RefusedError(f"{error}, or serve with --read-only") from None
