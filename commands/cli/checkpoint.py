"""`kya checkpoint`."""

from pathlib import Path

import click

from ...ledger.format.errors import RefusedError
from ...ledger.format.times import system_clock
from ...ledger.log.checkpoint_trees import HeadTree
from ...ledger.machine.files import writing
from ...ledger.proofs.notes import NoteKey
from ...projections.evidence.results import place
from ...projections.render.text.checkpoints import fork_text, verified_text
from ...projections.render.text.layout import head_row, table
from ..operations.transparency import checkpoints, forks
from ..operations.transparency.fetching import fetch_published
from ..support.arguments import as_policy
from . import progress
from .flags import option
from .groups import Group
from .invocation import (
    Invocation,
    json_option,
    ledger_option,
    now_option,
    pass_invocation,
    reads,
    usable,
)
from .note_keys import log_keys_option
from .options import head_option, together
from .output import NOT_VERIFIED, command_line
from .values import FILE, WHERE

_offline = together(json_option, pass_invocation)
_which = together(
    head_option,
    option("--policy", help="Take the last head that its witnesses cosigned."),
    option("--out", help="A new file, in place of stdout."),
)


@click.group(cls=Group)
@ledger_option
def checkpoint() -> None:
    """Make and check C2SP checkpoints, receipts and fork proofs."""


@checkpoint.command()
@head_option
@reads
def key(invocation: Invocation, head: str | None) -> None:
    """Print the ledger's verifier key, for witnesses and readers.

    \b
    kya checkpoint key > log.vkey
    """
    view = invocation.ledger().view(head=head)
    text = str(checkpoints.verifier_key(view))
    invocation.show({**place(view), "key": text}, [text])


@checkpoint.command()
@_which
@reads
def show(invocation: Invocation, head: str | None, policy: Path | None, out: Path | None) -> None:
    """Print a head's checkpoint.

    It is signed with the ledger key. With --policy it comes from the ledger, with its
    cosignatures, and takes no private key.

    \b
    kya checkpoint show --policy policy.json --out today.checkpoint
    """
    signed, tree = checkpoints.chosen_checkpoint(invocation.ledger(), head, policy)
    _emit(invocation, tree, "checkpoint", signed.encode(), out)


@checkpoint.command()
@click.argument("event")
@_which
@reads
def receipt(
    invocation: Invocation, event: str, head: str | None, policy: Path | None, out: Path | None
) -> None:
    """Print a tlog-proof receipt: one event, provable offline.

    \b
    kya checkpoint receipt 14 --policy policy.json --out incident.tlog-proof
    """
    made, tree = checkpoints.event_receipt(invocation.ledger(), event, head, policy)
    _emit(invocation, tree, "receipt", made.encode(), out)


@checkpoint.command()
@click.argument("file", type=FILE)
@log_keys_option
@option("--policy", help="Its witnesses must have cosigned.")
@option("--entry", type=FILE, help="The entry's exact bytes, for another log's receipt.")
@now_option
@_offline
def verify(
    invocation: Invocation,
    file: Path,
    log_keys: tuple[NoteKey, ...],
    policy: Path | None,
    entry: Path | None,
) -> None:
    """Check a checkpoint or a receipt, offline.

    Exits 3 if a signature or the proof is false, and 2 if too few witnesses cosigned.

    \b
    kya checkpoint verify incident.tlog-proof --log-key log.vkey --policy policy.json
    """
    if not log_keys:
        raise click.UsageError("Missing option '--log-key'. `kya checkpoint key` prints it.")
    result = checkpoints.verify_signed(
        checkpoints.read_signed(file),
        log_keys,
        as_policy(policy) if policy else None,
        invocation.now or system_clock(),
        entry.read_bytes() if entry else None,
    )
    met = not policy or result["witnesses"]["met"]
    invocation.show(result, verified_text(result, met), yes=met)


@checkpoint.command()
@click.argument("site", type=WHERE)
@option("--out", required=True, help="The bundle's file.")
@log_keys_option
@_offline
def fetch(invocation: Invocation, site: str, out: Path, log_keys: tuple[NoteKey, ...]) -> None:
    """Audit what `kya publish` wrote, and keep it as a bundle.

    SITE is its URL or folder. Every command that reads takes the bundle as --ledger.

    \b
    kya checkpoint fetch https://example.org/ledger --log-key log.vkey --out evidence.jsonl
    """
    result = fetch_published(site, out, log_keys, progress.counter("records")).json
    lines = [
        "Audited {events} events, and wrote them to {out}.".format_map(result),
        *table([("ledger", result["ledger"]), head_row(result)]),
    ]
    if not log_keys:
        lines.append("Without --log-key, only a pin or a known head shows whose ledger this is.")
    invocation.show(result, lines)


@checkpoint.command()
@click.argument("other", type=WHERE)
@option("--out", required=True, help="The proof's file, if the heads conflict.")
@reads
def fork(invocation: Invocation, other: str, out: Path) -> None:
    """Compare the ledger with another head, and prove any fork.

    OTHER is a pin, a checkpoint, a receipt, or another copy of the ledger. Exits 0 if both
    fit one history, and 3 if they do not.

    \b
    kya checkpoint fork my.pin --out fork.json
    """
    compared = forks.compare_heads(invocation.ledger(), usable(other), out)
    result, proof = compared.json, compared.proof
    if not proof:
        invocation.show(result, ["No fork: the two heads fit one history."])
        return
    check = command_line("checkpoint", "verify-fork", out, "--ledger-id", result["ledger"])
    invocation.show(result, [fork_text(proof), f"Anyone can check it, offline: {check}"])
    raise click.exceptions.Exit(NOT_VERIFIED)


@checkpoint.command("verify-fork")
@click.argument("file", type=FILE)
@option("--ledger-id")
@log_keys_option
@_offline
def verify_fork(
    invocation: Invocation, file: Path, ledger_id: str | None, log_keys: tuple[NoteKey, ...]
) -> None:
    """Check a fork proof, offline.

    Exits 0 if it proves a fork, and 2 if it does not.

    \b
    kya checkpoint verify-fork fork.json --log-key log.vkey
    """
    if not ledger_id and not log_keys:
        raise RefusedError("say whose fork it should be, with --ledger-id or --log-key")
    checked = forks.verify_fork(file, ledger_id, log_keys)
    said = (
        fork_text(checked.proof) if checked.proof else f"Proves no fork: {checked.json['reason']}."
    )
    invocation.show(checked.json, [said], yes=bool(checked.proof))


def _emit(invocation: Invocation, tree: HeadTree, kind: str, text: str, out: Path | None) -> None:
    lines = text.split("\n")[:-1]
    if out:
        with writing(out) as file:
            file.write(text.encode())
        lines = [f"Wrote the {kind} to {out}, at head {tree.seal.digest} (event {tree.seal.seq})."]
    invocation.show({"head": tree.seal.digest, "headSeq": tree.seal.seq, kind: text}, lines)
