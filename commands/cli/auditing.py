"""`kya audit` and `kya replay`."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

import click

from ...ledger.machine.files import read_text
from ...projections.answers.replay_forms import ReplayJson
from ...projections.render.text.audits import audit_text
from ...projections.render.text.campaigns import replay_text
from ...projections.render.text.replays import replay_report
from ...projections.render.text.timestamps import times_text
from ..operations.audits import audit_ledger
from ..operations.replay import objections_to, replay
from ..operations.timestamps import load_roots, times_in
from .flags import option
from .invocation import Invocation, now_option, reads
from .modes import require_flags
from .options import at_head, roots_option
from .output import print_json, warn
from .values import DIGEST, PIN_FILE, FileOrText, is_file


@click.command()
@at_head
@option(
    "--since",
    type=PIN_FILE,
    metavar="PIN",
    help="As --pin, but what this pin's last audit passed is only shown to be unchanged.",
)
@roots_option
@reads
def audit(
    invocation: Invocation,
    head: str | None,
    pin: Path | None,
    since: Path | None,
    roots: tuple[Path, ...],
) -> None:
    """Check every signature, link, stream and seal.

    Exits 3, naming the first bad event, if the ledger was altered, cut or forked.
    With a root, it exits 2 if no timestamp proves anything.

    \b
    kya audit --pin my.pin
    kya audit --since my.pin
    """
    if pin and since:
        raise click.UsageError("--since names the pin, so leave out --pin.")
    result = audit_ledger(invocation.ledger(), head=head, pin=pin, since=since, roots=roots).json
    invocation.show(
        result, audit_text(result), yes=not roots or bool(result["timestamps"]["spans"])
    )


@click.command("replay")
@click.argument("head", type=FileOrText("head"))
@option("--campaign", help="Replay only it.")
@option("--rules")
@option("--without-logs", is_flag=True, help="Read no stored log. It is as if none were at hand.")
@roots_option
@now_option
@reads
def replay_(
    invocation: Invocation,
    head: str,
    campaign: str | None,
    rules: int | None,
    without_logs: bool,
    roots: tuple[Path, ...],
) -> None:
    """Audit up to a head, and judge every run again.

    Exits 2 if an attempt never ended or a record breaks a rule, or if a stored log, read
    again, differs from what was signed. A blocked subject is a result like any other. In
    place of a head, give a universe's file to replay that.

    \b
    kya replay HEAD --ledger evidence.jsonl
    """
    if head.lower().endswith(".jsonl"):
        raise click.UsageError("A bundle goes after --ledger. HEAD is the digest sent with it.")
    if _is_json_file(head):
        from ..operations.universes import replay_file

        require_flags(
            {"campaign": campaign, "rules": rules, "without_logs": without_logs, "roots": roots},
            "A universe's file",
            [],
        )
        print_json(replay_file(Path(head)))
        return
    context = click.get_current_context()
    digest = DIGEST.convert(head, context.command.params[0], context)
    trusted = load_roots(roots)
    result = replay(
        invocation.ledger(),
        digest,
        campaign=campaign,
        now=invocation.now,
        rules=rules,
        logs=not without_logs,
    )
    # Not in the answer, whose bytes are the same for every copy that holds this head.
    if later := invocation.ledger().view().seal.seq - result.json["headSeq"]:
        warn(f"The ledger has {later} event(s) after this head, which the replay leaves out.")
    for objection in objections_to(invocation.ledger(), result, campaign):
        warn(objection)
    if "logs" in result.json:
        lines: Iterable[str] = replay_report(cast(ReplayJson, result.json))
    else:
        lines = replay_text(result.json)
    shown = result.json
    if trusted:
        shown = {**shown, "timestamps": times_in(invocation.ledger(), digest, trusted)}
        lines = [*lines, "", *times_text(shown["timestamps"], shown["headSeq"])]
    invocation.show(shown, lines, yes=result.complete)


def _is_json_file(given: str) -> bool:
    return is_file(given) and "{" in read_text(Path(given))
