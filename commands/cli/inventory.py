"""`kya probe` and `kya inspect`. Both print JSON, as KYA's do, and neither reads a ledger."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from ...ledger.files import write_json
from ...ledger.times import system_clock
from ..runtime import inventory
from .invocation import Invocation, json_option, now_option, pass_invocation
from .options import DURATION, FILE
from .output import command_line, print_json, warn

_out_option = click.option("--out", type=FILE, help="Also write the result to this new file.")


@click.command()
@_out_option
@json_option
def probe(out: Path | None) -> None:
    """Show which agent programs are installed.

    Runs `claude --version` and `codex --version`, if they are on PATH or in an nvm folder.
    """
    programs = inventory.probe()
    if out:
        write_json(out, programs)
    print_json(programs)


@click.command()
@click.argument("folder", type=FILE)
@click.option("--manifest-out", type=FILE, help="Write just the manifest to this new file.")
@click.option("--agent", metavar="NAME", help="The agent's id.")
@click.option("--agent-version", "version", metavar="TEXT", help="The agent's version.")
@click.option("--model", metavar="TEXT", help="The model that it runs on.")
@click.option("--harness", metavar="TEXT", help="The framework or server around the model.")
@click.option("--harness-version", metavar="TEXT", help="That harness's version.")
@click.option("--principal", metavar="ID", help="Who controls the agent.")
@click.option("--valid-for", type=DURATION, help="How long the manifest lasts. Default: 24h.")
@click.option(
    "--include", multiple=True, metavar="FILE", help="Also hash this file in FOLDER. Repeatable."
)
@_out_option
@now_option
@json_option
@pass_invocation
def inspect(
    invocation: Invocation,
    /,
    folder: Path,
    manifest_out: Path | None,
    include: tuple[str, ...],
    out: Path | None,
    **names: Any,
) -> None:
    """Draft a manifest from a project's agent files.

    Hashes package.json, AGENTS.md, CLAUDE.md, .claude/settings.json, .codex/config.toml and
    mcp.json. It runs nothing, and prints no file's content.

    \b
    kya inspect . --agent helpdesk --model NAME --include agent.py --manifest-out m.json
    """
    declared = inventory.Declared(**{name: v for name, v in names.items() if v is not None})
    result = inventory.inspect(folder, invocation.now or system_clock(), declared, include)
    wanted = [(out, result), (manifest_out, result["manifest"])]
    _write_all([(path, value) for path, value in wanted if path])
    print_json(result)
    for error in result["inventory"]["errors"]:
        warn(f"{error['path']} is not in the manifest: {error['reason']}")
    if not result["inventory"]["files"]:
        warn("No file was hashed, so the manifest is not tied to any code. See --include.")
    if manifest_out:
        warn(f"Next: {command_line('campaign', 'plan', '--manifest', manifest_out)}")


def _write_all(files: list[tuple[Path, Any]]) -> None:
    """A refusal leaves nothing behind, so that the same command can be typed again."""
    with ExitStack() as undo:
        for path, value in files:
            write_json(path, value)
            undo.callback(path.unlink)
        undo.pop_all()
