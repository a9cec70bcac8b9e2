"""What someone whose report was refused can do: file it another way, or block the build."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...ledger.format.errors import (
    NotAllowedError,
    NotSetUpError,
    RefusedError,
    UnknownSubjectError,
)
from ...ledger.format.keys import SigningKey
from ..operations.keys import ledger_key
from ..support.arguments import as_subject
from .invocation import Invocation

_HOW_TO_FILE = (
    "To file a report, you need a key that the operator has granted, and a server that takes it:",
    "  kya key new --out me.key   (unless you have a key)",
    "  kya key grant me.pub --name YOU   (for the operator to run; send them me.pub)",
    "  then repeat your command with --key me.key, and with their server's URL as --ledger",
)


def reporting_key(invocation: Invocation) -> SigningKey:
    ledger = invocation.ledger()
    ledger.require_writable()
    if not ledger.is_stored:
        try:
            return invocation.key()
        except RefusedError as error:
            raise NotAllowedError(str(error)) from None
    try:
        ledger_key(ledger)  # first, since no key of one's own would help with a mirror
    except NotSetUpError as error:
        raise NotAllowedError(
            f"{ledger.name} cannot be written to from here, as a mirror cannot. "
            f"If you are its operator: {error}"
        ) from None
    return invocation.key()


@contextmanager
def advising_reporter(invocation: Invocation, subject: str) -> Iterator[None]:
    about = as_subject(subject)
    try:
        yield
    except (NotAllowedError, UnknownSubjectError) as error:
        agent = about.manifest["agent"]["id"] if about.manifest else about.agent
        build = subject if about.digest or about.version else f"{agent}@VERSION"
        if isinstance(error, NotAllowedError):
            lines = [*_HOW_TO_FILE]
        else:
            lines = [
                "To file a report, name an agent that is here. An incident blocks all its builds:",
                f"  {invocation.suggest('log', '--type', 'manifest')}   (lists them)",
                "  then repeat your command with the agent's name alone as --subject",
            ]
        revoke = invocation.suggest("policy", "revoke", "POLICY", "--subject", build)
        for line in [*lines, "To block the build in your own policy:", f"  {revoke}"]:
            error.add_note(line)
        raise
