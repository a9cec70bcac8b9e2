"""`kya init` and `kya demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ...ledger.machine.keyfiles import DEFAULT_KEY, load_public_key
from ...projections.render.text.layout import table
from .flags import option
from .invocation import Invocation, json_option, now_option, pass_invocation, reads
from .output import command_line
from .values import DIR, WHERE


@click.command()
@click.argument("folder", metavar="[DIR]", type=WHERE, required=False)
@option("--origin", help="A public name for the ledger, such as example.org/evals.")
@option("--recovery-key", help="Give its public file.")
@now_option
@reads
def init(
    invocation: Invocation, folder: str | None, origin: str | None, recovery_key: str | None
) -> None:
    """Start a ledger, with its keys.

    DIR defaults to the ledger that the other commands use. It also gets KYA's starter files.
    It can be a database's URL; the keys and files then go into KYA_HOME, or else .kya.

    \b
    kya init
    kya init evidence --origin example.org/evals --recovery-key offline.pub
    """
    from ..operations.new_ledgers import start_ledger

    if folder == "":
        raise click.BadParameter("it is empty.", param_hint="'[DIR]'")
    if folder and Path(folder) != Path(invocation.address.full):
        if invocation.ledger_flag:
            raise click.UsageError("DIR and --ledger name different folders.")
        invocation.ledger_flag = folder
    address, home = invocation.address, invocation.location
    recovery = None if recovery_key is None else load_public_key(Path(recovery_key))
    started = start_ledger(address, home, origin, recovery, invocation.clock)
    result = {**started.json, "next": invocation.suggest("import", "LOG", "--agent", "NAME")}
    rows = [
        ("ledger", result["ledger"]),
        ("your key", f"{result['key']} ({invocation.keys.path(DEFAULT_KEY)})"),
        ("evaluator", f"{result['evaluatorDigest']} (the core scenarios)"),
        ("head", started.head),
    ]
    lines = [
        f"Started a ledger in {address}. Back up {invocation.keys.folder}, and keep it private.",
        *table(rows),
        f"Next: {result['next']}",
    ]
    invocation.show(result, lines)


@click.command()
@option("--out", type=DIR, help="A folder to keep the ledger and KYA's files in.")
@json_option
@pass_invocation
def demo(invocation: Invocation, out: Path | None) -> None:
    """Show the gate at work on a made-up agent.

    With --out, DIR/story keeps the logs, the policies and the ledger of what it shows. DIR itself
    is a second ledger with KYA's files, for one fixture agent, and --json describes that one.

    \b
    kya demo --out demo
    """
    from ..selftest.demo import STORY_FOLDER, tell

    with TemporaryDirectory() as scratch:
        told = tell(out or Path(scratch, "ledger"), Path(scratch))
    result = {
        "head": told.head,
        "out": out and str(out.resolve()),
        "fixtureOnly": True,
        **{name: told.report[name] for name in ("decision", "score")},
    }
    next_step = command_line("init")
    if out:
        story = out / STORY_FOLDER
        next_step = command_line("ui", "--ledger", story / ".kya", "--policy", story / "kya.toml")
    opening = "Synthetic demo: the logs are made up, but every signature and verdict is real."
    lines = [opening, "Some of each command's output is left out.", "", *told.lines]
    invocation.show(result, [*lines, "", f"Next: {next_step}"])
