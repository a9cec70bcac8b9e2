"""`kya key`."""

from pathlib import Path

import click

from ...ledger.format.keys import SigningKey
from ...ledger.machine.keyfiles import save_key
from ...projections.render.text.keys import key_lines
from ...projections.render.text.layout import completeness, table
from ..operations import keys
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, now_option, reads
from .key_names import listed_key_id
from .values import KEY


@click.group(cls=Group)
@ledger_option
def key() -> None:
    """Make, list, grant, retire and hand over keys."""


@key.command()
@click.argument("name", required=False)
@option("--out", help="A new file, in place of the ledger's folder.")
@reads
def new(invocation: Invocation, name: str | None, out: Path | None) -> None:
    """Make an Ed25519 key, with a .pub half for sharing.

    The private half is added to the .gitignore beside it.

    \b
    kya key new reviewer
    kya key new --out reviewer.key
    """
    if name and not out:
        invocation.ledger().require_writable()
        made, out = invocation.keys.create(name), invocation.keys.path(name)
    elif out and not name:
        save_key(made := SigningKey.generate(), out)
    else:
        raise click.UsageError("Give either a NAME or --out.")
    result = {"key": made.id, "private": str(out), "public": str(out.with_suffix(".pub"))}
    invocation.show(result, table(result.items()))


@key.command()
@click.argument("name", metavar="KEY", type=KEY)
@reads
def public(invocation: Invocation, name: str) -> None:
    """Print the public half of a private key, as PEM.

    \b
    kya key public ~/.ssh/id_ed25519 > me.pub
    """
    half = invocation.load_key(name, "KEY").public
    invocation.show({"key": half.id, "publicKey": half.pem}, half.pem.splitlines())


@key.command("list")
@reads
def list_(invocation: Invocation) -> None:
    """List the keys that the ledger and its folder know.

    \b
    kya key list
    """
    result = keys.list_keys(invocation.ledger(), invocation.keys).json
    invocation.show(result, [*key_lines(result["keys"]), *completeness(result)])


@key.command()
@click.argument("writer", metavar="KEY", type=KEY)
@option("--name", required=True, help="Say whose key it is.")
@now_option
@reads
def grant(invocation: Invocation, writer: str, name: str) -> None:
    """Let a key write to a served ledger.

    Its bad news then stops the gate until a policy trusts or revokes it. A key in the ledger's
    folder is granted when it first writes there.

    \b
    kya key grant partner.pub --name "Partner lab"
    """
    key_id = invocation.key_id(writer)
    result = keys.grant_key(invocation.ledger(), key_id, name).json
    invocation.show(result, [f"Granted {key_id}.", f"head  {result['head']}"])


@key.command()
@click.argument("retiring", metavar="KEY", type=KEY)
@option(
    "--compromised-since",
    type=click.IntRange(0),
    metavar="SEQ",
    help="Doubt its passes and resolutions from the event of this number on.",
)
@now_option
@reads
def retire(invocation: Invocation, retiring: str, compromised_since: int | None) -> None:
    """Refuse a key from now on, for good.

    \b
    kya key retire assessor --compromised-since 120
    """
    key_id = listed_key_id(invocation, retiring)
    result = keys.retire_key(invocation.ledger(), key_id, compromised_since).json
    invocation.show(result, [f"Retired {key_id}.", f"head  {result['head']}"])


@key.command()
@click.argument("successor", metavar="NEW_KEY", type=KEY)
@option("--recovery-key", help="Give its private half, which then signs.")
@option("--next-recovery-key", type=KEY, help="With --recovery-key: its successor.")
@now_option
@reads
def handover(
    invocation: Invocation, successor: str, recovery_key: str | None, next_recovery_key: str | None
) -> None:
    """Let a new key seal the ledger.

    Pins keep working.

    \b
    kya key new ledger-2 && kya key handover ledger-2
    """
    new_key = invocation.load_key(successor, "NEW_KEY")
    if recovery_key:
        signer = invocation.load_key(recovery_key, "--recovery-key")
    else:
        signer = keys.ledger_key(invocation.ledger())
    next_id = next_recovery_key and invocation.key_id(next_recovery_key)
    ledger = invocation.open(sealing_key=lambda: new_key)
    result = keys.hand_over(ledger, signer, new_key.id, next_id).json
    invocation.show(result, [f"The key {new_key.id} now seals.", f"head  {result['head']}"])
