"""`kya scan`."""

from pathlib import Path

import click

from ...projections.render.text.scans import scan_text
from .flags import option
from .invocation import Invocation, json_option, pass_invocation
from .output import REFUSED
from .values import FILE


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=FILE)
@click.option(
    "--rules",
    type=click.Choice(["all", "pii"]),
    default="all",
    help="What to look for. pii leaves out the checks of KYA's fields. Default: all.",
)
@option(
    "--ext",
    metavar="LIST",
    default="json,jsonl,ndjson",
    help="Which files to read in folders, or '*' for all.",
)
@json_option
@pass_invocation
def scan(invocation: Invocation, paths: tuple[Path, ...], rules: str, ext: str) -> None:
    """Look for secrets and personal data in files.

    Exits 2 on a finding, or else 1 if a file could not be read. No match is ever printed.

    Symbolic links and binary files are reported as not read. Folders named .git and node_modules
    are passed over. The JSON is a kya.privacy-scan/v1.

    The rules for secrets are private-key-material, jwt, authorization-header, url-password,
    secret-by-key, and api-token for AWS, GitHub, GitLab, OpenAI, Anthropic, Stripe, Slack, Google,
    Hugging Face, npm and PyPI.

    Those for personal data are email, phone, iban, card, ipv4, ipv6, home-path,
    numeric-identifier-by-key, and national-id-* for the US, UK, Spain, France and India. A rule
    that ends in -by-key needs a name in JSON's form, so it misses password=VALUE.

    Those for free text in KYA's fields are digest-field-malformed, coded-field-free-text and
    digest-only-free-text. depth-limit says that nesting was too deep to read.

    \b
    kya scan receipts.jsonl logs/
    kya scan .kya/originals --ext '*' --rules pii
    """
    from ..operations.privacy.scan import scan as scan_paths

    report = scan_paths(paths, rules=rules, extensions=[each.strip() for each in ext.split(",")])
    invocation.show(report, scan_text(report), yes=not report["findings"])
    if report["errors"]:
        raise click.exceptions.Exit(REFUSED)
