"""`kya claim`."""

from typing import Any

import click

from ...ledger.records.catalog import DEFAULT_CATALOG
from ...projections.render.text.layout import table
from ...projections.render.text.runtime import claim_words
from ..operations.runtime.claims import declare
from .flags import option
from .invocation import Invocation, writes


@click.command()
@option("--subject", required=True)
@option("--reads-with", "read_tools", multiple=True, metavar="TOOL", help="A tool that only reads.")
@option(
    "--writes-with", "write_tools", multiple=True, metavar="TOOL", help="A tool that may write."
)
@option(
    "--read-only/--may-write",
    default=None,
    help="Whether the agent only reads. Default: as its tools are.",
)
@option("--dataset", "datasets", multiple=True, help="The agent uses only those named, if any are.")
@option("--canonical-only", is_flag=True, help="It uses only current, catalogued datasets.")
@option("--catalog", default=DEFAULT_CATALOG, help="The catalog that says which those are.")
@writes
def claim(invocation: Invocation, datasets: tuple[str, ...], **flags: Any) -> None:
    """Declare a version's tools and data.

    Without tools, the manifest's are taken. A new name gets a manifest drafted.
    A later claim never excuses an earlier run.

    \b
    kya claim --subject analyst@1.2 --reads-with query --canonical-only
    """
    ledger, key = invocation.ledger(), invocation.key()
    result = declare(ledger, **flags, datasets=datasets or None, key=key).json
    name = f"{result['agent']}@{result['version']}"
    rows = [("policy", result["files"]["policy"]), *((n, result[n]) for n in ("subject", "head"))]
    next_step = f"Next: {invocation.suggest('record', '--subject', name)} -- SERVER-COMMAND"
    invocation.show(result, [f"{name}: {claim_words(result['claim'])}", *table(rows), next_step])
