"""Common mistakes on a command line, and what to type instead."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import click

from .invocation import Invocation
from .output import say

# A flag that people try, and the one that a command without it may have.
_MEANT = {"--agent": "--subject", "--manifest": "--subject", "--subject": "--agent"}
_MEANT |= {"-o": "--out", "--output": "--out", "--bundle": "--ledger"}
_MEANT |= {"--version": "--agent-version"}
# A command that people try, and the one that does that.
_DONE_BY = {"status": "currency", "gate": "check", "list": "log", "dashboard": "ui"}
_DONE_BY |= {"report": "dossier", "version": "--version"}
# The same for one command, or one group. What is meant may be an argument.
_MEANT_BY = {("pin", "--pin"): "--out", ("replay", "--head"): "HEAD", ("init", "--out"): "DIR"}
_MEANT_BY |= {("policy", "--policy"): "FILE", ("incident", "--id"): "ID"}
_MEANT_BY |= {("publish", "--out"): "DIR"}
_WHERE_TO_GET = {
    "--policy": "`kya import` leaves a starter in .kya/agents/AGENT/; `kya policy-init` makes one."
}


@contextmanager
def explained(words: Iterable[str], invocation: Invocation | None) -> Iterator[None]:
    """Reword click's complaints as whole sentences on one line, with advice where there is any."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        if isinstance(error, click.NoSuchOption) and error.option_name == "-h" and error.ctx:
            say(error.ctx.get_help().splitlines())
            return
        # Parsing may have stopped before it came to --json.
        if invocation and "--json" in takewhile(lambda word: word != "--", words):
            invocation.as_json = True
        raise click.UsageError(_reworded(error), error.ctx) from None


def unknown_command(name: str, known: Iterable[str], context: click.Context) -> click.UsageError:
    from difflib import get_close_matches

    meant = [_DONE_BY[name]] if name in _DONE_BY and not context.parent else []
    close = " or ".join(map(repr, meant or get_close_matches(name, list(known), 2, 0.7)))
    hint = f" Did you mean {close}?" if close else ""
    return click.UsageError(f"No such command {name!r}.{hint}", context)


def path_advice(error: BaseException | None) -> str:
    """Add a next step to an error that came of a wrong path."""
    from difflib import get_close_matches

    while error and not isinstance(error, OSError):
        error = error.__context__
    if isinstance(error, IsADirectoryError):
        return "; name one file in it"
    if not isinstance(error, FileNotFoundError) or not isinstance(error.filename, str):
        return ""
    path = Path(error.filename)
    beside = [each.name for each in path.parent.glob("*")]
    close = get_close_matches(path.name, beside, 1, 0.8)
    return f"; did you mean {path.with_name(close[0])}?" if close else "; check the path"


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
        called = "".join(error.ctx.command_path.split()[1:2]) if error.ctx else ""
        meant = _MEANT_BY.get((called, error.option_name), _MEANT.get(error.option_name, ""))
        if meant.isupper():
            return f"No such option {error.option_name!r}. Give {meant} without a flag."
        if meant in flags:
            return f"No such option {error.option_name!r}. Did you mean {meant!r}?"
        if isinstance(command, click.Group) and not command.invoke_without_command:
            return f"No such option {error.option_name!r} here. Flags go after the command's name."
    text = error.format_message().replace("\n\t", " ").replace("integer range", "integer")
    text += "" if text.endswith((".", "?", "?)")) else "."
    if isinstance(error, click.MissingParameter) and isinstance(error.param, click.Option):
        return f"{text} {error.param.help} {_WHERE_TO_GET.get(error.param.opts[0], '')}".strip()
    if text.startswith("Got unexpected extra argument") and "file" in flags:
        return f"{text} It takes one FILE at a time, and a name with a space needs quotes."
    if text.startswith("Got unexpected extra argument") and "--ledger" in flags:
        return (
            f"{text} A ledger or a bundle goes after --ledger, and other files after their flags."
        )
    return text
