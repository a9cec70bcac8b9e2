"""Options that several commands take."""

import os
from collections.abc import Callable
from functools import reduce
from pathlib import Path

import click

from .flags import option
from .values import FILE

_MAX_DETAILS_BYTES = 64 << 20

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


head_option = option("--head")
pin_option = option("--pin", help="The newest head is used, and the pin advances.")
rules_option = option("--rules", help="It needs --head.")
subject_option = option("--subject", required=True)
evaluator_option = option("--evaluator", help="Needed if the receipts have several.")
profile_option = option("--profile", help="Needed if the ledger lacks the policy's.")
reason_option = option("--reason", required=True, help="It stays in the ledger for good.")
roots_option = option(
    "--timestamp-root", "roots", multiple=True, help="Says which events existed by when."
)


def together(*options: Decorator) -> Decorator:
    """Make one decorator of several, which keep their order in the help."""
    return lambda command: reduce(lambda inner, each: each(inner), reversed(options), command)


at_head = together(head_option, pin_option)
# For a command whose answer names its rules.
at_head_and_rules = together(at_head, rules_option)


def refuse_both(subject: str | None, campaign: str | None) -> None:
    if subject is not None and campaign:
        raise click.UsageError("Give --subject or --campaign, not both.")


def pairs(_context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A callback for an option that is repeated as NAME=VALUE."""
    found: dict[str, str] = {}
    for entry in given:
        name, _, value = entry.rpartition("=")
        if not name or not value:
            raise click.BadParameter(f"expected {flag.metavar}, got {entry!r}.")
        if found.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given two values.")
    return found


details_options = together(
    option("--details", help="The story. It is kept beside the ledger, and can be erased."),
    option("--details-file", type=FILE, help="The same, from a file."),
)


def details_from(text: str | None, path: Path | None) -> bytes:
    if bool(text) == bool(path):
        raise click.UsageError("Give either --details or --details-file.")
    if not path:
        return os.fsencode(text or "")
    with path.open("rb") as file:
        details = file.read(_MAX_DETAILS_BYTES + 1)
    if len(details) > _MAX_DETAILS_BYTES:
        raise click.UsageError(f"{path} is larger than {_MAX_DETAILS_BYTES:,} bytes.")
    return details
