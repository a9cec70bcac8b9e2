"""A command group that imports its commands on demand, and lists them by section."""

import importlib
from collections.abc import Mapping
from typing import Any

import click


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
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeated_flags(command, rest, ctx)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, entries in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:<13}", self._load(name).get_short_help_str(62)) for name in entries]
                )

    def _load(self, name: str) -> click.Command:
        module, _, attribute = self._paths[name].partition(":")
        command: click.Command = getattr(
            importlib.import_module(f".{module}", __package__), attribute
        )
        return command


def _refuse_repeated_flags(command: click.Command, args: list[str], parent: click.Context) -> None:
    """Click lets the last one win, which would silently drop a second --policy or --pin."""
    context = click.Context(command, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(args))
    for flag in given:
        if isinstance(flag, click.Option) and not flag.multiple and given.count(flag) > 1:
            raise click.UsageError(f"{flag.opts[0]} is given twice.", parent)
    if rest and isinstance(command, click.Group) and (sub := command.get_command(context, rest[0])):
        _refuse_repeated_flags(sub, rest[1:], parent)
