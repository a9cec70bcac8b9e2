"""`kya init` and `kya demo`."""

from pathlib import Path

import click

from ...ledger.keyfiles import DEFAULT_KEY, load_public_key
from ...projections.results import place
from ...projections.text.layout import table
from .invocation import Invocation, now_option, reads
from .options import FILE


@click.command()
@click.argument("folder", metavar="[DIR]", type=FILE, required=False)
@click.option("--origin", help="A public name for the ledger, such as example.org/evals.")
@click.option("--recovery-key", type=FILE, help="A public key that can replace a lost ledger key.")
@now_option
@reads
def init(
    invocation: Invocation, folder: Path | None, origin: str | None, recovery_key: Path | None
) -> None:
    """Start a ledger, with its keys and KYA's starter files.

    DIR defaults to the folder that the other commands use.

    \b
    kya init
    kya init evidence --origin example.org/evals --recovery-key offline.pub
    """
    from ..beginning import begin
    from ..evaluation import core_evaluator_digest

    if folder and folder != invocation.location:
        if invocation.ledger_flag:
            raise click.UsageError("DIR and --ledger name different folders.")
        invocation.ledger_flag = str(folder)
    folder = invocation.location
    recovery = recovery_key and load_public_key(recovery_key)
    with begin(folder, origin, recovery, invocation.clock) as ledger:
        view, assessor = ledger.view(), ledger.keys.load()
    result = {
        **place(view),
        "out": str(folder.resolve()),
        "key": assessor.id,
        "evaluatorDigest": core_evaluator_digest(),
        "status": "unmeasured",
        "next": invocation.suggest("import", "LOG", "--agent", "NAME"),
    }
    rows = [
        ("ledger", result["ledger"]),
        ("your key", f"{assessor.id} ({invocation.keys.path(DEFAULT_KEY)})"),
        ("head", view.head),
    ]
    lines = [
        f"Started a ledger in {folder}. Back up {invocation.keys.folder}, and keep it private.",
        *table(rows),
        f"Next: {result['next']}",
    ]
    invocation.show(result, lines)


@click.command()
def demo() -> None:
    """Tell the whole story on a synthetic agent."""
