"""docs/commands.md, whose opening is written by hand."""

import inspect
from pathlib import Path

import click

from kya.commands.cli import kya

from .markdown import table

PAGE = Path(__file__).parents[3] / "docs/commands.md"
MARK = "<!-- `make docs` writes the rest from the commands' own help. -->\n"
ON_EVERY_COMMAND = ("--help", "--json", "--ledger")


def sections(parent):
    for name in parent.command.list_commands(parent):
        command = parent.command.get_command(parent, name)
        context = click.Context(command, parent, name)
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield section(context)
        if is_group:
            yield from sections(context)


def section(context):
    command = context.command
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    parts = [f"## `{' '.join([context.command_path, *arguments])}`"]
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        text = paragraph.removeprefix("\b\n")
        parts.append(
            f"```text\n{text}\n```" if text.startswith("kya ") or "\b" in paragraph else text
        )
    flags = [flag for flag in command.params if isinstance(flag, click.Option)]
    flags = [flag for flag in flags if flag.opts[0] not in ON_EVERY_COMMAND]
    records = filter(None, (flag.get_help_record(context) for flag in flags))
    if rows := [(f"`{flag}`", meaning) for flag, meaning in records]:
        parts.append(table(("Flag", "Meaning"), rows))
    return "\n\n".join(parts)


def page():
    written = PAGE.read_text().partition(MARK)[0]
    return "\n".join(
        [written + MARK, *(f"{s}\n" for s in sections(click.Context(kya, None, "kya")))]
    )
