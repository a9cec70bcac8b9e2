"""`kya policy`."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.records.kya import PROFILE_SHAPE, RECEIPT, ROLES, SOURCES
from ...ledger.records.runtime import RUNGS
from ...ledger.times import HOUR
from ...ledger.transparency.notes import NoteKey
from ...projections.policy import Policy
from ...projections.text.layout import table
from ..arguments import as_document, as_policy, as_subject
from ..lookup import find_event
from ..starting.policies import editing, put
from ..starting.starters import trust_anchor
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, reads
from .note_keys import WITNESS_KEY
from .trace_options import class_option
from .values import DURATION, FILE, KEY

_file = click.argument("file", type=FILE)

# The member that each flag of `set` writes: first those of KYA's policy, then the ledger's.
_KYA_MEMBERS = {
    "profile": "profileDigest",
    "min_score": "minScore",
    "min_coverage": "minCoverage",
    "min_independent_coverage": "minIndependentCoverage",
    "max_evidence_age": "maxEvidenceAgeSeconds",
    "source": "allowedSources",
    "require_principal_binding": "requirePrincipalBinding",
}
_OWN_MEMBERS = {
    "max_head_age": "maxHeadAgeSeconds",
    "max_adverse_runs": "maxAdverseRuns",
    "require_planned_runs": "requirePlannedRuns",
    "evaluator": "evaluatorDigest",
    "ledger_id": "ledger",
    "min_rung": "minRung",
    "require_verified_runtime": "requireVerifiedRuntime",
    "approver": "approvers",
    "writeback_target": "writebackTargets",
}


@click.group(cls=Group)
@ledger_option
def policy() -> None:
    """Show or edit a policy's file."""


@policy.command()
@_file
@reads
def show(invocation: Invocation, file: Path) -> None:
    """Say what a policy demands, and whom it trusts.

    \b
    kya policy show policy.json
    """
    _show(invocation, file)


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
    """Trust a key, by its name or its public file.

    \b
    kya policy trust policy.json reviewer --role independent
    """
    anchor = trust_anchor(invocation.public_key(key), role)
    with editing(file) as document:
        document["policy"]["trustedKeys"] = put(document["policy"]["trustedKeys"], anchor, "id")
    _show(invocation, file)


