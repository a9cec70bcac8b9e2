"""`kya score build`, `verify` and `compare`."""

from pathlib import Path
from typing import Any

import click

from ...ledger.format.errors import RefusedError
from ...ledger.ledger import Ledger
from ...ledger.machine.files import write_json
from ...projections.answers.scores.verification import is_score_result
from ...projections.kya.cards.card import compare_cards, verify_card
from ...projections.kya.cards.inputs import EvidenceFloorError
from ...projections.render.text import scores as text
from ..operations import scores
from . import progress
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, reads
from .modes import require_flags
from .options import at_head_and_rules
from .output import answer_no_unless, print_json, warn
from .values import FILE

_INVALID = 1  # KYA's exit code for a card that does not verify

_card_only_option = option("--card-only", is_flag=True, help="No ledger is read.")


@click.group(cls=Group)
@ledger_option
def score() -> None:
    """Score repeated runs, with an interval."""


@score.command()
@option("--campaign")
@option("--subject", help="Needed if the plan has several.")
@at_head_and_rules
@option("--out", help="A new file.")
@option("--card-only", is_flag=True, help="Exits 2 if there is none.")
@option("--manifest", help="KYA's file mode only, where it is the card's.")
@option("--runs", type=FILE, help="KYA's file mode: an array of runs.")
@reads
def build(invocation: Invocation, **flags: Any) -> None:
    """Compute a campaign's pass rate and, if it can, its card.

    Missing attempts and items count against the score. Exits 2 while attempts have not ended,
    and in KYA's file mode if the evidence floor is not met.

    \b
    kya score build --campaign CAMPAIGN --pin my.pin --out score.json
    kya score build --manifest card-manifest.json --runs runs.json --out card.json
    """
    out, card_only = flags["out"], flags["card_only"]
    if flags["manifest"] or flags["runs"]:
        require_flags(flags, "KYA's file mode", ["manifest", "runs", "out"])
        _build_from_files(flags["manifest"], flags["runs"], out)
        return
    needed = ["campaign", "out"] if card_only else ["campaign"]
    others = [name for name in flags if name not in needed]
    require_flags(flags, "--card-only" if card_only else "Scoring a campaign", needed, others)
    scored = scores.score(
        invocation.ledger(),
        flags["campaign"],
        subject=flags["subject"],
        head=flags["head"],
        pin=flags["pin"],
        rules=flags["rules"],
    )
    wanted = scored.card if card_only else scored.json
    lines = text.score_text(scored.members)
    if out and wanted:
        write_json(out, wanted, private=True)
        lines.append(f"Wrote {out}. Check it with: {invocation.suggest('score', 'verify', out)}")
    invocation.show(scored.json, lines, yes=scored.closed and wanted is not None)


def _build_from_files(manifest: Path, runs: Path, out: Path) -> None:
    try:
        print_json(scores.card_from_files(manifest, runs, out, progress.counter("draws")))
    except EvidenceFloorError as error:
        warn(f"kya: {error}")
        answer_no_unless(False)


@score.command()
@click.argument("file", type=FILE)
@_card_only_option
@reads
def verify(invocation: Invocation, file: Path, card_only: bool) -> None:
    """Compute a card or a ledger's result again, and compare.

    A card holds its own runs. Exits 0 if it is the same, and 1 if not.

    \b
    kya score verify card.json
    kya score verify score.json --ledger evidence.jsonl
    """
    document = scores.read_score(file, card_only=card_only)
    if is_score_result(document):
        result = scores.verify_score(_ledger_for(invocation, file), document, str(file))
        invocation.show(result, text.verification_text(result))
        is_valid = result["valid"]
    else:
        print_json(of_card := verify_card(document, progress.counter("draws")))
        is_valid = of_card["valid"]
    if not is_valid:
        raise click.exceptions.Exit(_INVALID)


@score.command()
@click.argument("left", type=FILE)
@click.argument("right", type=FILE)
@_card_only_option
@reads
def compare(invocation: Invocation, left: Path, right: Path, card_only: bool) -> None:
    """Verify and compare two cards, or two of a ledger's results.

    The difference is LEFT minus RIGHT. Exits 2 if they are not comparable.

    \b
    kya score compare new.json old.json
    """
    first, second = (scores.read_score(path, card_only=card_only) for path in (left, right))
    if scores.are_score_results(first, second):
        result = scores.compare_results(_ledger_for(invocation, left), first, second)
        invocation.show(result, text.comparison_text(result), yes=result["comparable"])
        return
    of_cards = compare_cards(first, second, progress.counter("draws"))
    print_json(of_cards)
    if of_cards["comparable"]:
        warn("delta is left minus right.")
    answer_no_unless(of_cards["comparable"])


def _ledger_for(invocation: Invocation, path: Path) -> Ledger:
    if not invocation.names_a_ledger:
        raise RefusedError(
            f"{path} was made from a ledger, and there is none at {invocation.location}; "
            "give --ledger to compute it again, or --card-only to check just its card"
        )
    return invocation.ledger()
