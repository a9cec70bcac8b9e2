"""`kya audit` and `kya replay`."""

from collections.abc import Iterator
from pathlib import Path

import click

from ...ledger.canonical import Json
from ...ledger.errors import UpgradeNeededError
from ...ledger.files import read_text
from ...projections.results import place
from ...projections.text.campaigns import replay_text
from ...projections.text.layout import completeness, head_row, table
from ..answers import replaying
from .flags import option
from .invocation import Invocation, now_option, reads
from .options import at_head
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
@reads
def audit(invocation: Invocation, head: str | None, pin: Path | None, since: Path | None) -> None:
    """Check every signature, link, stream and seal.

    Exits 3, naming the first bad event, if the ledger was altered, cut or forked.

    \b
    kya audit --pin my.pin
    kya audit --since my.pin
    """
    if pin and since:
        raise click.UsageError("--since names the pin, so leave out --pin.")
    audited = invocation.ledger().audit(head=head, pin=pin, since=since)
    findings = audited.findings
    for name, needs_upgrade in findings.unknown_types.items():
        if needs_upgrade:
            raise UpgradeNeededError(f"every event is intact, but the record type {name}")
    result = {
        **place(audited.view),
        "origin": audited.view.authority.origin,
        "consistent": True,
        "verified": audited.view.pinned,
        "whole": audited.whole,
        "events": findings.events,
        "auditedEarlier": findings.taken_over,
        "seals": findings.seals,
        "originals": findings.originals,
        "clockReversals": findings.clock_reversals,
        "unknownTypes": sorted(findings.unknown_types),
    }
    invocation.show(result, _audit_text(result))


@click.command()
@click.argument("head", type=FileOrText("head"))
@option("--campaign", help="Replay only it.")
@now_option
@reads
def replay(invocation: Invocation, head: str, campaign: str | None) -> None:
    """Audit up to a head, and recompute its campaigns.

    Exits 2 if an attempt never ended or a record breaks a rule. A blocked subject is a
    result like any other. In place of a head, give a universe's file to replay that.

    \b
    kya replay HEAD --ledger evidence.jsonl
    """
    if head.lower().endswith(".jsonl"):
        raise click.UsageError("A bundle goes after --ledger. HEAD is the digest sent with it.")
    if _is_json_file(head):
        from ..answers.universes import replay_file

        print_json(replay_file(Path(head)))
        return
    context = click.get_current_context()
    digest = DIGEST.convert(head, context.command.params[0], context)
    result = replaying.replay(invocation.ledger(), digest, campaign=campaign, now=invocation.now)
    # Not in the answer, whose bytes are the same for every copy that holds this head.
    if later := invocation.ledger().view().seal.seq - result.json["headSeq"]:
        warn(f"The ledger has {later} event(s) after this head, which the replay leaves out.")
    invocation.show(result.json, replay_text(result.json), yes=result.complete)


def _is_json_file(given: str) -> bool:
    return is_file(given) and "{" in read_text(Path(given))


def _audit_text(result: Json) -> Iterator[str]:
    # Without a pin, a history re-signed under a fresh key would look just the same.
    verdict = "Verified" if result["verified"] else "Consistent with itself"
    counts = "{events} events, {seals} seal(s) and {originals} original(s)".format_map(result)
    if result["whole"]:
        yield f"{verdict}: {counts}; every signature, link, stream and seal holds."
    else:
        yield f"{verdict}: a slice of {counts}; every signature and stream proof holds."
        yield "For the rest of the ledger, a slice takes its seal's word."
    if result["whole"] and result["events"] > result["headSeq"] + 1:
        yield f"The head vouches for none of the events after event {result['headSeq']}."
    if earlier := result["auditedEarlier"]:
        yield f"The first {earlier} events are, byte for byte, those that the last audit passed."
    yield from table([("ledger", f"{result['ledger']} ({result['origin']})"), head_row(result)])
    if reversals := result["clockReversals"]:
        yield f"Note: the writer's clock went back at event {', '.join(map(str, reversals[:10]))}."
    if unknown := result["unknownTypes"]:
        yield f"Note: informative records of unknown types: {', '.join(unknown[:10])}."
    yield from completeness(result)
