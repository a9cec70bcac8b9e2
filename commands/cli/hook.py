"""`kya hook`. Claude Code acts on a hook's output and exit code, so this gives none and 0."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from ...ledger.machine.posix import require_posix
from .invocation import Invocation, key_option, ledger_option, pass_invocation
from .options import subject_option
from .output import warn
from .trace_options import trace_options
from .usage_errors import refuse_repeated_flags

_DEADLINE_SECONDS = 5


@contextmanager
def _never_failing() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except Exception as error:
        cause = error.format_message() if isinstance(error, click.ClickException) else error
        with suppress(OSError):
            warn(f"kya: this event is not in the ledger: {cause}")
        raise click.exceptions.Exit(0) from None


class _HookCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _never_failing():
            refuse_repeated_flags(self, args, ctx)
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        deadline = threading.Timer(_DEADLINE_SECONDS, _give_up)
        deadline.start()
        try:
            with _never_failing(), ctx:
                super().invoke(ctx)
        finally:
            deadline.cancel()


def _give_up() -> None:
    """The ledger and the outbox survive a process that ends at any point."""
    try:
        warn(f"kya: this event is not in the ledger after {_DEADLINE_SECONDS} seconds")
    finally:
        os._exit(0)


@click.command(cls=_HookCommand)
@subject_option
@trace_options()
@key_option
@ledger_option
@pass_invocation
def hook(invocation: Invocation, /, **flags: Any) -> None:
    """Record a Claude Code session's tool calls, as its hook.

    Name this for PreToolUse, PostToolUse, PostToolUseFailure and SessionEnd. It reads
    the event from standard input, and exits 0 whatever happens, so that no call is blocked.

    \b
    kya hook --subject coder@1 --ledger "$CLAUDE_PROJECT_DIR/.kya"
    """
    # Imported here, so that a failure to do so is caught as well.
    from ..connectors.recorders.claude_hooks import MAX_EVENT_BYTES, hook_event
    from ..operations.runtime.hooks import record_hook_event

    require_posix("`kya hook`")
    event = hook_event(sys.stdin.buffer.read(MAX_EVENT_BYTES + 1))
    given = {name: value for name, value in flags.items() if value is not None}
    record_hook_event(invocation.ledger(), event=event, key=invocation.key(), **given)
