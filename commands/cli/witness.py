"""`kya witness`."""

import re
from contextlib import closing
from pathlib import Path

import click

from ...ledger.machine.posix import require_posix
from ...ledger.proofs.notes import NoteKey
from ...projections.render.text.checkpoints import gathered_text, witness_state_text
from ..operations.transparency import gathering
from ..operations.transparency.witness_folder import WitnessFolder
from ..support.extras import require_extra
from .flags import option
from .groups import Group
from .invocation import Invocation, json_option, ledger_option, pass_invocation, usable, writes
from .note_keys import LOG_KEY
from .options import together
from .output import command_line
from .values import DIR, WHERE

_folder = click.argument("folder", metavar="DIR", type=DIR)
_no_ledger = together(json_option, pass_invocation)


@click.group(cls=Group)
@ledger_option
def witness() -> None:
    """Run a witness, or gather witnesses' cosignatures."""


@witness.command()
@_folder
@option("--name", required=True, help="It is public, such as example.org/witness.")
@_no_ledger
def init(invocation: Invocation, folder: Path, name: str) -> None:
    """Make a witness's key and memory, in a new folder.

    \b
    kya witness init w1 --name example.org/witness
    """
    made = WitnessFolder.create(folder, name)
    follow = command_line("witness", "follow", folder, "LOG_KEY")
    lines = [f"Made a witness in {folder}. Policies list it by this key:", str(made.key)]
    invocation.show(made.state(), [*lines, f"Next: {follow}"])


@witness.command()
@_folder
@_no_ledger
def key(invocation: Invocation, folder: Path) -> None:
    """Print the witness's verifier key, for policies.

    \b
    kya witness key w1 > w1.vkey
    """
    text = str(WitnessFolder(folder).key)
    invocation.show({"key": text}, [text])


@witness.command()
@_folder
@click.argument("log_keys", metavar="LOG_KEY...", type=LOG_KEY, nargs=-1, required=True)
@option(
    "--audit",
    type=WHERE,
    help="Also audit every event and seal, read from this ledger, published folder, or URL "
    "of a published checkpoint.",
)
@option("--token-env", metavar="NAME", help="The variable that holds that server's token.")
@_no_ledger
def follow(
    invocation: Invocation,
    folder: Path,
    log_keys: tuple[NoteKey, ...],
    audit: str | None,
    token_env: str | None,
) -> None:
    """Cosign for the log of this key, from `kya checkpoint key`.

    Run it again to replace the log's keys and options. What was cosigned is never forgotten.

    \b
    kya witness follow w1 log.vkey --audit https://ledger.example.org
    """
    if audit == "":
        raise click.UsageError("--audit is empty.")
    address = usable(audit) if audit else None
    if token_env and not (address and address.kind == "server" and not address.is_published):
        raise click.UsageError("--token-env goes with --audit and a server's URL.")
    if token_env and not re.fullmatch("[A-Z_][A-Z0-9_]*", token_env):
        raise click.UsageError("--token-env takes a variable's name, such as LEDGER_TOKEN.")
    if address and address.kind == "path":
        audit = str(Path(address.full).absolute())
    found = WitnessFolder(folder)
    found.follow(list(log_keys), audit, token_env)
    _show(invocation, found)


@witness.command()
@_folder
@_no_ledger
def show(invocation: Invocation, folder: Path) -> None:
    """List the logs that a witness follows, and its fork proofs.

    \b
    kya witness show w1
    """
    _show(invocation, WitnessFolder(folder))


@witness.command()
@_folder
@option("--port", default=8751)
@option("--host", default="127.0.0.1")
@_no_ledger
def serve(invocation: Invocation, folder: Path, port: int, host: str) -> None:
    """Answer C2SP tlog-witness requests over HTTP.

    A log's signature is the only authentication. Put a proxy with TLS in front.

    It serves POST /add-checkpoint, and GET /HASH/checkpoint, where HASH is the SHA-256 of the log's
    origin. After a restart, an auditing witness audits from the first event, and may answer 503
    until it is done.

    \b
    kya witness serve w1 --port 8751
    """
    require_posix("`kya witness serve`")
    require_extra("server", "fastapi", "uvicorn", "prometheus_client")
    from ..operations.transparency.witness import Witness
    from ..server.connections import listen, serve_until_stopped, url_of
    from ..server.witness import witness_app

    found = WitnessFolder(folder)
    with closing(Witness(found)) as serving, closing(listen(host, port)) as listener:
        url = url_of(host, listener)
        line = f"Witness {found.key.name} is at {url}, following {len(found.logs())} log(s)."
        invocation.show({"key": str(found.key), "url": url}, [line])
        serve_until_stopped(witness_app(serving), listener)


@witness.command()
@option("--policy", required=True, help="It lists the witnesses and their URLs.")
@option("--subject", multiple=True, help="Its later slices stay provable.")
@option("--campaign", multiple=True, help="Its later slices stay provable.")
@option("--timeout", default="30s")
@writes
def gather(
    invocation: Invocation,
    policy: Path,
    subject: tuple[str, ...],
    campaign: tuple[str, ...],
    timeout: float,
) -> None:
    """Ask witnesses to cosign the newest head, and record that.

    It takes the ledger key. Exits 2 if the policy's demand is not met, or if a witness says
    that it saw another history.

    \b
    kya witness gather --policy policy.json
    """
    result = gathering.gather(
        invocation.ledger(),
        policy,
        subjects=subject,
        campaigns=campaign,
        key=invocation.key(),
        seconds=timeout,
    )
    invocation.show(result.json, gathered_text(result.json), yes=result.vouched)


def _show(invocation: Invocation, found: WitnessFolder) -> None:
    state = found.state()
    invocation.show(state, witness_state_text(state))
