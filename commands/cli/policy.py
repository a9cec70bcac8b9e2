"""`kya policy`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import click

from ...ledger.format.canonical import digest
from ...ledger.format.keys import PublicKey
from ...ledger.format.shapes import HASH
from ...ledger.proofs.notes import NoteKey
from ...ledger.records.kya import PROFILE_SHAPE, ROLES, SOURCES
from ...ledger.records.runtime import RUNGS
from ...projections.answers.drafting.forms import DraftJson
from ...projections.answers.next_steps import can_be_gated
from ...projections.render.text.policies import accepted_line, policy_lines
from ...projections.render.text.policy_drafts import draft_lines
from ..operations.imports.choices import as_number, as_pass_rate
from ..operations.policies import editing
from ..operations.policies.changes import PolicyLimits, TaskChoice
from ..operations.policies.drafting import draft_policy
from ..support.arguments import as_document, as_policy
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, now_option, reads
from .key_names import listed_key_id, listed_public_key
from .note_keys import WITNESS_KEY
from .trace_options import class_option
from .values import DURATION, FILE, KEY

_file = click.argument("file", type=FILE)


@click.group(cls=Group)
@ledger_option
def policy() -> None:
    """Draft or edit your bar, and whom you trust."""


@policy.command()
@option("--agent", required=True)
@option("--agent-version", help="Default: the one that ran last.")
@option("--pass-rate", metavar="RATE", help="Share to pass. It is for evals. Default: 1.")
@option("--pass-score", metavar="NUMBER", help="The least score that passes.")
@option("--out", required=True, help="A new file.")
@option("--head")
@now_option
@reads
def draft(invocation: Invocation, agent: str, out: Path, **flags: Any) -> None:
    """Write a first policy from what a build ran.

    It requires each task at its present size, and trusts the granted keys that signed the runs.

    \b
    kya policy draft --agent support-bot --pass-rate 0.85 --out kya.toml
    """
    result = draft_policy(invocation.ledger(), agent, out=out, now=invocation.now, **flags).json
    at_head = ("--head", flags["head"]) if flags["head"] else ()
    pin = invocation.suggest("pin", *at_head, "--out", "gate.pin")
    gate = ("--subject", result["build"], "--policy", out)
    ask = (
        ("check", *gate, "--pin", "gate.pin")
        if can_be_gated(result["build"])
        else ("currency", *gate)
    )
    steps = [f"Next: {pin}", f"      {invocation.suggest(*ask)}"]
    invocation.show(result, [*draft_lines(cast(DraftJson, result), str(out)), "", *steps])


@policy.command()
@_file
@reads
def show(invocation: Invocation, file: Path) -> None:
    """Say what a policy demands, and whom it trusts.

    \b
    kya policy show kya.toml
    """
    _show(invocation, file)


@policy.command()
@_file
@option("--subject", required=True, help="The build whose newest runs to take them from.")
@option("--task", metavar="NAME", help="The task's name. Only it is changed.")
@now_option
@reads
def accept(invocation: Invocation, file: Path, subject: str, task: str | None) -> None:
    """Accept the changed questions of a build's newest runs.

    Use it when a verdict says that the questions, the items or the pass rate have changed.

    \b
    kya policy accept kya.toml --subject support-bot@4f2c1
    """
    changes = editing.accept_newest(invocation.ledger(), file, subject, task, invocation.now)
    found = as_policy(file)
    result = {"policyDigest": found.digest, "policy": found.document, "accepted": changes}
    invocation.show(result, map(accepted_line, changes))


@policy.command()
@_file
@click.argument("key", type=KEY)
@option(
    "--role",
    type=click.Choice(ROLES),
    required=True,
    help="What the key is to you. Only an independent one resolves incidents.",
)
@reads
def trust(invocation: Invocation, file: Path, key: str, role: str) -> None:
    """Trust a key, by its name, its id or its public file.

    \b
    kya policy trust kya.toml reviewer --role independent
    """
    editing.trust_key(file, listed_public_key(invocation, key), role, _name_of(key))
    _show(invocation, file)


@policy.command()
@_file
@click.argument("key", type=KEY)
@class_option("boundary_observed", "Its records count for no more.")
@option("--routing-enforced-by", metavar="TEXT", help="What stops the agent going round it.")
@option("--role", type=click.Choice(ROLES), help="What the key is to you.")
@reads
def observer(
    invocation: Invocation,
    file: Path,
    key: str,
    source_class: str,
    routing_enforced_by: str | None,
    role: str | None,
) -> None:
    """Take a key's recordings as more than the agent's own word.

    Without --role, a key that is not yet trusted becomes a capture-issuer.

    \b
    kya policy observer kya.toml proxy --routing-enforced-by "the sandbox has no network"
    """
    public = listed_public_key(invocation, key)
    editing.trust_observer(file, public, source_class, routing_enforced_by, _name_of(key), role)
    _show(invocation, file)


@policy.command()
@_file
@click.argument("key", type=KEY, required=False)
@option("--subject", help="It can then never qualify.")
@option("--receipt", metavar="EVENT", help="A receipt, by its event's number or a digest.")
@reads
def revoke(
    invocation: Invocation, file: Path, key: str | None, subject: str | None, receipt: str | None
) -> None:
    """Void a key, a subject or a receipt.

    For a key, that is all that it ever signed, its reports too.

    \b
    kya policy revoke kya.toml partner.pub
    kya policy revoke kya.toml --subject support-bot@4f2c1
    """
    if [key, subject, receipt].count(None) != 2:
        raise click.UsageError("Give one of KEY, --subject and --receipt.")
    if key is not None:
        editing.revoke_key(file, listed_key_id(invocation, key))
    elif subject is not None:
        editing.revoke_subject(invocation.ledger, file, subject)
    else:
        editing.revoke_receipt(invocation.ledger(), file, receipt or "")
    _show(invocation, file)


def _key_or_id(invocation: Invocation, given: str) -> PublicKey | str:
    return given.lower() if HASH.matches(given.lower()) else listed_public_key(invocation, given)


def _name_of(key: str) -> str | None:
    return None if HASH.matches(key.lower()) else Path(key).stem[:64]


@policy.command()
@_file
@click.argument("record", metavar="EVENT")
@option("--reason", required=True, help="Every verdict prints it.")
@reads
def waive(invocation: Invocation, file: Path, record: str, reason: str) -> None:
    """Accept one alarm, by the event that its trigger names.

    \b
    kya policy waive kya.toml 14 --reason "the sandbox was down"
    """
    editing.waive_record(invocation.ledger(), file, record, reason)
    _show(invocation, file)


@policy.command()
@_file
@click.argument("key", type=WITNESS_KEY, required=False)
@option("--url", help="`kya witness gather` asks there.")
@option("--remove", is_flag=True, help="Take this witness off the list.")
@option("--quorum", type=int, help="How many must cosign. At first 1.")
@option("--auditing", type=int, help="How many of those must also audit. At first 0.")
@reads
def witness(
    invocation: Invocation,
    file: Path,
    key: NoteKey | None,
    url: str | None,
    remove: bool,
    quorum: int | None,
    auditing: int | None,
) -> None:
    """Demand witnesses.

    List one by its verifier key, or say how many must cosign.

    \b
    kya policy witness kya.toml w1.vkey --url https://witness.example.org
    kya policy witness kya.toml --quorum 2 --auditing 1
    """
    if not key and (url or remove or (quorum is None and auditing is None)):
        raise click.UsageError("Give a witness's key, or only --quorum or --auditing.")
    editing.demand_witnesses(file, key, url=url, remove=remove, quorum=quorum, auditing=auditing)
    _show(invocation, file)


@policy.command("set")
@_file
@option("--task", metavar="NAME", help="The task's name. Its requirement is changed, in TOML.")
@option("--scorer", metavar="NAME", help="A scorer of the task. Give it if there are several.")
@option("--pass-rate", metavar="RATE", help="Share to pass.")
@option("--pass-score", metavar="NUMBER", help="The least score that passes.")
@option("--confidence", metavar="RATE", help="How sure the runs must make that rate.")
@option("--min-items", type=int, help="The least number of distinct items in a run.")
@option("--total-items", type=int, help="The same over all runs, for a task in shards.")
@option("--by", type=click.Choice(("self", "independent")), help="Only such keys' runs count.")
@option(
    "--must-pass",
    multiple=True,
    metavar="PATTERN",
    help="Items that may never fail. Those given replace the list.",
)
@option(
    "--may-skip",
    multiple=True,
    metavar="PATTERN",
    help="Items that may be skipped. Those given replace the list.",
)
@option(
    "--allow-edits/--refuse-edits",
    default=None,
    help="Whether a score that was edited after the run may pass.",
)
@option("--min-score", type=int, help="The least score, from 0 to 1000.")
@option(
    "--min-coverage", type=float, help="The least share of checks that are resolved, from 0 to 1."
)
@option("--min-independent-coverage", type=float, help="The same, by independent keys.")
@option(
    "--max-evidence-age",
    "max_age",
    type=DURATION,
    help="The oldest evidence to accept, such as 30d.",
)
@option(
    "--allowed-source",
    "sources",
    multiple=True,
    type=click.Choice(SOURCES),
    help="A kind of evidence to accept. Those given replace the list.",
)
@option(
    "--require-principal-binding/--allow-unbound-principal",
    "principal_binding",
    default=None,
    help="Demand an accountable party.",
)
@option("--max-head-age", type=DURATION, help="The oldest head to accept, such as 24h.")
@option("--max-adverse-runs", type=int, help="How many failed or broken runs to allow.")
@option(
    "--require-planned-runs/--allow-unplanned-runs",
    "planned",
    default=None,
    help="Whether a run counts only if its plan and start came first.",
)
@option("--evaluator", help="Only its receipts count.")
@option("--profile", help="Only runs under it count.")
@option("--ledger-id", "ledger_id")
@option(
    "--min-rung",
    type=click.Choice(RUNGS),
    metavar="RUNG",
    help="The least rung on which runtime evidence is VERIFIED.",
)
@option(
    "--require-verified-runtime/--allow-unverified-runtime",
    "verified",
    default=None,
    help="Whether runtime evidence must be VERIFIED.",
)
@option(
    "--approver",
    "approvers",
    multiple=True,
    type=KEY,
    help="A key that approves writebacks. Those given replace the list.",
)
@option(
    "--writeback-target",
    "writeback_targets",
    multiple=True,
    metavar="URN",
    help="What a writeback may tag. Those given replace the list.",
)
@reads
def set_(
    invocation: Invocation, file: Path, task: str | None, scorer: str | None, **flags: Any
) -> None:
    """Change a policy's limits, or one task's.

    With --task, the age of evidence and the demand for plans are that task's too.

    \b
    kya policy set kya.toml --task refunds --pass-rate 0.9
    kya policy set kya.toml --max-evidence-age 7d --require-planned-runs
    """
    flags["ledger"] = flags.pop("ledger_id")
    readers: dict[str, Callable[[Any], object]] = {
        "approvers": lambda keys: [_key_or_id(invocation, key) for key in keys],
        "profile": lambda path: digest(as_document(path, PROFILE_SHAPE, "profile")),
        "pass_rate": as_pass_rate,
        "pass_score": lambda text: as_number(text, "--pass-score"),
        "confidence": lambda text: as_number(text, "--confidence"),
    }
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    if not given:
        raise click.UsageError("Give a limit to set, such as --max-evidence-age 7d.")
    given |= {name: read(given[name]) for name, read in readers.items() if name in given}
    editing.set_limits(file, cast(PolicyLimits, given), TaskChoice(task, scorer))
    _show(invocation, file)


def _show(invocation: Invocation, file: Path) -> None:
    found = as_policy(file)
    invocation.show({"policyDigest": found.digest, "policy": found.document}, policy_lines(found))
