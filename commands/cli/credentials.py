"""`kya vc` and `kya attestation`. Their libraries are imported only when a command runs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...ledger.files import read_json, read_text, writing
from ...ledger.keyfiles import load_public_key
from ...projections.credentials.text import issued_text, lists_text, verification_text
from ...projections.text.verdicts import verdict_text
from .flags import option
from .groups import Group
from .invocation import Invocation, key_option, ledger_option, now_option, reads, writes
from .options import at_head, evaluator_option, pin_option, profile_option, subject_option, together
from .values import DIR, DURATION, FILE, KEY, FileOrText

if TYPE_CHECKING:
    from ...projections.credentials.acceptance import Verified
    from ..credentials.issuing import Issued

_policy_option = option("--policy", required=True, help="You vouch by it.")
_export_options = together(
    subject_option,
    _policy_option,
    evaluator_option,
    profile_option,
    at_head,
    option("--valid-for", help="It never outlasts the assessment."),
    option(
        "--allow-unreliable", is_flag=True, help="Sign a negative verdict too. It never verifies."
    ),
    option("--out", required=True, help="A new file."),
)
_verify_options = together(
    click.argument("file", type=FILE),
    option(
        "--issuer",
        "issuers",
        multiple=True,
        required=True,
        type=FileOrText("did"),
        help="Whose word you take: a did:key or a public key's file.",
    ),
    option("--subject", help="It must be about this one, and a name is too loose."),
    option("--expect-policy-digest"),
    option("--policy", help="The verdict is then recomputed from the ledger."),
    profile_option,
    pin_option,
    option("--allow-fixture", is_flag=True),
    option(
        "--allow-unchecked-status", is_flag=True, help="Take it as of its head, whatever followed."
    ),
    now_option,
)


@click.group(cls=Group)
@ledger_option
def vc() -> None:
    """Export and verify W3C Verifiable Credentials."""


@vc.command("did-key")
@option("--public-key", "public", type=KEY, help="A public key's name or file, in place of --key.")
@key_option
@reads
def did_key(invocation: Invocation, public: str | None) -> None:
    """Print a key's did:key, which names it as an issuer.

    \b
    kya vc did-key --key assessor
    """
    from ..credentials.dids import did_of

    if public and invocation.key_flag:
        raise click.UsageError("Give either --key or --public-key.")
    key = invocation.public_key(public) if public else invocation.key().public
    invocation.show({"did": did_of(key), "key": key.id}, [did_of(key)])


@vc.command("export")
@_export_options
@option("--status-url")
@writes
def export_credential(invocation: Invocation, out: Path, **flags: Any) -> None:
    """Sign a subject's verdict as a vc+jwt.

    Exits 2, and writes nothing, unless the verdict is reliable.

    \b
    kya vc export --subject support-bot --policy policy.json --out bot.jwt
    """
    from ..credentials.issuing import issue_credential

    _export(invocation, issue_credential, str, out, flags)


@vc.command("status-list")
@_policy_option
@option("--status-url", required=True)
@option("--valid-for", default="1d")
@profile_option
@at_head
@option("--out", type=DIR, required=True, help="A folder, whose lists are renewed.")
@writes
def status_list(invocation: Invocation, **flags: Any) -> None:
    """Compute and sign the revocation and suspension lists.

    \b
    kya vc status-list --policy policy.json --status-url https://example.org/status --out status
    """
    from ..credentials.publishing import write_status_lists

    result = write_status_lists(invocation.ledger(), **flags, **_signing(invocation)).json
    invocation.show(result, lists_text(result))


@vc.command("verify")
@_verify_options
@option(
    "--status-list",
    "status_lists",
    type=FILE,
    multiple=True,
    help="A list that you downloaded, or a folder with both.",
)
@option("--max-status-age", type=DURATION, default="1d", help="Refuse older lists.")
@reads
def verify_credential(invocation: Invocation, file: Path, **flags: Any) -> None:
    """Check a credential's issuer, claims and status.

    Exits 0 only if it can be relied on now. No list is fetched.

    \b
    kya vc verify bot.jwt --issuer did:key:z6Mk... --subject manifest.json --status-list status
    """
    from ..credentials import tokens, verifying

    token = read_text(file, tokens.MAX_TOKEN)
    _verify(invocation, verifying.verify_credential, token, "credential", flags)


@click.group(cls=Group)
@ledger_option
def attestation() -> None:
    """Export and verify in-toto attestations in DSSE envelopes."""


@attestation.command("export")
@_export_options
@writes
def export_attestation(invocation: Invocation, out: Path, **flags: Any) -> None:
    """Sign a subject's verdict as an in-toto statement.

    Exits 2, and writes nothing, unless the verdict is reliable.

    \b
    kya attestation export --subject support-bot --policy policy.json --out bot.intoto.json
    """
    from ..credentials.issuing import issue_attestation

    _export(invocation, issue_attestation, lambda signed: json.dumps(signed) + "\n", out, flags)


@attestation.command("verify")
@_verify_options
@reads
def verify_attestation(invocation: Invocation, file: Path, **flags: Any) -> None:
    """Check an attestation's signer and claims.

    It has no status lists, so only the ledger can show that it still holds.

    \b
    kya attestation verify bot.intoto.json --issuer assessor.pub --policy policy.json --pin my.pin
    """
    from ..credentials import verifying

    _verify(invocation, verifying.verify_attestation, read_json(file), "attestation", flags)


def _signing(invocation: Invocation) -> dict[str, Any]:
    return {"key": invocation.key(), "now": invocation.now and invocation.clock()}


def _export(
    invocation: Invocation,
    issue: Callable[..., "Issued"],
    spell: Callable[[Any], str],
    out: Path,
    flags: dict[str, Any],
) -> None:
    from ..credentials.issuing import NotReliableError

    try:
        issued = issue(invocation.ledger(), **flags, **_signing(invocation))
    except NotReliableError as error:
        advice = "Nothing was signed. --allow-unreliable signs this verdict as it is."
        invocation.show(error.verdict.json, [*verdict_text(error.verdict.json), advice], yes=False)
        return
    with writing(out) as file:
        file.write(spell(issued.signed).encode())
    invocation.show({**issued.json, "out": str(out)}, issued_text(issued.json, out))


def _verify(
    invocation: Invocation,
    verify: Callable[..., "Verified"],
    signed: Any,
    kind: str,
    flags: dict[str, Any],
) -> None:
    issuers = [
        given.strip() if given.strip().startswith("did:") else load_public_key(Path(given))
        for given in flags.pop("issuers")
    ]
    ledger = invocation.ledger() if flags["policy"] or invocation.ledger_flag else None
    result = verify(signed, issuers, **flags, ledger=ledger, now=invocation.now)
    invocation.show(result.json, verification_text(result.json, kind), yes=result.valid)
