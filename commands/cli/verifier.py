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

    It checks a bundle's signatures, links, seals, streams and originals, and lists the builds and
    open incidents. It does not check cosignatures or the other members of each record, and gives no
    verdict on an agent. Given a score card, it computes the figures again. Under Node, it exits as
    follows:

    \b
    0  verified          It is intact, and holds your head or extends your pin.
    0  unanchored        It is consistent with itself, but you gave no head or pin.
    0  recomputed        The card's figures add up.
    1  refused, upgrade  The input is bad, or of a newer format.
    2  mismatched        The card's figures do not add up.
    3  failed            It was altered, cut or forked.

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
