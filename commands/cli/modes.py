"""Commands that have two modes: one over KYA's files, and one over a ledger."""

from collections.abc import Mapping, Sequence
from typing import Any

import click


def require_flags(
    flags: Mapping[str, Any], mode: str, needed: Sequence[str], optional: Sequence[str] = ()
) -> None:
    """Refuse a flag of the other mode, which would otherwise be silently ignored."""
    for name, value in flags.items():
        given = value is not None and value is not False and value not in ((), {})
        if name not in optional and given != (name in needed):
            verb = "needs" if name in needed else "does not take"
            raise click.UsageError(f"{mode} {verb} {_flag(name)}.")


def _flag(name: str) -> str:
    options = click.get_current_context().command.params
    spelled = (option.opts[0] for option in options if option.name == name)
    return next(spelled, f"--{name.replace('_', '-')}")
