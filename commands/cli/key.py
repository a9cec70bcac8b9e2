"""`kya key`."""

from pathlib import Path

import click

from ...ledger.authority import Authority
from ...ledger.canonical import Json
from ...ledger.envelopes import sign
from ...ledger.intake import Offered
from ...ledger.keyfiles import save_key
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from ...projections.results import place
from ...projections.text.layout import completeness, table
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, now_option, reads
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
    view = invocation.ledger().view()
    authority = view.authority
    local = {half.id: name for name, half in invocation.keys.public_keys().items()}
    names = {**authority.writers, **local}
    ids = filter(None, [authority.ledger_key, authority.recovery_key, *names, *authority.retired])
    keys = [
        {"key": key_id, "name": names.get(key_id), "standing": _standing(authority, key_id)}
        for key_id in dict.fromkeys(ids)
    ]
    result = {**place(view), "keys": keys}
    rows = ((entry["key"], entry["name"] or "", entry["standing"]) for entry in keys)
    invocation.show(result, [*table(rows), *completeness(result)])


@key.command()
@click.argument("writer", metavar="KEY", type=KEY)
@option("--name", required=True, help="Say whose key it is.")
@now_option
@reads
def grant(invocation: Invocation, writer: str, name: str) -> None:
    """Let a key write to a served ledger.

    That does not make it trusted: only a policy does.

    \b
    kya key grant partner.pub --name "Partner lab"
    """
    key_id = invocation.key_id(writer)
    result = _commit(invocation.ledger(), None, GRANT, key_id, name=name)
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
    key_id = invocation.key_id(retiring)
    result = _commit(
        invocation.ledger(), None, RETIREMENT, key_id, compromisedSince=compromised_since
    )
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
        signer = _ledger_key(invocation.ledger())
    next_id = next_recovery_key and invocation.key_id(next_recovery_key)
    ledger = invocation.open(sealing_key=lambda: new_key)
    result = _commit(ledger, signer, HANDOVER, new_key.id, recoveryKeyId=next_id)
    invocation.show(result, [f"The key {new_key.id} now seals.", f"head  {result['head']}"])


def _ledger_key(ledger: Ledger) -> SigningKey:
    ledger.require_writable()
    return ledger.sealing_key(ledger.view().authority.ledger_key)


def _commit(
    ledger: Ledger, signer: SigningKey | None, schema: str, key_id: str, **members: object
) -> Json:
    payload = ledger.view().authority.key_record(schema, key_id, **members)
    appended = ledger.append([Offered(sign(payload, signer or _ledger_key(ledger)), "this key")])
    return {"head": appended.head, "seq": appended.seqs[0], "key": key_id}


def _standing(authority: Authority, key_id: str) -> str:
    if retirement := authority.retired.get(key_id):
        since = retirement.compromised_since
        compromised = "" if since is None else f", compromised since event {since}"
        return f"retired at event {retirement.seq}{compromised}"
    roles = {authority.ledger_key: "seals the ledger", authority.recovery_key: "recovery key"}
    return roles.get(key_id) or ("granted writer" if key_id in authority.writers else "local")
