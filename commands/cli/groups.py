"""Command groups: listed in the order of use, imported on demand, and helpful about mistakes."""

import importlib
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import click

from .usage_errors import explained, refuse_repeated_flags, unknown_command


class Group(click.Group):
    """Lists its commands as they are written, which is the order in which they are used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class LazyGroup(click.Group):
    """`sections` maps each heading to {command name: "module:attribute"} within this package."""

    def __init__(self, *, sections: Mapping[str, Mapping[str, str]], **settings: Any) -> None:
        super().__init__(**settings)
        self._sections = sections
        self._paths = {
            name: path for entries in sections.values() for name, path in entries.items()
        }

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._paths)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._load(cmd_name) if cmd_name in self._paths else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self._paths and not ctx.resilient_parsing:
            raise unknown_command(args[0], self._paths, ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, entries in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:<14}", self._load(name).get_short_help_str(60)) for name in entries]
                )

    def _load(self, name: str) -> click.Command:
        module, _, attribute = self._paths[name].partition(":")
        command: click.Command = getattr(
            importlib.import_module(f".{module}", __package__), attribute
        )
        return command


class RootGroup(LazyGroup):
    """`--help` gives the `daily` commands and imports none. `help` gives every command a line."""

    def __init__(self, *, daily: Mapping[str, Mapping[str, str]], **settings: Any) -> None:
        super().__init__(**settings)
        self._daily = daily
        self.summaries = {name: line for lines in daily.values() for name, line in lines.items()}

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "COMMAND [ARGS]...")
        formatter.write_text(self.help or "")
        for heading, lines in self._daily.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:<8}", line) for name, line in lines.items()])
        formatter.write(f"\n{self.epilog}\n")

    def _every_command(self, ctx: click.Context) -> str:
        formatter = ctx.make_formatter()
        formatter.write_usage(ctx.command_path, "COMMAND [ARGS]...")
        self.format_commands(ctx, formatter)
        formatter.write("\n`kya help COMMAND` explains one. `kya --version` prints the version.")
        return formatter.getvalue()

    def shell_complete(self, ctx: click.Context, incomplete: str) -> Any:
        from click.shell_completion import CompletionItem

        names = (name for name in self._paths if name.startswith(incomplete))
        commands = [CompletionItem(name, help=self.summaries.get(name)) for name in names]
        return [*commands, *click.Command.shell_complete(self, ctx, incomplete)]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help" and not ctx.resilient_parsing:
            asked = list(takewhile(lambda word: not word.startswith("-"), args[1:]))
            if asked[:1] in ([], ["help"]):
                click.echo(self._every_command(ctx))
                ctx.exit()
            args = [*asked, "--help"]
        name, command, rest = super().resolve_command(ctx, args)
        # A hook reports its own faults, since it must exit 0.
        if command and name != "hook" and not ctx.resilient_parsing:
            refuse_repeated_flags(command, rest, ctx)
        return name, command, rest

    def main(self, args: Sequence[str] | None = None, *more: Any, **settings: Any) -> Any:
        with explained(args or (), settings.get("obj")):
            return super().main(args, *more, **settings)
