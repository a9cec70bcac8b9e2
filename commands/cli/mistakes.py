"""Common mistakes on a command line, and what to type instead."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile

import click

from .invocation import Invocation

# A flag that people try, and the one that a command without it may have.
_MEANT = {"--agent": "--subject", "--manifest": "--subject", "--subject": "--agent", "-o": "--out"}


@contextmanager
def explained(words: Iterable[str], invocation: Invocation | None) -> Iterator[None]:
    """Reword click's complaints as whole sentences on one line, with advice where there is any."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        # Parsing may have stopped before it came to --json.
        if invocation and "--json" in takewhile(lambda word: word != "--", words):
            invocation.as_json = True
        raise click.UsageError(_reworded(error), error.ctx) from None


def unknown_command(name: str, known: Iterable[str], context: click.Context) -> click.UsageError:
    from difflib import get_close_matches

    close = " or ".join(map(repr, get_close_matches(name, list(known), 2, 0.7)))
    hint = f" Did you mean {close}?" if close else ""
    return click.UsageError(f"No such command {name!r}.{hint}", context)


def refuse_repeated_flags(command: click.Command, args: list[str], parent: click.Context) -> None:
    """Click lets the last one win, which would silently drop a second --policy or --pin."""
    context = click.Context(command, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for flag in given:
        if isinstance(flag, click.Option) and not flag.multiple and given.count(flag) > 1:
            raise click.UsageError(f"{flag.opts[0]} is given twice.", parent)
    if rest and isinstance(command, click.Group) and (sub := command.get_command(context, rest[0])):
        refuse_repeated_flags(sub, rest[1:], parent)


def _reworded(error: click.UsageError) -> str:
    command = error.ctx.command if error.ctx else None
    flags = {name for each in (command.params if command else ()) for name in each.opts}
    if isinstance(error, click.NoSuchOption):
        if (meant := _MEANT.get(error.option_name)) in flags:
            return f"No such option {error.option_name!r}. Did you mean {meant!r}?"
        if isinstance(command, click.Group) and not command.invoke_without_command:
            return f"No such option {error.option_name!r} here. Flags go after the command's name."
    text = error.format_message().replace("\n\t", " ").replace("integer range", "integer")
    text += "" if text.endswith((".", "?", "?)")) else "."
    if isinstance(error, click.MissingParameter) and isinstance(error.param, click.Option):
        return f"{text} {error.param.help}"
    if text.startswith("Got unexpected extra argument") and "--ledger" in flags:
        return (
            f"{text} A ledger or a bundle goes after --ledger, and other files after their flags."
        )
    return text