@policy.command()
@_file
@click.argument("key", type=KEY)
@class_option("boundary_observed", "Its records count for no more.")
@option("--routing-enforced-by", metavar="TEXT", help="What stops the agent going round it.")
@reads
def observer(
    invocation: Invocation, file: Path, key: str, source_class: str, routing_enforced_by: str | None
) -> None:
    """Take a key's recordings as more than the agent's own word.

    A key that is not yet trusted becomes a capture-issuer.

    \b
    kya policy observer policy.json proxy --routing-enforced-by "the sandbox has no network"
    """
    anchor = trust_anchor(invocation.public_key(key), "capture-issuer")
    grant = {"keyId": anchor["id"], "class": source_class}
    if routing_enforced_by is not None:
        grant["routingEnforcedBy"] = routing_enforced_by
    with editing(file) as document:
        trusted = document["policy"]["trustedKeys"]
        if all(entry["id"] != anchor["id"] for entry in trusted):
            trusted.append(anchor)
        document["observers"] = put(document.get("observers", []), grant, "keyId")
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
    kya policy revoke policy.json partner.pub
    kya policy revoke policy.json --subject manifest.json
    """
    if [key, subject, receipt].count(None) != 2:
        raise click.UsageError("Give one of KEY, --subject and --receipt.")
    if key is not None:
        member, revoked = "revokedKeyIds", invocation.key_id(key)
    elif subject is not None:
        member, revoked = "revokedSubjectDigests", _subject_digest(invocation, subject)
    else:
        member, revoked = "revokedEvidenceIds", _receipt_id(invocation, receipt or "")
    with editing(file) as document:
        document["policy"][member] = list(dict.fromkeys([*document["policy"][member], revoked]))
    _show(invocation, file)


def _subject_digest(invocation: Invocation, given: str) -> str:
    about = as_subject(given)
    return about.digest or digest(about.resolve(invocation.ledger().view(about.needs)))


def _receipt_id(invocation: Invocation, event: str) -> str:
    ledger = invocation.ledger()
    found = find_event(ledger, ledger.view(), event)
    if found.type != RECEIPT:
        raise RefusedError(
            f"event {found.seq} is a {found.type}; `kya log --type evidence` lists the receipts"
        )
    return str(found.payload["id"])


@policy.command()
@_file
@click.argument("record", metavar="EVENT")
@option("--reason", required=True, help="Every verdict prints it.")
@reads
def waive(invocation: Invocation, file: Path, record: str, reason: str) -> None:
    """Accept one alarm, by the event that its trigger names.

    \b
    kya policy waive policy.json 14 --reason "the sandbox was down"
    """
    ledger = invocation.ledger()
    waiver = {"record": find_event(ledger, ledger.view(), record).record_digest, "reason": reason}
    with editing(file) as document:
        document["waivers"] = put(document.get("waivers", []), waiver, "record")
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
    **counts: int | None,
) -> None:
    """Demand witnesses.

    List one by its verifier key, or say how many must cosign.

    \b
    kya policy witness policy.json w1.vkey --url https://witness.example.org
    kya policy witness policy.json --quorum 2 --auditing 1
    """
    given = {name: count for name, count in counts.items() if count is not None}
    if not key and (url or remove or not given):
        raise click.UsageError("Give a witness's key, or only --quorum or --auditing.")
    with editing(file) as document:
        demand = {"keys": [], "quorum": 1, **document.pop("witnesses", {}), **given}
        if key:
            demand["keys"] = _listing(demand["keys"], key, url, remove)
        elif not demand["keys"]:
            raise click.UsageError("The policy lists no witness yet; give one's key.")
        if demand["keys"]:
            document["witnesses"] = demand
    _show(invocation, file)


def _listing(entries: list[Json], key: NoteKey, url: str | None, remove: bool) -> list[Json]:
    listed = next((entry for entry in entries if entry["key"] == str(key)), None)
    if not remove:
        entry = {**(listed or {"key": str(key)}), **({} if url is None else {"url": url})}
        return put(entries, entry, "key")
    if not listed:
        raise click.UsageError(f"The policy does not list this key of {key.name}.")
    return [entry for entry in entries if entry is not listed]


@policy.command("set")
@_file
@option("--min-score", type=int, help="The least score, from 0 to 1000.")
@option(
    "--min-coverage", type=float, help="The least share of checks that are resolved, from 0 to 1."
)
@option("--min-independent-coverage", type=float, help="The same, by independent keys.")
@option("--max-evidence-age", type=DURATION, help="The oldest evidence to accept, such as 30d.")
@option(
    "--allowed-source",
    "source",
    multiple=True,
    type=click.Choice(SOURCES),
    help="A kind of evidence to accept. Those given replace the list.",
)
@option(
    "--require-principal-binding/--allow-unbound-principal",
    default=None,
    help="Demand an accountable party.",
)
@option("--max-head-age", type=DURATION, help="The oldest head to accept, such as 24h.")
@option("--max-adverse-runs", type=int, help="How many failed or broken runs to allow.")
@option(
    "--require-planned-runs/--allow-unplanned-runs",
    default=None,
    help="Whether a run counts only if its plan and start came first.",
)
@option("--evaluator", help="Only its receipts count.")
@option("--profile", help="Only runs under it count.")
@option("--ledger-id")
@option(
    "--min-rung",
    type=click.Choice(RUNGS),
    metavar="RUNG",
    help="The least rung on which runtime evidence is VERIFIED.",
)
@option(
    "--require-verified-runtime/--allow-unverified-runtime",
    default=None,
    help="Whether runtime evidence must be VERIFIED.",
)
@option(
    "--approver",
    multiple=True,
    type=KEY,
    help="A key that approves writebacks. Those given replace the list.",
)
@option(
    "--writeback-target",
    multiple=True,
    metavar="URN",
    help="What a writeback may tag. Those given replace the list.",
)
@reads
def set_(invocation: Invocation, file: Path, **flags: Any) -> None:
    """Change a policy's limits.

    \b
    kya policy set policy.json --max-evidence-age 7d --require-planned-runs
    """
    flags["approver"] = tuple(map(invocation.key_id, flags["approver"]))
    if flags["profile"]:
        flags["profile"] = digest(as_document(flags["profile"], PROFILE_SHAPE, "profile"))
    given = {flag: _as_json(value) for flag, value in flags.items() if value not in (None, ())}
    if not given:
        raise click.UsageError("Give a limit to set, such as --min-score 900.")
    with editing(file) as document:
        for flag, value in given.items():
            if flag in _KYA_MEMBERS:
                document["policy"][_KYA_MEMBERS[flag]] = value
            else:
                document[_OWN_MEMBERS[flag]] = value
    _show(invocation, file)


def _as_json(value: Any) -> Any:
    if isinstance(value, timedelta):
        return int(value.total_seconds())
    return list(dict.fromkeys(value)) if isinstance(value, tuple) else value


def _show(invocation: Invocation, file: Path) -> None:
    found = as_policy(file)
    invocation.show({"policyDigest": found.digest, "policy": found.document}, table(_rows(found)))


def _rows(found: Policy) -> Iterator[tuple[str, str | None]]:
    kya = found.kya
    least = "score {minScore}, coverage {minCoverage}, independent {minIndependentCoverage}"
    sources = " or ".join(kya["allowedSources"]) or "none"
    planned = ", planned in advance" if found.requires_planned_runs else ""
    yield "policy", f"{kya['id']} ({found.digest})"
    yield "profile", found.profile
    yield "at least", least.format_map(kya)
    yield "evidence", f"{sources}, under {found.max_evidence_age / HOUR:g} hours old{planned}"
    yield "history", f"up to {found.max_adverse_runs} adverse run(s)"
    yield "head", f"up to {found.max_head_age / HOUR:g} hours old"
    if demand := found.witnesses:
        auditing = demand.get("auditing", 0)
        yield "witnesses", f"{demand['quorum']} of {len(demand['keys'])}, {auditing} auditing"
        yield from (("witness", f"{each['key']} {each.get('url', '')}") for each in demand["keys"])
    yield "ledger", found.ledger_id
    yield "evaluator", found.evaluator
    for key in found.trusted_keys():
        yield "revoked" if key["revoked"] else "trusts", f"{key['id']} as {key['role']}"
    yield from (("revoked", f"subject {each}") for each in kya["revokedSubjectDigests"])
    yield from (("revoked", f"receipt {each}") for each in kya["revokedEvidenceIds"])
    if kya.get("requirePrincipalBinding"):
        yield "principal", "must name an accountable party"
    for key_id, grant in found.observers.items():
        routing = grant.get("routingEnforcedBy", "nothing")
        yield "observer", f"{key_id} up to {grant['class']}; routing enforced by: {routing}"
    needed = "must be VERIFIED" if found.requires_verified_runtime else "must show no drift"
    yield "runtime", f"{needed}; VERIFIED needs the rung {found.min_rung}"
    yield from (("approver", key_id) for key_id in found.approvers)
    yield from (("may tag", urn) for urn in found.writeback_targets)
    for record, reason in found.waivers.items():
        yield "waives", f"{record}: {reason}"
