"""`kya probe` and `kya inspect`. Both print JSON, as KYA's do, and neither reads a ledger."""

from pathlib import Path
from typing import Any

import click

from ...ledger.format.times import system_clock
from ...ledger.machine.files import write_json
from ..operations.runtime import inventory
from .flags import option
from .invocation import Invocation, json_option, now_option, pass_invocation
from .output import command_line, print_json, warn
from .values import DIR, FILE, FileOrText

_out_option = option("--out", help="A new file, as well as stdout.")


@click.command()
@_out_option
@json_option
def probe(out: Path | None) -> None:
    """Show which agent programs are installed.

    Runs `claude --version` and `codex --version`, if they are on PATH or in an nvm folder.

    \b
    kya probe --out programs.json
    """
    programs = inventory.probe()
    if out:
        write_json(out, programs)
    print_json(programs)


@click.command()
@click.argument("folder", metavar="DIR", type=DIR)
@option("--manifest-out", type=FILE, help="Write just the manifest to this new file.")
@option("--agent")
@option("--agent-version", "version")
@option("--model")
@option("--harness", metavar="TEXT", help="The framework or server around the model.")
@option("--harness-version", metavar="TEXT", help="That harness's version.")
@option("--principal", metavar="ID", help="Who controls the agent.")
@option(
    "--accountable-party",
    metavar="KIND:REF",
    help="Who answers for it, unverified: natural-person or legal-entity, and a pseudonym.",
)
@option("--valid-for", help="Default: 1d.")
@option("--include", multiple=True, type=FileOrText("file"), help="Also hash this file in DIR.")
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
    accountable_party: str | None,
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
    if accountable_party is not None:
        inventory.name_accountable_party(result["manifest"], accountable_party)
    inventory.write_inventory(result, out, manifest_out)
    print_json(result)
    for error in result["inventory"]["errors"]:
        warn(f"{error['path']} is not in the manifest: {error['reason']}")
    if not result["inventory"]["files"]:
        warn("No file was hashed, so the manifest is not tied to any code. See --include.")
    if manifest_out:
        warn(f"Next: {command_line('campaign', 'plan', '--manifest', manifest_out)}")
