"""`kya publish`."""

from pathlib import Path

import click

from ...projections.render.text.layout import head_row, table
from ..operations.transparency import publishing
from .invocation import Invocation, reads
from .values import DIR


@click.command()
@click.argument("folder", metavar="DIR", type=DIR)
@reads
def publish(invocation: Invocation, folder: Path) -> None:
    """Write the ledger as static files for any web server.

    They are C2SP tlog-tiles, and hold every record but no key and no original. A second run
    adds only what is new. When you upload them, copy `checkpoint` last.

    \b
    kya publish site
    """
    result = publishing.publish(invocation.ledger(), folder).json
    done = "Published {added} new event(s) to {out}: {size} in all, {files} file(s) written."
    rows = [head_row(result), ("log key", result["key"])]
    invocation.show(result, [done.format_map(result), *table(rows)])
