"""`kya checkpoint`."""

from collections.abc import Iterator
from pathlib import Path

import click

from ...ledger.canonical import MAX_BYTES, Json
from ...ledger.errors import RefusedError, VerificationError
from ...ledger.files import read_json, write_json, writing
from ...ledger.ledger import Ledger
from ...ledger.times import system_clock
from ...ledger.transparency.checkpoints import Checkpoint
from ...ledger.transparency.forks import ForkProof
from ...ledger.transparency.notes import NoteKey
from ...ledger.transparency.trees import HeadTree
from ...projections.results import place
from ...projections.text.layout import head_row, table
from ...projections.text.witnesses import witness_rows
from ..arguments import as_policy
from ..lookup import find_event
from ..transparency import checkpoints, forks
from ..transparency.fetching import fetch_published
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
    signed, tree = _chosen(invocation.ledger(), head, policy)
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
    ledger = invocation.ledger()
    found = find_event(ledger, ledger.view(head=head), event)
    signed, tree = _chosen(ledger, head, policy)
    _emit(invocation, tree, "receipt", checkpoints.receipt_for(found, signed, tree).encode(), out)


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
    invocation.show(result, _verified_text(result, met), yes=met)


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
    ledger, address = invocation.ledger(), usable(other)
    view = ledger.view()
    if address.kind == "path" and Path(other).is_file() and not forks.holds_events(Path(other)):
        proof = forks.fork_against_file(ledger, view, Path(other))
    else:
        with Ledger(address.full, home=invocation.location) as copy:
            proof = forks.fork_between(ledger, view, copy)
    result = {**place(view), "forked": bool(proof), "out": str(out) if proof else None}
    if not proof:
        invocation.show(result, ["No fork: the two heads fit one history."])
        return
    write_json(out, proof.to_json())
    check = command_line("checkpoint", "verify-fork", out, "--ledger-id", result["ledger"])
    invocation.show(result, [_fork_text(proof), f"Anyone can check it, offline: {check}"])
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
    document = read_json(file, 8 * MAX_BYTES)
    try:
        proof = ForkProof.from_json(document, str(file))
        proof.verify(ledger_id=ledger_id, keys=log_keys)
    except VerificationError as error:  # a false proof is no fault of any ledger
        invocation.show(
            {"forked": False, "reason": str(error)}, [f"Proves no fork: {error}."], yes=False
        )
    else:
        seqs = [proof.earlier.last, proof.later.last]
        result = {"forked": True, "ledger": proof.ledger_id, "origin": proof.origin}
        invocation.show({**result, "seqs": seqs}, [_fork_text(proof)])


def _chosen(ledger: Ledger, head: str | None, policy: Path | None) -> tuple[Checkpoint, HeadTree]:
    if policy:
        return checkpoints.witnessed_checkpoint(ledger, as_policy(policy), head)
    return checkpoints.signed_checkpoint(ledger, ledger.view(head=head))


def _emit(invocation: Invocation, tree: HeadTree, kind: str, text: str, out: Path | None) -> None:
    lines = text.split("\n")[:-1]
    if out:
        with writing(out) as file:
            file.write(text.encode())
        lines = [f"Wrote the {kind} to {out}, at head {tree.seal.digest} (event {tree.seal.seq})."]
    invocation.show({"head": tree.seal.digest, "headSeq": tree.seal.seq, kind: text}, lines)


def _verified_text(result: Json, met: bool) -> Iterator[str]:
    yield "Verified." if met else "Signed by the log, but not by the policy's witnesses."
    rows = [("log", result["origin"]), ("tree", "{size} events, root {root}".format_map(result))]
    if event := result.get("event"):
        rows.append(("event", "{seq}: {type}, at {at}".format_map(event["header"])))
        rows.append(("record", event["header"]["record"]))
    elif "index" in result:
        rows.append(("entry", str(result["index"])))
    yield from table([*rows, *(witness_rows(result["witnesses"]) if "witnesses" in result else ())])
    if "index" in result:
        yield "A receipt proves presence, and not that its event is the latest or the only one."
    if "witnesses" not in result:
        yield "Cosignatures not checked: give --policy."


def _fork_text(proof: ForkProof) -> str:
    return (
        f"{proof.origin} forked: its keys signed two heads, at events {proof.earlier.last} "
        f"and {proof.later.last}, that no one history holds."
    )
