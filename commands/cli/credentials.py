"""`kya vc` and `kya attestation`. Their libraries are imported only when a command runs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...ledger.machine.files import read_json, read_text, writing
from ...ledger.machine.keyfiles import load_public_key
from ...projections.render.text.credentials import (
    assessment_issued_text,
    issued_text,
    lists_text,
    verification_text,
)
from ...projections.render.text.verdicts import verdict_text
from .flags import DescribedOption, option
from .groups import Group
from .invocation import Invocation, key_option, ledger_option, now_option, reads, writes
from .modes import require_flags
from .options import (
    at_head_and_rules,
    evaluator_option,
    pin_option,
    profile_option,
    subject_option,
    together,
)
from .values import DIR, DURATION, FILE, KEY, FileOrText

if TYPE_CHECKING:
    from ...projections.answers.credentials.acceptance import Verified
    from ..operations.credentials.issuing import Issued

_POLICY_HELP = "You vouch by it."
_policy_option = option("--policy", required=True, help=_POLICY_HELP)
_export_options = together(
    evaluator_option,
    profile_option,
    at_head_and_rules,
    option("--valid-for", help="It never outlasts the verdict."),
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
    option("--subject", help="It must be about this one, and a name needs its version."),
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


class _UnlessAssessment(DescribedOption):
    """A verdict requires it, and KYA's file mode has no use for it."""

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        if isinstance(ctx.params.get("assessment"), Path) and self.value_is_missing(value):
            return None
        return super().process_value(ctx, value)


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
    from ..connectors.credentials.dids import did_of

    if public and invocation.key_flag:
        raise click.UsageError("Give either --key or --public-key.")
    key = invocation.public_key(public) if public else invocation.key().public
    invocation.show({"did": did_of(key), "key": key.id}, [did_of(key)])


@vc.command("export")
@option("--subject", required=True, cls=_UnlessAssessment)
@option("--policy", required=True, cls=_UnlessAssessment, help=_POLICY_HELP)
@_export_options
@option("--status-url")
@option(
    "--assessment",
    type=FILE,
    is_eager=True,
    help="The assessment in hand. It is signed as KYA does, with no --subject or --policy.",
)
@writes
def export_credential(invocation: Invocation, out: Path, **flags: Any) -> None:
    """Sign a subject's verdict as a vc+jwt.

    Exits 2, and writes nothing, unless the verdict is reliable.

    \b
    kya vc export --subject support-bot --policy policy.json --out bot.jwt
    kya vc export --assessment report.json --key assessor --out report.jwt
    """
    from ..operations.credentials.issuing import issue_credential

    if flags["assessment"]:
        _export_assessment(invocation, out, flags)
        return
    del flags["assessment"]
    _export(invocation, issue_credential, str, out, flags)


@vc.command("status-list")
@_policy_option
@option("--status-url", required=True)
@option("--valid-for", default="1d")
@profile_option
@at_head_and_rules
@option("--out", type=DIR, required=True, help="A folder, whose lists are renewed.")
@writes
def status_list(invocation: Invocation, **flags: Any) -> None:
    """Compute and sign the revocation and suspension lists.

    They are revocation.jwt and suspension.jwt. A revocation that is already in the folder is kept.

    \b
    kya vc status-list --policy policy.json --status-url https://example.org/status --out status
    """
    from ..operations.credentials.publishing import write_status_lists

    result = write_status_lists(invocation.ledger(), **flags, **_signing(invocation))
    invocation.show(result.json, lists_text(result.members))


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

    A no comes with one or more of these codes:

    \b
    MALFORMED                  It is no JWT or DSSE envelope of strict JSON.
    ALG_NOT_ALLOWED            The header's alg is not EdDSA or Ed25519.
    TYP_NOT_ALLOWED            The header names another type.
    HEADER_MEMBER_NOT_ALLOWED  The header has more than alg, kid, typ and cty.
    ISSUER_NOT_EXPECTED        It is not from an --issuer.
    SIGNATURE_INVALID          The issuer did not sign these bytes.
    PAYLOAD_INVALID            A member is missing, unknown or contradictory.
    EXPIRED, NOT_YET_VALID     It has lapsed, or begins over five minutes from now.
    SUBJECT_MISMATCH           It is about another subject than yours.
    POLICY_MISMATCH            It rests on another policy than yours.
    NOT_RELIABLE               It states a negative verdict.
    NOT_MEASURED               It rests on no evidence, or on fixtures.
    STATUS_NOT_CHECKED         A list is missing, or a slice lacks too much.
    REVOKED, SUSPENDED         Its bit is set in a list.
    STATUS_LIST_STALE          A list is out of date, or under earlier rules.
    STATUS_LIST_FOREIGN        A list has another URL, issuer or ledger.
    STATUS_LIST_INVALID        A list is damaged, or not from an --issuer.
    POLICY_CHANGED             The lists have other terms. Export it again.
    LEDGER_MISMATCH            The ledger is not the one that it names.
    CLAIMS_MISMATCH            The ledger gives other claims.
    NOT_CURRENT                The ledger does not find it reliable now.
    ISSUER_RETIRED             The ledger has retired the issuer's key.

    \b
    kya vc verify bot.jwt --issuer did:key:z6Mk... --subject manifest.json --status-list status
    """
    from ..connectors.credentials import tokens
    from ..operations.credentials import verifying

    token = read_text(file, tokens.MAX_TOKEN)
    _verify(invocation, verifying.verify_credential, token, "credential", flags)


@click.group(cls=Group)
@ledger_option
def attestation() -> None:
    """Export and verify in-toto attestations in DSSE envelopes."""


@attestation.command("export")
@subject_option
@_policy_option
@_export_options
@writes
def export_attestation(invocation: Invocation, out: Path, **flags: Any) -> None:
    """Sign a subject's verdict as an in-toto statement.

    Exits 2, and writes nothing, unless the verdict is reliable.

    \b
    kya attestation export --subject support-bot --policy policy.json --out bot.intoto.json
    """
    from ..operations.credentials.issuing import issue_attestation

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
    from ..operations.credentials import verifying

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
    from ..operations.credentials.issuing import NotReliableError

    try:
        issued = issue(invocation.ledger(), **flags, **_signing(invocation))
    except NotReliableError as error:
        advice = "Nothing was signed. --allow-unreliable signs this verdict as it is."
        invocation.show(
            error.verdict.json, [*verdict_text(error.verdict.members), advice], yes=False
        )
        return
    with writing(out) as file:
        file.write(spell(issued.signed).encode())
    invocation.show({**issued.json, "out": str(out)}, issued_text(issued.members, out))


def _export_assessment(invocation: Invocation, out: Path, flags: dict[str, Any]) -> None:
    from ..operations.credentials.issuing import sign_assessment

    require_flags(flags, "KYA's file mode", ["assessment"], ["valid_for"])
    token, issued = sign_assessment(
        flags["assessment"], key=invocation.key(), valid_for=flags["valid_for"]
    )
    with writing(out) as file:
        file.write(token.encode())
    invocation.show({**issued, "out": str(out)}, assessment_issued_text(issued, out))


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
    invocation.show(result.json, verification_text(result.members, kind), yes=result.valid)
