"""`kya doctor`."""

from typing import Any

import click

from ...projections.render.text.layout import table
from ..operations.runtime.doctor import Doctor
from .flags import option
from .invocation import Invocation, writes


@click.command()
@option("--policy")
@option("--subject")
@option("--datahub", "server", envvar="DATAHUB_GMS_URL")
@writes
def doctor(invocation: Invocation, **flags: Any) -> None:
    """Check the set-up for recording, catalogs and writeback.

    It writes nothing, and exits 2 if it finds a problem.

    \b
    kya doctor --subject analyst@1.3 --policy policy.json
    """
    result = Doctor(invocation.ledger, invocation.key, **flags).examine()
    lines = table((each["check"], each["state"], each["detail"]) for each in result["checks"])
    invocation.show(result, lines, yes=result["healthy"])
