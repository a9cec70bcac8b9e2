"""`kya verifier`."""

import shlex
from pathlib import Path

import click

from ...ledger.format.canonical import sha256
from ...ledger.machine.files import writing
from ..verifier import verifier_page
from .flags import option
from .invocation import Invocation, json_option, pass_invocation


@click.command()
@option("--out", required=True, help="A new HTML file.")
@json_option
@pass_invocation
def verifier(invocation: Invocation, out: Path) -> None:
    """Write a verifier that needs only a browser, or Node.

    It is one offline file, which shares no code with `kya`.

    \b
    kya verifier --out verify.html
    """
    page = verifier_page()
    with writing(out) as file:
        file.write(page)
    checksum = sha256(page).hex()
    lines = [
        f"Wrote {out}, with the SHA-256 {checksum}.",
        f"Open it in a browser, or run: node {shlex.quote(str(out))} BUNDLE --head HEAD",
    ]
    invocation.show({"out": str(out), "sha256": checksum}, lines)
